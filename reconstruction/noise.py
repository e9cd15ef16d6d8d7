"""How much noise a scan can hold, judged from its readings alone.

Noise is spread evenly, and an object is not: a mask has flat patches and few grey levels, a grating
few frequencies, speckle no very high ones. So the quietest part of the picture bounds the noise.
Simulated noise of a known size goes through the same steps, which calibrates the bound for any
patterns, gaps and size. In every stack here, the first row is the scan's and the rest are those
draws. The constants were fitted with those of `methods/tv_weight.py`.
"""

import math

import numpy as np

from .measurement import System
from .methods.inverse import fill_unseen, invert, with_simulated_noise
from .quiet_parts import Levels, corners, floor_of_greys, slopes, spectrum

_FEWEST_SPARE_READINGS = 8
# Below this sampling ratio, random patterns leave no part of the picture quiet.
_LEAST_RATIO = 0.3
# A floor under less of the picture than this is probably fine detail; more so with few readings.
_CONVINCING_SHARE, _FEW_READINGS, _STEEPNESS = 0.5, 512, 3


def most_noise(system: System) -> float:
    """The standard deviation of one value if that is known, and else the largest likely one."""
    if system.noise is not None:
        return system.noise
    return _of_complete_scan(system) if system.complete else _of_partial_scan(system)


def _of_complete_scan(system: System) -> float:
    values = with_simulated_noise(system)
    images = invert(system, values)
    if system.known - images[0].size < _FEWEST_SPARE_READINGS:
        return _of_pictures(system, images)
    # With more readings than pixels, what no image explains is noise.
    fitted = [system.forward(image.ravel()) for image in images]
    return _of_misfits(system.beyond_flat(values - fitted))


def _of_partial_scan(system: System) -> float:
    operator = system.operator
    sparse = not operator.orthogonal and system.ratio < _LEAST_RATIO
    if sparse and operator.is_speckle(system.count):
        return system.variation
    # A slight ridge gives nearly the plain inverse, from a factorisation that `tv` can use too.
    precision = system.flat_precision(operator.row_power / 64)
    weighted = np.array([precision(row) for row in with_simulated_noise(system)])
    # This weighting brings out what the patterns hardly see, such as the gap between repeats.
    ceiling = math.inf if operator.orthogonal else _of_misfits(weighted)
    if sparse:
        return ceiling
    images = np.reshape([operator.adjoint(row) for row in weighted], (-1, *operator.image_shape))
    return min(ceiling, _of_pictures(system, fill_unseen(images, system.seen_pixels)))


def _of_misfits(misfits: np.ndarray) -> float:
    return Levels(np.sum(misfits**2, axis=1, keepdims=True)).floor


def _of_pictures(system: System, images: np.ndarray) -> float:
    images = _scanned_part(images, system.seen_pixels).astype(np.float32)
    density = system.known / images[0].size
    # A patch then holds about sixteen readings' worth of pixels.
    step = max(2, round(2 / math.sqrt(density)))
    by_frequency, by_corner, by_slope = (
        Levels(parts, system.complete)
        for parts in (spectrum(images), corners(images, step), slopes(images, step))
    )
    floor = min(by_frequency.floor, by_corner.floor)
    if system.operator.orthogonal and density > 0.95:
        floor = min(floor, floor_of_greys(images))
    if not 0 < floor < math.inf:
        return floor
    # Smoothing gains little unless noise fills much of the picture, and can cost a clean scan all
    # its finest detail. A partial scan has lost that detail anyway.
    share = max(by_frequency.share_at(floor), by_slope.share_at(floor))
    needed = _CONVINCING_SHARE * max(_FEW_READINGS / system.known, 1) ** 0.25
    return floor * min(share / needed, 1) ** (_STEEPNESS * min(system.ratio, 1) ** 2)


def _scanned_part(images: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Without the rows that a raster scan has not finished, or that no pattern lights."""
    rows = seen.sum(axis=1) >= 0.9 * seen.sum(axis=1).max()
    return images[:, rows][:, :, seen[rows].any(axis=0)] if seen.any() else images
