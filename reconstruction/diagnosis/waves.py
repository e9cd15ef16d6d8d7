"""Sets that measure one Hadamard or Fourier coefficient a pattern, and how sizes reveal the order.

Such coefficients are far from Gaussian: a few are huge, and whole rows and columns of the
spectrum are weak or strong together. Their logarithms show that well.
"""

from typing import NamedTuple

import numpy as np

from ..measurement.prior import power_law
from ..patterns import PatternSet
from ..patterns.bases import BASES, Basis
from ..patterns.transform import TransformPatterns
from .covariance import GroupCovariance, pattern_chunks


class Waves(NamedTuple):
    """Pattern k is a constant plus `gains[k]` times the basis's wave number `numbers[k]`."""

    basis: Basis
    shape: tuple[int, int]
    numbers: np.ndarray
    gains: np.ndarray
    fills: np.ndarray

    def only(self, keep: np.ndarray) -> "Waves":
        return Waves(self.basis, self.shape, self.numbers[keep], self.gains[keep], self.fills[keep])

    def variances(self) -> np.ndarray:
        assert self.basis.frequencies is not None
        down, across = (self.basis.frequencies(size) for size in self.shape)
        return power_law(down, across).ravel()[self.numbers]

    def covariance(self) -> GroupCovariance:
        return GroupCovariance(self.numbers, self.gains, self.variances())

    def negative_share(self, centred: np.ndarray, total: float) -> float:
        """The share of the linear image's power that is below zero, where no object can be."""
        pixels = self.shape[0] * self.shape[1]
        power = np.bincount(self.numbers, self.gains**2, pixels)
        weights = np.bincount(self.numbers, centred * self.gains, pixels) / power.clip(1e-12)
        weights[0] = total
        image = self.basis.transform(weights.reshape(self.shape)) * (np.sign(total) or 1)
        return float((image.clip(max=0) ** 2).sum() / ((image**2).sum() or 1))


def as_waves(patterns: PatternSet, shown: np.ndarray) -> Waves | None:
    """These patterns as waves, also if they came as an array of Hadamard rows; else None."""
    shape = patterns.image_shape
    if isinstance(patterns, TransformPatterns):
        if patterns.basis.frequencies is None:
            return None
        wave, member = np.divmod(shown, 1 + patterns.pairs)
        level, gain = patterns.row_form()
        if patterns.pairs:
            level, gain = float(patterns.take([0, 1]).mean()), gain / 2
        numbers, gains = patterns.order[wave], gain * (1.0 - 2 * member)
        fills = level + (numbers == 0) * gains
        return Waves(patterns.basis, shape, numbers, gains, fills)
    if any(side & (side - 1) for side in shape):
        return None
    basis, parts = BASES["hadamard"], []
    for some in pattern_chunks(patterns, shown):
        weights = basis.transform(some).reshape(len(some), -1) / some[0].size
        fills = weights[:, 0].copy()
        weights[:, 0] = 0
        numbers = np.abs(weights).argmax(axis=1)
        gains = weights[np.arange(len(some)), numbers]
        if ((weights**2).sum(axis=1) > 1.001 * gains**2).any():
            return None
        parts.append((numbers, gains, fills))
    numbers, gains, fills = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Waves(basis, shape, numbers, gains.astype(float), fills.astype(float))


def _commonest(labels: np.ndarray, most: int = 160) -> np.ndarray:
    """Labels renumbered from 0, the rarer ones merged so that a large image stays quick."""
    _, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-counts, kind="stable")).clip(max=most)[inverse]


class SizePattern:
    """Scores how well a wave's place in the spectrum predicts the size of its coefficient."""

    def __init__(self, waves: Waves, timed: bool = False) -> None:
        """If `timed`, sizes may also change in the course of the scan, whatever the order."""
        numbers, first, self._group = np.unique(
            waves.numbers, return_index=True, return_inverse=True
        )
        self._gains = waves.gains
        self._power = np.bincount(self._group, waves.gains**2)
        self._variances = waves.variances()[first]
        # One effect for each row and each column of the spectrum.
        rows, columns = (_commonest(side) for side in np.divmod(numbers, waves.shape[1]))
        self._sides = [rows, columns + rows.max() + 1]
        if timed:
            stretches = min(64, len(first) // 32 + 1)
            self._sides.append(first * stretches // len(waves.numbers) + self._sides[1].max() + 1)
        overlaps = np.zeros((self._sides[-1].max() + 1,) * 2)
        for one in self._sides:
            for other in self._sides:
                np.add.at(overlaps, (one, other), 1)
        self._strengths, self._axes = np.linalg.eigh(overlaps)

    def evidence(self, centred: np.ndarray) -> np.ndarray:
        """The log-likelihood above sizes in random order, for each column of readings."""
        weighted = (centred * self._gains[:, None]).T
        sizes = np.abs([np.bincount(self._group, column) / self._power for column in weighted]).T
        typical, top = np.quantile(sizes, [0.5, 0.97], axis=0)
        floor = np.maximum(0.7 * typical, 1e-3 * sizes.max(axis=0)) + 1e-300
        logs = np.log(np.minimum(sizes, np.maximum(top, 3 * floor)) + floor)
        falls = np.log(self._variances[:, None] + np.quantile(self._variances, [0.0, 0.6, 0.9]))
        both = np.hstack([logs, falls])
        both -= both.mean(axis=0)
        effects = np.zeros((len(self._axes), both.shape[1]))
        for side in self._sides:
            np.add.at(effects, side, both)
        effects = self._axes.T @ effects

        count, best = logs.shape[1], np.zeros(logs.shape[1])
        plain = both.T @ both
        total = plain.diagonal()[:count] + 1e-9
        for stiffness in (2.0, 6.0, 20.0, 1e9):
            gram = plain - effects.T @ (effects / (self._strengths + stiffness)[:, None])
            # Sizes fall with frequency; a rise is no evidence.
            overlap = gram[count:, :count].clip(0)
            explained = (overlap**2 / (gram.diagonal()[count:, None] + 1e-9)).max(axis=0)
            left = gram.diagonal()[:count] - explained + 1e-9
            cost = np.log1p(self._strengths.clip(0) / stiffness).sum()
            best = np.maximum(best, (len(logs) * np.log(total / left) - cost) / 2)
        return best
