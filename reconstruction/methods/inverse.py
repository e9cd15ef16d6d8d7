"""The plain inverse: the least-squares image, with no prior and no smoothing.

For a complete Hadamard or Fourier scan this is the inverse transform. Of all the images that fit a
partial scan, it is the one nearest to a flat field.
"""

import math
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from ..measurement import System

# Small scans get more draws of simulated noise, up to about this many pixels in all. A square
# matrix gathers its noise in a few directions, which vary much from draw to draw.
_SIMULATED_PIXELS, _FEWEST_DRAWS, _FEWEST_FOR_A_MATRIX, _MOST_DRAWS = 16384, 2, 6, 12
# With more noise than this share of the readings' variation, a prior always helps.
_CLEAN = 0.03
# An error below this share of the picture's contrast is under half a grey level of 255.
_INVISIBLE_ERROR = 0.003
# Removing all the noise moves an image by one error; a square matrix's error is less certain.
_REACH, _REACH_OF_A_MATRIX = 1.3, 3
# Noise takes no pixel this many errors below zero; a drift or a wrong reading does.
_BELOW_ZERO = 6
# What the patterns may lose of a random image, and still count as determining it.
_LOST = 0.01

_inverses: WeakKeyDictionary[System, np.ndarray] = WeakKeyDictionary()


class CleanInverse(NamedTuple):
    """The plain inverse of a scan that determines every pixel and has only faint noise."""

    image: np.ndarray
    error: float
    """The root mean square error that the noise gives it."""
    reach: float
    """Taking that noise out moves the image less than this."""

    @classmethod
    def of(cls, system: System, noise: float) -> Self | None:
        if not system.complete or noise > _CLEAN * system.variation:
            return None
        image, *draws, lost = inverses(system)
        error = noise * float(np.mean([_spread(draw) for draw in draws]))
        negative = -np.sort(image.ravel() * np.sign(image.mean()))[min(1, image.size - 1)]
        allowed = _BELOW_ZERO * error + _INVISIBLE_ERROR * image.std()
        if _spread(lost) > _LOST or (system.mean_response.any() and negative > allowed):
            return None
        reach = (_REACH if system.operator.orthogonal else _REACH_OF_A_MATRIX) * error
        unit = system.unit
        return cls(system.anchored(image * unit), noise * float(np.std(draws)) * unit, reach * unit)

    @property
    def is_exact(self) -> bool:
        """Whether no prior could visibly improve on it."""
        return self.error <= _INVISIBLE_ERROR * self.image.std()

    def beats(self, other: np.ndarray) -> bool:
        return _spread(other - self.image) > self.reach


def _spread(image: np.ndarray) -> float:
    """The standard deviation without the wildest pixel, which may be the one that is always lit."""
    if image.size < 2:
        return 0.0
    return float(np.delete(image, np.abs(image - image.mean()).argmax()).std())


def plain_inverse(system: System) -> np.ndarray:
    return system.anchored(invert(system, system.values[None])[0] * system.unit)


def inverses(system: System) -> np.ndarray:
    """Those of `with_simulated_noise`, and last what inverting loses of a random image."""
    if system not in _inverses:
        probe = np.random.default_rng(1).standard_normal(system.operator.image_shape)
        rows = np.vstack([with_simulated_noise(system), system.forward(probe.ravel())])
        _inverses[system] = images = invert(system, rows)
        images[-1] -= probe
    return _inverses[system]


def with_simulated_noise(system: System) -> np.ndarray:
    """Rows: the values, and then draws of noise alone, of standard deviation one."""
    fewest = _FEWEST_DRAWS if system.operator.orthogonal else _FEWEST_FOR_A_MATRIX
    draws = _SIMULATED_PIXELS // math.prod(system.operator.image_shape)
    shape = min(max(draws, fewest), _MOST_DRAWS), system.count
    simulated = np.random.default_rng(0).standard_normal(shape)
    return np.vstack([system.values, simulated * ~system.missing])


def invert(system: System, values: np.ndarray) -> np.ndarray:
    """An image for each row of values, in the values' own unit."""
    images = system.operator.least_squares(values, system.missing, system.free_directions)
    for image, row in zip(images, values, strict=True):
        image += system.level_of(row - system.forward(image))
    return fill_unseen(images.reshape(-1, *system.operator.image_shape), system.seen_pixels)


def fill_unseen(images: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Give each lone pixel that no reading tells of the mean of its neighbours."""
    if seen.all():
        return images
    lone = ~seen & (_neighbour_sums(1.0 - seen) == 0)
    counts = _neighbour_sums(np.ones(seen.shape)).clip(1)
    return np.where(lone, _neighbour_sums(images) / counts, images)


def _neighbour_sums(images: np.ndarray) -> np.ndarray:
    padded = np.pad(images, [(0, 0)] * (images.ndim - 2) + [(1, 1)] * 2)
    down = padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1]
    return down + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]
