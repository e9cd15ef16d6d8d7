"""Whether the readings belong to the patterns at all, and whether another order fits better."""

import numpy as np
from numpy.typing import ArrayLike

from ..catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from ..patterns import PatternSet, as_pattern_set, make_patterns
from .covariance import GroupCovariance
from .findings import Finding, Suggestion
from .model import FEWEST_READINGS, ReadingModel, fit
from .series import Series
from .waves import SizePattern, as_waves

CLEAR = 6.0  # log-likelihood above independent noise
_ORDER_MARGIN = 12.0


class Evidence:
    """The log-likelihood that readings are of an image, above that of independent noise."""

    def __init__(self, model: ReadingModel) -> None:
        self._model = model
        # Pairs add up to a constant, and repeats agree, whichever patterns were shown.
        group, member = np.divmod(model.shown, 1 + model.patterns.pairs)
        self._unrelated = GroupCovariance(group, 1.0 - 2 * member, np.ones(len(model)))
        self._sizes = SizePattern(model.waves) if model.waves else None

    @classmethod
    def for_patterns(cls, patterns: PatternSet | ArrayLike) -> "Evidence":
        """Ready to score many series of readings, one for each of `patterns`, with `of`."""
        patterns = as_pattern_set(patterns)
        rows = np.arange(len(patterns))
        return cls(ReadingModel(patterns, rows, rows))

    def of(self, readings: ArrayLike) -> float:
        """For a reading per row of the series. NaN and a short series are allowed."""
        values = np.asarray(readings, dtype=float)
        rows = self._model.rows
        values = np.append(values, np.nan)[rows.clip(max=len(values))]
        good = np.isfinite(values)
        if good.sum() < FEWEST_READINGS:
            return 0.0
        return float(self.score(np.where(good, values, np.median(values[good]))[:, None])[0])

    def score(self, columns: np.ndarray) -> np.ndarray:
        """For each column of finite readings at the model's rows."""
        if self._sizes:
            return self._sizes.evidence(self._model.centred(columns))
        unrelated = fit(self._unrelated, columns, self._model.trends())
        return self._model.fit(columns).log_likelihood - unrelated.log_likelihood

    def is_clear(self, values: np.ndarray) -> bool:
        """For finite readings at the model's rows."""
        return self._best(values) > CLEAR

    def _best(self, values: np.ndarray) -> float:
        # A few wild readings must not hide that the others fit.
        centre = np.median(values)
        reach = 6 * np.quantile(np.abs(values - centre), 0.75) or np.inf
        tamed = np.where(np.abs(values - centre) > reach, centre, values)
        return float(self.score(np.column_stack([values, tamed])).max())

    def is_absent(self, values: np.ndarray) -> bool:
        """Whether even a fine, noisy object would have given more evidence with these patterns."""

        def information(variances: np.ndarray, counts: np.ndarray) -> float:
            return -float(counts @ np.log((variances + 0.3) / 1.3)) / 2

        ours, theirs = self._model.covariance, self._unrelated
        expected = information(ours.variances, ours.counts)
        expected -= information(theirs.variances, theirs.counts)
        return expected > 80 and self._best(values) < min(CLEAR, expected**2 / 8000)


def shows_points(series: Series, model: ReadingModel) -> bool:
    """Whether the correlation image has a peak beyond chance; the model is blind to lone points."""
    values = series.values[model.rows]
    centred = values - values.mean()
    image = model.patterns.adjoint(np.bincount(model.shown, centred, len(model.patterns)))
    sample = model.patterns.take(model.shown[:: -(-len(model) // 16)])
    copies = len(model) / len(np.unique(model.shown // (1 + model.patterns.pairs)))
    chance = np.linalg.norm(centred) * sample.std() * np.sqrt(copies)
    return bool(np.abs(image).max() > chance * (np.sqrt(2 * np.log(image.size)) + 1.3))


def is_point_like(series: Series, model: ReadingModel) -> bool:
    """Whether waves see a few points, whose readings swing in a rhythm that mimics any fault."""
    if not model.waves or not series.level:
        return False
    light = series.light[model.rows]
    swing = np.median(np.abs(light - light.mean())) / abs(light.mean())
    # A drift or a blocked beam also swings the readings, but slowly.
    return bool(swing > 0.5 and np.count_nonzero(np.diff(light > light.mean())) > 4) and (
        shows_points(series, model)
    )


def has_stray_all_on(series: Series, model: ReadingModel) -> bool:
    """Whether another pattern has the reading that only all-on could give."""
    if model.brightest_row is None or not series.level or len(model) < 128:
        return False
    all_on, top = series.light[model.brightest_row], series.light[model.rows].max()
    return bool(all_on < 1.3 * series.level and top > 1.7 * series.level)


def is_featureless(series: Series, model: ReadingModel) -> bool:
    """Whether waves are much of a size, as a texture or noise makes them, with all-on in place."""
    if not model.waves or model.brightest_row is None:
        return False
    light = series.light[model.rows]
    middle, high, top = np.quantile(np.abs(model.centred(light[:, None])), [0.5, 0.9, 1])
    all_on = abs(series.light[model.brightest_row] - np.median(light))
    return bool(high < 3.2 * middle and all_on > 0.8 * top > middle)


def mismatch_finding(suggestion: Suggestion | None) -> Finding:
    if suggestion:
        return Finding("mismatch", f"The readings do not follow this order. {suggestion.message}")
    return Finding(
        "mismatch",
        "The readings fit these patterns no better than random numbers would, at any lag. Check "
        "the family, size, seed and order, and that the patterned light reaches the detector well "
        "above its noise.",
    )


def _is_in_named_order(given: PatternSet, model: ReadingModel) -> bool:
    """As its family has it, by rows or by columns, and not as a list of the user's own."""

    def named(shape: tuple[int, int]) -> PatternSet:
        return make_patterns(given.family, shape, len(given), pairs=given.pairs)

    rows, columns = given.image_shape
    ways = (named((rows, columns)), named((columns, rows)).transposed())
    found = (as_waves(patterns, model.shown) for patterns in ways)
    assert model.waves
    return any(np.array_equal(waves.numbers, model.waves.numbers) for waves in found if waves)


def suggest_order(series: Series, model: ReadingModel) -> Suggestion | None:
    """A Hadamard order under which the readings are far more likely."""
    given = model.patterns
    if not model.waves or given.family not in HADAMARD_FAMILIES:
        return None
    if given.family in WHOLE_SET_FAMILIES:
        return None  # In these orders a symmetric object looks like one in the natural order.
    if not _is_in_named_order(given, model):
        return None  # Sorted into any family, a shuffled order's readings seem more regular.
    centred = model.centred(series.light[model.rows, None])

    def evidence(patterns: PatternSet) -> float:
        waves = as_waves(patterns, model.shown)
        assert waves
        score = float(SizePattern(waves, timed=True).evidence(centred)[0])
        if series.level:
            # Another order scatters light into the dark parts, and takes as much out of them.
            negative = waves.negative_share(centred[:, 0], series.level / model.fills.mean())
            score -= 25 * np.log1p(negative / 0.005)
        return score

    whole = len(given) == (1 + given.pairs) * given.image_shape[0] * given.image_shape[1]
    scores = {
        family: evidence(make_patterns(family, given.image_shape, len(given), pairs=given.pairs))
        for family in HADAMARD_FAMILIES
        if whole or family not in WHOLE_SET_FAMILIES
    }
    best, own = max(scores, key=lambda family: scores[family]), evidence(given)
    if scores[best] < own + 0.1 * abs(own) + _ORDER_MARGIN:
        return None
    return Suggestion(
        best, f"The {best} order fits them far better; import them again with --patterns {best}."
    )
