"""How well readings fit the patterns that they are said to belong to."""

from collections.abc import Sequence

import numpy as np

from ...reconstruction.diagnosis import Evidence, Series, diagnose
from ...reconstruction.diagnosis.mismatch import CLEAR, suggest_order
from ...reconstruction.diagnosis.model import FEWEST_READINGS, ReadingModel
from ...reconstruction.patterns import PatternSet, TransformPatterns
from ..run import Run

# For patterns without a fast transform the cost grows as the cube of this.
JUDGED_READINGS = 512
# Checking a larger picture would take longer than importing it.
_LARGEST_CHECKED = 256
# What it is worth that the all-on pattern gets the brightest reading.
_ALL_ON_CLUE = 25.0


def alignment_scores(patterns: PatternSet, candidates: Sequence[np.ndarray]) -> np.ndarray:
    """Log-likelihoods, up to a constant, for ways to line the same readings up with patterns."""
    model = _model(patterns, np.ones(len(patterns), bool))
    if model is None:
        return np.zeros(len(candidates))
    evidence = Evidence(model)
    scores = np.array([evidence.of(readings) for readings in candidates])
    columns = np.column_stack(candidates)
    if patterns.pairs:
        # A pattern and its complement add up to a constant.
        sums = columns[0:-1:2] + columns[1::2]
        steps = np.diff(sums[np.isfinite(sums.sum(axis=1))], axis=0)
        floor = 1e-6 * np.nanvar(columns) + 1e-300
        scores -= len(steps) / 2 * np.log((steps**2).sum(axis=0) / max(len(steps), 1) + floor)
    if model.brightest_row is not None:
        typical = np.nanmedian(columns)
        light = (columns[model.brightest_row] - typical) * np.sign(typical)
        scores += _ALL_ON_CLUE * (light > 0.7 * np.nan_to_num(light).max())
    return scores


def fit_of(run: Run) -> float:
    """The log-likelihood above that of unrelated numbers; 0 unless it is clearly above."""
    evidence = _evidence(run)
    return evidence if evidence > CLEAR else 0.0


def transposing_fits(run: Run, transposed: Run) -> bool | None:
    """Whether the readings speak for the transposed patterns or against them; None if neither."""
    gain = _evidence(transposed) - _evidence(run)
    return gain > 0 if abs(gain) > CLEAR else None


def _evidence(run: Run) -> float:
    model = _model(run.patterns, np.isfinite(run.readings))
    return Evidence(model).of(run.readings) if model else 0.0


def looks_differenced(values: np.ndarray) -> bool:
    return bool(min(np.mean(values < 0), np.mean(values > 0)) > 0.15)


def doubt_about(run: Run) -> str | None:
    """A warning, if the readings speak against the options that they were imported with."""
    readings, patterns = run.readings, run.patterns
    largest = np.fmax.reduce(np.abs(readings))
    if run.dark and abs(run.dark) > 10 * largest:
        return (
            f"--dark {run.dark:g} is far above the largest reading, {largest:g}; give it in the "
            "file's unit, or --decimal comma if points in the file mark thousands."
        )
    if max(patterns.image_shape) > _LARGEST_CHECKED:
        return None
    if (
        looks_differenced(readings)
        and patterns[len(patterns) // 2].min() >= 0
        and not patterns.pairs
    ):
        return "The readings have both signs; give --signed if they are already differenced."
    model = _model(patterns, np.isfinite(readings))
    if model and Evidence(model).of(readings) > CLEAR:
        # The whole diagnosis takes longer than an import, so it is kept for doubtful cases.
        better = suggest_order(Series(patterns, np.arange(len(readings)), readings), model)
        return better.message if better else None
    judged = _judged(patterns)
    diagnosis = diagnose(patterns[:judged], readings[:judged], run.dark)
    if diagnosis.suggestion:
        return diagnosis.suggestion.message
    if "mismatch" in diagnosis.kinds:
        return "The readings do not seem to fit these patterns; --suggest looks for better options."
    if "lag" in diagnosis.kinds:
        return "The readings seem out of step with the patterns; check --skip, or diagnose the run."
    return None


def _judged(patterns: PatternSet) -> int | None:
    is_quick = isinstance(patterns, TransformPatterns) and patterns.family != "raster"
    return None if is_quick else JUDGED_READINGS


def _model(patterns: PatternSet, usable: np.ndarray) -> ReadingModel | None:
    rows = np.flatnonzero(usable)[: _judged(patterns)]
    if len(rows) < FEWEST_READINGS:
        return None
    model = ReadingModel(patterns, np.arange(len(usable)), rows)
    return model if len(model) >= FEWEST_READINGS else None
