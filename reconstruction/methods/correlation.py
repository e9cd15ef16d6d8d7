"""Correlation images. With <> the mean over patterns, I a pattern and R its sum:

gi = <y I> - <y><I>;  dgi = <y I> - (<y> / <R>) <R I>;  ngi = <(y / R - <y / R>) I>.

Each is a weighted sum of the patterns, so they differ only in their weights.
"""

from collections.abc import Sequence

import numpy as np

from ..measurement.readings import pair_differences
from .method import Data, Method, Result

_FEWEST_FOR_DARK = 16
_CLEAR_DARK = 4
"""Standard errors."""


class Gi(Method):
    name, title, summary = "gi", "GI", "Correlation of readings and patterns"
    has_unit, stack_size = False, 256

    def solve(self, data: Data) -> Result:
        return self.solve_stack([data])[0]

    def solve_stack(self, scans: Sequence[Data]) -> list[Result]:
        rows = [self._weights(data)[: len(self.patterns)] for data in scans]
        weights = np.zeros((len(rows), max(map(len, rows))))
        for padded, row in zip(weights, rows, strict=True):
            padded[: len(row)] = row
        return list(map(Result, self.patterns[: weights.shape[1]].adjoint(weights)))

    def _weights(self, data: Data) -> np.ndarray:
        if not self.patterns.pairs:
            return centred(data.readings)
        return np.outer(centred(pair_differences(data.readings)), [1, -1]).ravel()


class Dgi(Gi):
    name, title, summary = "dgi", "DGI", "Differential ghost imaging"

    def prepare(self) -> None:
        # Patterns of both signs have no brightness to compare a reading with, and so give `gi`.
        flat = np.full(self.patterns.image_shape, not self.patterns.bipolar)
        self._sums = self.patterns.forward(flat)

    def _weights(self, data: Data) -> np.ndarray:
        sums = self._sums[: len(data.readings)]
        if not sums.any():
            return super()._weights(data)
        dark = evident_dark(data.readings, sums) if data.dark is None else data.dark
        lit = np.isfinite(data.readings) & (sums > 1e-6 * sums.max())
        weights = np.zeros(len(sums))
        if lit.any():
            weights[lit] = self._compare(data.readings[lit] - dark, sums[lit])
        return weights

    def _compare(self, readings: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return (readings - sums * readings.sum() / sums.sum()) / len(readings)


class Ngi(Dgi):
    name, title, summary = "ngi", "NGI", "Normalised ghost imaging"

    def _compare(self, readings: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return centred(readings / sums)


def evident_dark(readings: np.ndarray, sums: np.ndarray) -> float:
    """The intercept of the readings against the patterns' sums, or 0 if it is in doubt."""
    known = np.isfinite(readings)
    readings, sums = readings[known], sums[known]
    if len(sums) < _FEWEST_FOR_DARK or sums.std() <= 1e-6 * sums.mean():
        return 0.0
    spread = sums - sums.mean()
    slope = spread @ readings / (spread @ spread)
    dark = readings.mean() - slope * sums.mean()
    error = np.std(readings - slope * sums) * np.sqrt(np.mean(sums**2) / (spread @ spread))
    return float(dark) if abs(dark) > _CLEAR_DARK * error else 0.0


def centred(values: np.ndarray) -> np.ndarray:
    """Deviations from the mean over their number; zero for a missing value."""
    known = np.isfinite(values)
    if not known.any():
        return np.zeros(len(values))
    return np.where(known, values - values[known].mean(), 0) / known.sum()
