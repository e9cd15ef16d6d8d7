"""Correlation images. With <> the mean over patterns, I a pattern and R its sum:

gi = <y I> - <y><I>;  dgi = <y I> - (<y> / <R>) <R I>;  ngi = <(y / R - <y / R>) I>.

Each is a weighted sum of the patterns, so this module only finds the weights.
"""

import numpy as np

from ..measurement.readings import pair_differences

_FEWEST_FOR_DARK = 16
_CLEAR_DARK = 4
"""Standard errors."""


def correlation_weights(
    method: str, readings: np.ndarray, sums: np.ndarray, pairs: bool
) -> np.ndarray:
    """A weight for each pattern, from readings without their dark level and the patterns' sums."""
    if method == "gi" or not sums.any():
        if not pairs:
            return centred(readings)
        return np.outer(centred(pair_differences(readings)), [1, -1]).ravel()
    lit = np.isfinite(readings) & (sums > 1e-6 * sums.max())
    weights = np.zeros(len(readings))
    if lit.any():
        readings, sums = readings[lit], sums[lit]
        transmission = readings.sum() / sums.sum()
        if method == "dgi":
            weights[lit] = (readings - transmission * sums) / len(readings)
        else:
            weights[lit] = centred(readings / sums)
    return weights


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
