"""The pixel that is on in every Hadamard pattern.

Without pairs it adds the same to each reading, so it is measured only once, against the dark level:
it is twice the mean reading less the all-on one. That is far noisier than any other pixel, and any
error of the dark level or the all-on reading piles up in it.
"""

import numpy as np

from ..measurement import System
from .inverse import plain_inverse

_NEAR = 3
"""Pixels to each side that show how rough the picture is there."""
_UNLIKELY = 4
"""Standard deviations."""


def without_a_wrong_dark(system: System, noise: float) -> System:
    """Leave the dark level free, if it makes that pixel unlike the picture around it."""
    if not _is_measured_once(system):
        return system
    lit, image = system.unchanging_pixels, plain_inverse(system)
    # In a partial scan it is blurred into its neighbours, and shows only as the wildest place.
    if lit.all() or not (system.complete or lit.flat[np.abs(image - image.mean()).argmax()]):
        return system
    freed = system.with_dark_unknown()
    rest = plain_inverse(freed)
    usual = np.ptp(rest)
    if system.complete:
        usual = min(usual, _UNLIKELY * _roughness(rest, lit))
    rise = (image - image.mean() - rest + rest.mean())[lit].mean()
    return freed if abs(rise) > usual + _UNLIKELY * _deviation(system, noise) else system


def weigh_always_lit_pixel(system: System, image: np.ndarray, noise: float) -> np.ndarray:
    """Move it from where its neighbours put it towards its measured value, as its noise allows.

    Total variation, weighted for the other pixels, overrules even a good measurement of this one.
    """
    variance = _deviation(system, noise) ** 2
    if not system.complete or variance > np.ptp(image) ** 2 or not _is_measured_once(system):
        return image
    lit = system.unchanging_pixels
    expected = _roughness(image, lit) ** 2
    image = image + lit * (plain_inverse(system) - image) * expected / (expected + variance or 1)
    return image + system.level_of(system.values * system.unit - system.forward(image.ravel()))


def _roughness(image: np.ndarray, lit: np.ndarray) -> float:
    """How much two pixels near that one differ."""
    row, column = np.argwhere(lit)[0]
    near = image[max(row - _NEAR, 0) : row + _NEAR + 1, max(column - _NEAR, 0) : column + _NEAR + 1]
    return 2**0.5 * float(near.std())


def _is_measured_once(system: System) -> bool:
    operator = system.operator
    if system.free_offset or operator.pairs or operator.single_pixels:
        return False
    # Random patterns share no pixel, and are spared the search for one.
    if not (operator.orthogonal or system.complete):
        return False
    return bool((system.unchanging_pixels & system.seen_pixels).any())


def _deviation(system: System, noise: float) -> float:
    """Of that pixel, in the image's unit."""
    pixels = system.operator.image_shape[0] * system.operator.image_shape[1]
    return noise * system.unit * system.ratio * (pixels / (4 * system.operator.row_power)) ** 0.5
