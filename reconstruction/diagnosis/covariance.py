"""How the readings of an ordinary image vary together, in a basis that makes them independent.

The image is Gaussian with a 1/f³ power spectrum. Arrays are (readings, k) or, once rotated,
(components, k).
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ..measurement.prior import power_law
from ..patterns import PatternSet

BLOCK = 1024
_LOWEST_FREQUENCIES = 64
_PIXELS_AT_ONCE = 2**18


class Covariance(Protocol):
    variances: np.ndarray
    """Of each component, without noise; their sum is the number of readings."""
    counts: np.ndarray
    """The dimensions that each component stands for."""

    def rotate(self, values: np.ndarray) -> np.ndarray: ...

    def unrotate(self, components: np.ndarray) -> np.ndarray: ...

    def diagonal(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of the map that rotates, multiplies by `weights` and rotates back."""
        ...


class GroupCovariance:
    """Each reading is `gain` times its group's coefficient, and groups are independent.

    The components are the groups' coefficients, then what is left of every reading.
    """

    def __init__(self, groups: np.ndarray, gains: np.ndarray, variances: np.ndarray) -> None:
        _, first, self._group = np.unique(groups, return_index=True, return_inverse=True)
        self._size = len(first)
        power = np.bincount(self._group, gains**2)
        self._unit = (gains / np.sqrt(power)[self._group])[:, None]
        spare = len(groups) - self._size
        left = len(groups) if spare else 0
        signal = power * variances[first]
        self.variances = np.append(signal * len(groups) / signal.sum(), np.zeros(left))
        self.counts = np.append(np.ones(self._size), np.full(left, spare / len(groups)))

    def rotate(self, values: np.ndarray) -> np.ndarray:
        shared = np.stack([np.bincount(self._group, x) for x in (values * self._unit).T], axis=1)
        if self._size == len(values):
            return shared
        return np.concatenate([shared, values - shared[self._group] * self._unit])

    def unrotate(self, components: np.ndarray) -> np.ndarray:
        values = components[self._group] * self._unit
        return values + components[self._size :] if len(components) > self._size else values

    def diagonal(self, weights: np.ndarray) -> np.ndarray:
        share = self._unit[:, 0] ** 2
        return share * weights[self._group] + (1 - share) * weights[-1]


class BlockCovariance:
    """For any patterns. Blocks of readings count as independent, which bounds time and memory."""

    def __init__(self, grams: list[np.ndarray]) -> None:
        spectra, self._bases = zip(*(np.linalg.eigh(gram) for gram in grams), strict=True)
        variances = np.concatenate(spectra).clip(0)
        self.variances = variances / (variances.mean() or 1.0)
        self.counts = np.ones(len(variances))
        self._cuts = np.cumsum([len(gram) for gram in grams])[:-1]

    def _blocks(self, array: np.ndarray) -> "zip[tuple[np.ndarray, np.ndarray]]":
        return zip(self._bases, np.split(array, self._cuts), strict=True)

    def rotate(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([basis.T @ part for basis, part in self._blocks(values)])

    def unrotate(self, components: np.ndarray) -> np.ndarray:
        return np.concatenate([basis @ part for basis, part in self._blocks(components)])

    def diagonal(self, weights: np.ndarray) -> np.ndarray:
        return np.concatenate([basis**2 @ part for basis, part in self._blocks(weights)])


def pattern_chunks(patterns: PatternSet, shown: np.ndarray) -> Iterator[np.ndarray]:
    step = max(1, _PIXELS_AT_ONCE // int(np.prod(patterns.image_shape)))
    return (patterns.take(shown[start : start + step]) for start in range(0, len(shown), step))


def pattern_features(patterns: PatternSet, shown: np.ndarray) -> tuple[np.ndarray, ...]:
    """Rows whose inner products are the readings' covariance; each pattern's mean; its flatness."""
    shape = patterns.image_shape
    (down, to_rows), (across, to_columns) = (_cosines(size) for size in shape)
    variances = power_law(down, across)[:_LOWEST_FREQUENCIES, :_LOWEST_FREQUENCIES]
    # An object's mean is positive, so a pattern's total light always says something.
    variances[0, 0] = 1.4 * variances.max()
    weights = np.sqrt(variances).astype(np.float32)
    features, fills, flat = [], [], []
    for some in pattern_chunks(patterns, shown):
        features.append((to_rows @ some @ to_columns.T * weights).reshape(len(some), -1))
        fills.append(some.mean(axis=(1, 2), dtype=float))
        flat.append(np.ptp(some, axis=(1, 2)) == 0)
    return np.concatenate(features), np.concatenate(fills), np.concatenate(flat)


def _cosines(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The cosine transform's frequencies, and its lowest rows. Finer detail acts as noise."""
    frequencies = np.arange(size) / (2 * size)
    rows = np.cos(np.pi * np.outer(frequencies[:_LOWEST_FREQUENCIES], 2 * np.arange(size) + 1))
    return frequencies, (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)
