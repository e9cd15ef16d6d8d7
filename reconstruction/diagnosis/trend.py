"""Slow trends in a series that should be constant, such as reference readings or pair sums."""

from typing import NamedTuple

import numpy as np

_TERMS = (1, 2, 3, 4, 6, 9, 14, 22, 34)
_MOST_SAMPLES = 256
_MOST_STEPS = 64
_FIRST_TERM_PENALTY = 6.0


class Trend(NamedTuple):
    curve: np.ndarray
    """The level at every row."""
    steady: bool
    noise: float
    """The scatter of one sample about the curve."""


def smooth_basis(positions: np.ndarray, terms: int) -> np.ndarray:
    """Columns that span smooth curves on 0..1: polynomials up to cubic, then cubic B-splines."""
    if terms <= 4:
        return np.polynomial.legendre.legvander(2 * positions - 1, terms - 1)
    distance = np.abs(positions[:, None] * (terms - 3) - np.arange(-1, terms - 1))
    return ((2 - distance).clip(0) ** 3 - 4 * (1 - distance).clip(0) ** 3) / 6


def scatter(residuals: np.ndarray) -> float:
    """The root mean square, without the outliers."""
    size = np.abs(residuals)
    # Coarsely quantised readings can have a median residual of zero.
    typical = max(np.median(size) / 0.674, np.quantile(size, 0.8) / 1.282) or size.max()
    return float(np.sqrt(np.mean(size[size <= 4.5 * typical] ** 2)))


def fit_trend(rows: np.ndarray, samples: np.ndarray, segments: np.ndarray) -> Trend:
    """The simplest curve that `samples`, taken at `rows` of a series, call for.

    `segments` has an entry for each row of the series; the curve may step where it changes.
    Noise alone gives a constant, so dividing by the curve adds no noise to a steady series.
    """
    keep = _inliers(samples)
    rows, samples = rows[keep], samples[keep]
    sampled_segments = segments[rows]
    starts = np.flatnonzero(np.diff(sampled_segments, prepend=sampled_segments[0]))[:_MOST_STEPS]
    steps = np.searchsorted(segments, sampled_segments[starts])
    edges = np.union1d(np.arange(0, len(rows), -(-len(rows) // _MOST_SAMPLES)), starts)
    sizes = np.diff(edges, append=len(rows))
    binned_rows, binned = (np.add.reduceat(x, edges) / sizes for x in (rows, samples))

    def design(at: np.ndarray, terms: int, stepped: bool) -> np.ndarray:
        smooth = smooth_basis(at / len(segments), terms)
        return np.hstack([smooth, at[:, None] >= steps]) if stepped else smooth

    count, weights = len(binned), np.sqrt(sizes)
    floor = (1e-9 * np.abs(binned).max()) ** 2 + 1e-300
    fits = []
    for stepped in (False, True)[: 1 + bool(len(steps))]:
        for terms in _TERMS:
            free = terms + stepped * len(steps)
            if free > 1 and free > (count + 1) // 2:
                break
            columns = design(binned_rows, terms, stepped) * weights[:, None]
            solution = np.linalg.lstsq(columns, binned * weights, rcond=1e-6)[0]
            misfit = np.mean((columns @ solution - binned * weights) ** 2) + floor
            # Schwarz's criterion, with a correction for few samples.
            penalty = free * np.log(max(count, 20)) * count / max(count - free - 1, 1)
            penalty += _FIRST_TERM_PENALTY * (free > 1)
            fits.append((count * np.log(misfit) + penalty, free, terms, stepped, solution))
    _, free, terms, stepped, solution = min(fits, key=lambda fit: fit[0])

    knots = np.union1d(np.linspace(0, len(segments), 513).round(), np.append(steps, steps - 1))
    curve = np.interp(np.arange(len(segments)), knots, design(knots, terms, stepped) @ solution)
    noise = scatter(samples - curve[rows]) * np.sqrt(len(rows) / max(len(rows) - free, 1))
    return Trend(curve, free == 1, float(noise))


def _inliers(samples: np.ndarray) -> np.ndarray:
    """Samples that are near the median of their five neighbours."""
    if len(samples) < 7:
        return np.ones(len(samples), bool)
    windows = np.lib.stride_tricks.sliding_window_view(samples, 5)
    local = np.pad(np.sort(windows, axis=1)[:, 2], 2, mode="edge")
    return np.abs(samples - local) <= 5 * scatter(np.diff(samples))
