"""Recognises repeated scans of one object by their readings of the same patterns.

With a gain and an offset fitted between two scans, the share 1 - r² of their variance is left over,
where r is the correlation of their readings. For one object, that is the sum of the shares that
noise has in each scan. Another object leaves more.
"""

from collections.abc import Iterator

import numpy as np

_NOISE_MARGIN = 2.25
"""For a noise level that was estimated from few readings, and may be 1.5 times too low."""
_ALWAYS_ALIKE = 1e-3
"""Scans that differ by 3 % of their spread are repeats, also where the noise is not known."""
_NEVER_ALIKE = 0.1
"""Different objects come about this close, so noisier scans cannot be told apart from them."""
_FEWEST_READINGS = 16
_BLOCK = 256


def find_repeats(
    readings: np.ndarray, noise: np.ndarray, asked: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Pairs of scans that agree within their noise; the first of each is among `asked`.

    `readings` is (scans, patterns) and `noise` (scans,). Both are NaN where they are not known.
    """
    known = np.isfinite(readings)
    mean = np.nansum(readings, axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    values, noise_variance = np.nan_to_num(readings - mean), np.nan_to_num(noise) ** 2
    known, squares = known.astype(float), values**2
    for start in range(0, len(asked), _BLOCK):
        rows = asked[start : start + _BLOCK]
        # Each entry is over the patterns that both scans have read.
        count = known[rows] @ known.T
        with np.errstate(divide="ignore", invalid="ignore"):
            mean_x, mean_y = values[rows] @ known.T / count, known[rows] @ values.T / count
            variance_x = squares[rows] @ known.T / count - mean_x**2
            variance_y = known[rows] @ squares.T / count - mean_y**2
            covariance = values[rows] @ values.T / count - mean_x * mean_y
            left_over = 1 - covariance**2 / (variance_x * variance_y)
            of_noise = noise_variance[rows, None] / variance_x + noise_variance / variance_y
        limit = np.clip(_NOISE_MARGIN * of_noise, _ALWAYS_ALIKE, _NEVER_ALIKE)
        alike = (left_over <= limit) & (covariance > 0) & (count >= _FEWEST_READINGS)
        yield from ((int(rows[i]), int(j)) for i, j in np.argwhere(alike) if rows[i] != j)
