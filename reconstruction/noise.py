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
from .methods.inverse import fill_unseen, inverses, with_simulated_noise
from .quiet_parts import (
    Levels,
    corners,
    floor_of_greys,
    frequencies,
    is_still_falling,
    power_spectra,
    slopes,
)

_FEWEST_SPARE_READINGS = 8
# Below this sampling ratio, random patterns leave no part of the picture quiet.
_LEAST_RATIO = 0.3
# Of a row's power. It gives nearly the plain inverse, from a factorisation that `tv` uses too.
_SLIGHT_RIDGE = 1 / 64
# A level that falls by this factor in a sharper look was not yet that of the noise.
_STILL_FALLING = 0.8
# Above this share of its pixels, a row of a raster or a transform's image counts as measured.
_NEARLY_ALL = 0.9
# The patches of a texture differ by less than this in the log of their power.
_EVEN = 0.5
# A floor under less of the picture than this is probably fine detail; more so with few readings.
_CONVINCING_SHARE, _FEW_READINGS = 0.5, 512


def most_noise(system: System) -> float:
    """The standard deviation of one value if that is known, and else the largest likely one."""
    if system.noise is not None:
        return system.noise
    if not system.operator.orthogonal:
        return _of_matrix(system)
    if system.complete:
        return _of_pictures(system, inverses(system)[:-1])
    weighted = _weighted(system, with_simulated_noise(system))
    return _of_pictures(system, _back_projections(system, weighted))


def _of_matrix(system: System) -> float:
    sparse = system.ratio < _LEAST_RATIO
    if sparse and system.operator.is_speckle(system.count):
        return system.variation
    # The weighting brings out what the patterns hardly see, such as the gap between repeats.
    weighted = _weighted(system, with_simulated_noise(system))
    ceiling = _of_misfits(weighted)
    if system.complete and _of_misfits(_weighted(system, weighted)) < _STILL_FALLING * ceiling:
        return min(ceiling, _of_exact_inverse(system))
    if sparse or _has_spare_readings(system):
        return ceiling
    return min(ceiling, _of_pictures(system, _back_projections(system, weighted)))


def _of_exact_inverse(system: System) -> float:
    """Slow, and needed only for noise so faint that the slight ridge hides it."""
    images = inverses(system)[:-1]
    if not _has_spare_readings(system):
        return _of_pictures(system, images)
    fitted = [system.forward(image.ravel()) for image in images]
    return _of_misfits(system.beyond_flat(with_simulated_noise(system) - fitted))


def _has_spare_readings(system: System) -> bool:
    """With more readings than pixels, what no image explains is noise."""
    return system.known - math.prod(system.operator.image_shape) >= _FEWEST_SPARE_READINGS


def _weighted(system: System, values: np.ndarray) -> np.ndarray:
    power = system.operator.row_power
    precision = system.flat_precision(_SLIGHT_RIDGE * power)
    return power * np.array([precision(row) for row in values])


def _back_projections(system: System, weighted: np.ndarray) -> np.ndarray:
    operator = system.operator
    images = [operator.adjoint(row) for row in (weighted / operator.row_power).astype(np.float32)]
    return fill_unseen(np.reshape(images, (-1, *operator.image_shape)), system.seen_pixels)


def _of_misfits(misfits: np.ndarray) -> float:
    return Levels(np.sum(misfits**2, axis=1, keepdims=True)).floor


def _of_pictures(system: System, images: np.ndarray) -> float:
    images = _scanned_part(images, system.seen_pixels).astype(np.float32, copy=False)
    density = system.known / images[0].size
    # A patch then holds about sixteen readings' worth of pixels.
    step = max(2, round(2 / math.sqrt(density)))
    spectra = power_spectra(images)
    by_frequency, by_corner, by_slope = (
        Levels(parts, system.complete)
        for parts in (frequencies(spectra), corners(images, step), slopes(images, step))
    )
    floor = min(by_frequency.floor, by_corner.floor)
    if system.operator.orthogonal and density > _NEARLY_ALL:
        # A texture, such as gravel, is as even as noise, but its spectrum has no level floor.
        if by_slope.unevenness < _EVEN and is_still_falling(spectra[0], images.shape[1:]):
            return 0.0
        floor = min(floor, floor_of_greys(images))
    if not 0 < floor < math.inf:
        return floor
    share = max(by_frequency.share_at(floor), by_slope.share_at(floor))
    needed = _CONVINCING_SHARE * max(_FEW_READINGS / system.known, 1) ** 0.25
    # Smoothing gains little unless noise fills much of the picture, and can cost a clean scan all
    # its finest detail. So an unconvincing floor is lowered: by the cube of its shortfall in a
    # complete scan, and hardly at all in a sparse one, which has lost that detail anyway.
    steepness = 3 * min(system.ratio, 1) ** 2
    return floor * min(share / needed, 1) ** steepness


def _scanned_part(images: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Without the rows that a raster scan has not finished, or that no pattern lights."""
    if seen.all() or not seen.any():
        return images
    rows = seen.sum(axis=1) >= _NEARLY_ALL * seen.sum(axis=1).max()
    return images[:, rows][:, :, seen[rows].any(axis=0)]
