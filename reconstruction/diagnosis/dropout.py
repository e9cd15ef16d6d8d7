"""Readings that went dark although their pattern must have let light through."""

import numpy as np

from .findings import Finding
from .model import ReadingModel
from .repairs import Repair
from .series import Series

_DARK = 0.12  # of the typical light
_SURPRISE = 5.0  # standard deviations
_STRETCH = 12
_MOST_DOUBTS = 32


def dark_readings(series: Series) -> np.ndarray:
    """For each row, whether it is at the dark level or, that unknown, on a floor of its own."""
    light, level = series.light[series.rows], series.level
    if not level:
        return np.zeros(len(series.values), bool)
    limit = _DARK * level
    if series.dark is None:
        floor = np.partition(light, 3)[3]
        depth = level - floor
        heap = np.count_nonzero(np.abs(light - floor) < _DARK * depth)
        above = np.count_nonzero((light > floor + _DARK * depth) & (light < level - depth / 2))
        apart = depth > 8 * np.median(np.abs(light - level)) and depth > 0.2 * level
        if apart and heap >= 6 and heap > 2 * above:
            limit = max(limit, floor + _DARK * depth)
    dark = light < limit
    # Patterns leave a small object wholly dark as often as they light all of it.
    middle = (light.min() + light.max()) / 2
    mirrored = np.count_nonzero(light > 2 * middle - limit + min(light.min(), 0))
    symmetric = abs(light.mean() - middle) < 0.25 * middle and mirrored > dark.sum() / 2
    scattered = np.count_nonzero(np.diff(dark)) > dark.sum() / 4
    if dark.mean() > 0.08 and symmetric and scattered:
        return np.zeros(len(series.values), bool)
    return series.light < limit


def find_dropout(series: Series, model: ReadingModel) -> Finding | None:
    dark = dark_readings(series) & (series.shown >= 0)
    if series.patterns.pairs:
        # A pattern may miss the object, if its complement then lights all of it.
        bright = series.light > 1.7 * series.level
        dark &= ~np.where(series.shown % 2, np.roll(bright, 1), np.roll(bright, -1))
    light = series.light[model.rows]
    suspects = dark[model.rows]
    if not suspects.any() or suspects.all():
        return None

    # Suspects are replaced by their predictions, so that they mislead neither fit nor each other.
    filled = np.where(suspects, np.median(light[~suspects]), light)
    predicted, error = model.predict(filled)
    for _ in range(4):
        filled[suspects] += 0.7 * (predicted - filled)[suspects]
        predicted, error = model.predict(filled)
    surprise = (predicted - light) / error.clip(1e-300)
    # The dim tail of a small object's readings runs down to dark with no gap.
    tail = np.count_nonzero(~suspects & (light < 0.5 * series.level)) > suspects.sum()
    needed = _SURPRISE * (1 + tail * 128 / len(model))
    certain = suspects & (surprise > needed) & (predicted > 0.3 * series.level)
    # No object is dark under a dozen patterns in a row, however little the model can predict.
    stretch = np.convolve(suspects, np.ones(_STRETCH), "same") == _STRETCH
    if certain.sum() < min(8, max(1, suspects.sum() / 2)) and not stretch.any():
        return None
    if certain.sum() < 4 and not stretch.any():
        certain &= (light < 0.03 * series.level) & (surprise > 2 * _SURPRISE)
        if model.waves and not series.patterns.pairs:
            # One Walsh pattern can hide all of a striped object, but it leaves some noise.
            certain &= series.values[model.rows] == 0
        dark[:] = False
        dark[model.rows[certain]] = True
    else:
        dark[model.rows[suspects & (predicted < 2 * _DARK * series.level)]] = False
        if model.waves and not series.patterns.pairs:
            dark[model.rows[_truly_dark(series, model, filled, suspects, surprise)]] = False
        dark[model.flat_rows[model.flat_fills < 0.3]] = False
    rows = np.flatnonzero(dark)
    if not len(rows):
        return None
    return Finding(
        "dropout",
        f"{len(rows)} of {len(series.rows)} readings are dark where the others predict light, "
        f"the first at pattern {series.shown[rows[0]] + 1}. Look for a blocked beam, a loose "
        "cable, or failed reads stored as zero.",
        rows,
        Repair("dropout", missing=rows),
    )


def _truly_dark(
    series: Series,
    model: ReadingModel,
    filled: np.ndarray,
    suspects: np.ndarray,
    surprise: np.ndarray,
) -> np.ndarray:
    """Suspects whose wave misses the object: any other value puts negative light in the image.

    They are the image's largest coefficients, which a repair must not throw away.
    """
    waves = model.waves
    assert waves
    doubts = np.flatnonzero(suspects)[np.argsort(surprise[suspects])]
    doubts = doubts[: min(_MOST_DOUBTS, 2**20 // (waves.shape[0] * waves.shape[1]))]
    centred = model.centred(filled[:, None])[:, 0]
    recorded = centred + series.light[model.rows] - filled
    total = series.level / model.fills.mean()
    rises = series.level * np.array([1.9, 1.6, 1.3, 1, 0.75, 0.5, 0.3, 0.15, 0])
    for index in np.tile(doubts, 3):
        negative = []
        for rise in rises:
            centred[index] = recorded[index] + rise
            negative.append(waves.negative_share(centred, total))
        centred[index] = recorded[index] + rises[np.argmin(negative)]
    # An incomplete set rings below zero, which smaller coefficients always lessen a little.
    return doubts[centred[doubts] - recorded[doubts] < 0.2 * series.level]
