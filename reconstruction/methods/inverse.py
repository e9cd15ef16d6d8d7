"""The plain inverse: the least-squares image, with no prior and no smoothing.

For a complete Hadamard or Fourier scan this is the inverse transform. Of all the images that fit a
partial scan, it is the one nearest to a flat field.
"""

import math
from weakref import WeakKeyDictionary

import numpy as np

from ..measurement import System

# Small scans get more draws of simulated noise, up to about this many pixels in all. A square
# matrix gathers its noise in a few directions, which vary much from draw to draw.
_SIMULATED_PIXELS, _FEWEST_DRAWS, _FEWEST_FOR_A_MATRIX, _MOST_DRAWS = 16384, 2, 6, 12

_inverses: WeakKeyDictionary[System, np.ndarray] = WeakKeyDictionary()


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
