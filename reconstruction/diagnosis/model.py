"""The model behind the checks: readings are Gaussian, from an ordinary image plus white noise."""

import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..patterns import PatternSet
from ..patterns.transform import TransformPatterns
from .covariance import BLOCK, BlockCovariance, Covariance, pattern_features
from .trend import smooth_basis
from .waves import Waves, as_waves

FEWEST_READINGS = 24
# Noise variance over the mean signal variance.
_RATIOS = np.logspace(-6, 3, 28)
_MOST_WAVE_BLOCKS = 16
_MOST_ARRAY_BLOCKS = 4
_MOST_PIXELS = 2**28


class Fit(NamedTuple):
    """For each column of values."""

    log_likelihood: np.ndarray
    ratio: np.ndarray


def fit(covariance: Covariance, values: np.ndarray, free: np.ndarray) -> Fit:
    """Maximum likelihood over noise, signal strength and any multiples of the `free` columns."""
    count = len(values)
    free = _orthonormal(free)
    values = values - free @ (free.T @ values)
    data, columns = covariance.rotate(values), covariance.rotate(free)
    squares = data**2
    scores = np.empty((len(_RATIOS), values.shape[1]))
    for index, ratio in enumerate(_RATIOS):
        weights = 1 / (covariance.variances + ratio)
        weighted = columns.T * weights
        overlap = weighted @ data
        misfit = weights @ squares - (overlap * np.linalg.solve(weighted @ columns, overlap)).sum(0)
        scores[index] = covariance.counts @ np.log(weights) - count * np.log(misfit.clip(1e-300))
    best = scores.argmax(axis=0)
    # A parabola through the best three, since the grid is coarse for thousands of readings.
    middle = best.clip(1, len(_RATIOS) - 2)
    below, at, above = (scores[middle + step, np.arange(len(best))] for step in (-1, 0, 1))
    rise = (above - below) ** 2 / (8 * (2 * at - below - above)).clip(1e-9)
    return Fit((scores.max(axis=0) + rise * (best == middle)) / 2, _RATIOS[best])


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, sizes > 1e-7 * sizes[0]]


class ReadingModel:
    """Covers `rows` of a series: all of a usual scan, and blocks spread over a long one.

    Flat patterns are set apart, in `flat_rows`: what they read says nothing of an image's detail.
    """

    def __init__(self, patterns: PatternSet, shown: np.ndarray, rows: np.ndarray) -> None:
        self.patterns = patterns
        affordable = _MOST_PIXELS // (BLOCK * int(np.prod(patterns.image_shape)))
        blocks = _MOST_WAVE_BLOCKS
        if not isinstance(patterns, TransformPatterns):
            blocks = min(max(affordable, 1), blocks)
        covered = _spread_blocks(rows, blocks)
        self.waves: Waves | None = as_waves(patterns, shown[covered])
        self._features = np.empty(0)
        if self.waves:
            rows, fills, flat = covered, self.waves.fills, self.waves.numbers == 0
            self.waves = self.waves.only(~flat)
        else:
            rows = _spread_blocks(rows, min(max(affordable, 1), _MOST_ARRAY_BLOCKS))
            features, fills, flat = pattern_features(patterns, shown[rows])
            self._features = features[~flat]
        self.flat_rows, self.flat_fills = rows[flat], fills[flat]
        self.rows, self.fills, self.shown = rows[~flat], fills[~flat], shown[rows[~flat]]

    def __len__(self) -> int:
        return len(self.rows)

    def without_missing(self, values: np.ndarray) -> "ReadingModel":
        """The model of those of its rows that `values` still has."""
        keep = np.isfinite(values[self.rows])
        if keep.all():
            return self
        model = copy.copy(self)
        vars(model).pop("covariance", None)
        model.rows, model.fills, model.shown = self.rows[keep], self.fills[keep], self.shown[keep]
        if self.waves:
            model.waves = self.waves.only(keep)
        else:
            model._features = self._features[keep]
        return model

    @cached_property
    def covariance(self) -> Covariance:
        if self.waves:
            return self.waves.covariance()
        grams = []
        for block in np.array_split(self._features, -(-len(self) // BLOCK)):
            # What all patterns share only adds a constant, which every fit leaves free.
            centred = (block - self._features.mean(axis=0)).astype(float)
            grams.append(centred @ centred.T)
        return BlockCovariance(grams)

    @property
    def brightest_row(self) -> int | None:
        """The first all-on pattern, which no other can outshine."""
        if not len(self.flat_rows) or self.flat_fills.max() <= self.fills.max(initial=0):
            return None
        return int(self.flat_rows[self.flat_fills.argmax()])

    @property
    def is_raster(self) -> bool:
        """Patterns that light one spot each: a fault in time then looks like part of the image."""
        sample = self.patterns[int(self.shown[len(self) // 2])]
        return bool((sample != np.median(sample)).sum() <= max(1, sample.size // 1000))

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Rows on a scale from 0 to 1 across those that are modelled."""
        return ((rows - self.rows[0]) / (self.rows[-1] - self.rows[0])).clip(0, 1)

    def trends(self, terms: int = 4) -> np.ndarray:
        return smooth_basis(self.positions(self.rows), min(terms, max(1, len(self) // 24)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Columns of readings less their offset and slow drift, which outliers do not pull."""
        trends = self.trends()
        level = np.median(values, axis=0) + np.zeros_like(values)
        for _ in range(3):
            reach = 2 * np.quantile(np.abs(values - level), 0.6, axis=0)
            level += trends @ np.linalg.lstsq(trends, (values - level).clip(-reach, reach))[0]
        return values - level

    def fit(self, values: np.ndarray) -> Fit:
        """Of each column of readings at `rows`, whatever their offset and slow drift."""
        return fit(self.covariance, values, self.trends())

    def whiten(self, values: np.ndarray, ratio: float) -> np.ndarray:
        """Columns of readings as independent components of equal variance."""
        return self.covariance.rotate(values) / np.sqrt(self.covariance.variances + ratio)[:, None]

    def unwhiten(self, white: np.ndarray, ratio: float) -> np.ndarray:
        """The transpose of `whiten`."""
        return self.covariance.unrotate(white / np.sqrt(self.covariance.variances + ratio)[:, None])

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each reading as all the others predict it, and the standard deviation of that."""
        ratio = self.fit(values[:, None]).ratio[0]
        white = self.whiten(np.column_stack([values, self.trends()]), ratio)
        residual = residuals(white[:, :1], white[:, 1:])
        precision = self.covariance.diagonal(1 / (self.covariance.variances + ratio))
        surprise = self.unwhiten(residual, ratio)[:, 0] / precision
        return values - surprise, np.sqrt((residual**2).sum() / len(values) / precision)


def residuals(targets: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """What least squares on `columns` leaves of each target."""
    return targets - columns @ np.linalg.lstsq(columns.T @ columns, columns.T @ targets)[0]


def _spread_blocks(rows: np.ndarray, blocks: int) -> np.ndarray:
    if len(rows) <= blocks * BLOCK:
        return rows
    starts = np.linspace(0, len(rows) - BLOCK, blocks).astype(int) // 2 * 2
    return rows[np.unique(starts[:, None] + np.arange(BLOCK))]
