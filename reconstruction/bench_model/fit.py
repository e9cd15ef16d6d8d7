"""Fits the model to a series: with the image left unknown, or with the patterns' rows left out."""

from dataclasses import dataclass, replace

import numpy as np

from .layout import Layout
from .match import Match, find_lag, lags_of_references
from .priors import WavePrior
from .repairs import Repair, apply_repairs
from .residuals import Residuals
from .series import Series, scatter
from .spoiled import SURPRISE, find_impossible, find_outliers, find_stretches, name_outliers
from .terms import BACKGROUND, GAIN, MEMORY, RESPONSE, Search, Term, Terms, Timeline, memory_of

_ROUNDS = 6
# The terms of a longer series are fitted to windows spread over it.
_MOST_ROWS, _MOST_ROWS_WITHOUT_IMAGE = 2**14, 2**13
# In so few rows, the light cannot have drifted far from one block of references to the next.
_BRIEF = 200
_KNOTS = 2049
_FEWEST_CHECKS = 6
_DIMMEST = 0.1
_SLOW = {GAIN: "drift", BACKGROUND: "background"}
# A place for a step that is this much less likely than the best is ruled out.
_RULED_OUT = 4.0


@dataclass(frozen=True, eq=False)
class BenchFit:
    repairs: tuple[Repair, ...]
    """To be applied together, in this order."""
    terms: Terms
    """The weights of each."""
    residuals: Residuals
    allowed: set[str]
    """What the terms could act on, and the forms that they could take."""
    suspects: np.ndarray
    """Which rows stand out, but could be right."""


def fit_references(series: Series) -> tuple[tuple[Repair, ...], float | None]:
    """The repairs that darks, references and pair sums prove, and the noise of one exposure.

    Without references there are no repairs, so that imported readings stay as they are.
    """
    scanned, paired = series.is_reference.any(), series.patterns.pairs
    if not len(series.pattern_rows) or not (scanned or paired):
        return (), None
    lags = lags_of_references(series)
    series = series.repaired(lags)
    spoiled = _left_out(find_stretches(series, None)) if scanned else []
    sample, rows = series.repaired(spoiled).sample(_MOST_ROWS_WITHOUT_IMAGE // (1 + paired))
    layout = Layout(sample, image=False)
    watched = len(sample.single_references) > 2 or (paired and not series.moving)
    allowed = _if(scanned, "memory", "step", BACKGROUND) | _if(watched and scanned, "curve")
    allowed |= _if(sample.level and not series.moving, GAIN)
    fit = _fit_terms(series, sample, rows, layout, allowed)
    if not watched and len(memory_of(fit.terms)):
        # Light that drifts within the blocks passes for a long memory, unless a curve is tried.
        with_curve = _fit_terms(series, sample, rows, layout, allowed | {"curve"})
        if not len(memory_of(with_curve.terms)):
            fit = _fit_terms(series, sample, rows, layout, allowed - {"memory"})
    repairs = fit.repairs
    if not _patterns_agree(sample, rows, repairs, trusted=watched or len(sample) < _BRIEF):
        repairs = [repair for repair in repairs if len(repair.memory)]
    if series.is_sluggish and series.repaired(repairs).is_sluggish:
        return (), None
    return (*lags, *repairs, *spoiled), fit.residuals.noise or None


def fit_bench(series: Series, proven: tuple[Repair, ...] = ()) -> BenchFit:
    """Every term that the readings call for, given that they are of some image.

    Of the repairs that the references have `proven`, those of the timing are kept as they are.
    """
    timing = [repair for repair in proven if repair.shift or len(repair.memory)]
    sample, rows = series.repaired(timing).sample(_MOST_ROWS)
    layout = Layout(sample)
    lags = _find_lags(sample, rows, layout)
    for again in True, False:
        moved = series.repaired([*timing, *lags])
        sample = moved.sample(_MOST_ROWS)[0]
        sample = sample.repaired(_left_out(find_stretches(sample, layout)))
        seen = Layout(sample, image=False) if layout.sees_points(sample) else layout
        fit = _fit_terms(moved, sample, rows, seen, _allowed(sample, layout))
        # Flicker or a rough drift can drown the image, at the right lag as at the others.
        light = [repair for repair in fit.repairs if len(repair.gains)]
        if lags or not light or not again:
            break
        if not (lags := _find_lags(moved.repaired(light).sample(_MOST_ROWS)[0], rows, layout)):
            break
    layout = layout if len(rows) == len(series) else Layout(series)
    spoiled = find_stretches(moved, layout)
    mended = moved.repaired([*fit.repairs, *_left_out(spoiled)])
    residuals, wild, suspects = _without_outliers(mended, layout, mended.values, lone=False)
    for kind, own in name_outliers(residuals, wild).items():
        spoiled[kind] = np.union1d(spoiled.get(kind, own), own)
    repairs = *timing, *lags, *fit.repairs, *_left_out(spoiled)
    return replace(fit, repairs=repairs, residuals=residuals, suspects=suspects)


def _find_lags(sample: Series, rows: np.ndarray, layout: Layout) -> list[Repair]:
    if layout.sees_points(sample):
        return []
    lag = find_lag(Match(sample.repaired(_left_out(find_stretches(sample, layout))), layout))
    if lag and lag.stop:
        lag = replace(lag, start=int(rows[lag.start]), stop=int(rows[lag.stop - 1]) + 1)
    return [lag] if lag else []


def _if(condition: object, *names: str) -> set[str]:
    return set(names) if condition else set()


def _allowed(series: Series, layout: Layout) -> set[str]:
    """A term is tried only where the readings could tell it from the image."""
    checked = series.is_reference.any() or series.patterns.pairs
    lit = (
        series.level
        and not series.moving
        and (checked or (layout.prior and not layout.sees_points(series)))
    )
    # Only dark rows tell the room from the source.
    allowed = _if(lit, GAIN, "step", "curve", "tone") | _if(
        lit and series.is_reference.any(), BACKGROUND
    )
    if checked or (layout.prior and not isinstance(layout.prior, WavePrior)):
        allowed |= {"memory"} | _if(lit, RESPONSE, "power")
    return allowed


def _left_out(spoiled: dict[str, np.ndarray]) -> list[Repair]:
    return [Repair(kind, missing=rows) for kind, rows in spoiled.items() if len(rows)]


def _without_outliers(
    series: Series, layout: Layout, values: np.ndarray, lone: bool
) -> tuple[Residuals, np.ndarray, np.ndarray]:
    usable = np.isfinite(values)
    wild = np.zeros(len(values), bool)
    residuals, suspects = Residuals(series, layout, values, usable), wild
    # Both rows of a pair go out, the good one returns, and the third pass confirms the other.
    for turn in range(7):
        found, suspects = find_outliers(residuals, usable, lone or not turn)
        if np.array_equal(found, wild) and (turn or lone):
            break
        if not np.array_equal(found, wild):
            wild, residuals = found, Residuals(series, layout, values, usable & ~found)
    for _ in range(_ROUNDS):
        if lone or not (found := find_impossible(residuals)).any():
            break
        wild = wild | found
        residuals, suspects = Residuals(series, layout, values, usable & ~wild), suspects & ~wild
    return residuals, wild, suspects


def _fit_terms(
    whole: Series, sample: Series, rows: np.ndarray, layout: Layout, allowed: set[str]
) -> BenchFit:
    """Gauss-Newton steps, each of which chooses its terms again. `sample` is `rows` of `whole`."""
    timeline = Timeline.of(whole.times if "tone" in allowed else np.zeros(len(whole)))
    terms: Terms = {}
    values = sample.values
    residuals, _, suspects = _without_outliers(sample, layout, values, lone=True)
    for turn in range(_ROUNDS):
        if residuals.count < _FEWEST_CHECKS or not len(sample.pattern_rows) or not allowed - {GAIN}:
            break
        search = Search(residuals, timeline, rows, terms, allowed)
        best = search.best(list(terms), afresh=turn <= bool(layout.prior))
        terms = dict(zip(best.terms, best.weights, strict=True))
        repairs = _as_repairs(terms, timeline, sample, rows)
        before, values = values, apply_repairs(sample.values, repairs, sample.segments)
        if np.nanmean(((values - before) / residuals.deviations) ** 2) < 0.02 or not terms:
            break
        residuals, _, suspects = _without_outliers(sample, layout, values, lone=True)
    every, unsure = np.arange(len(whole)), {}
    for step in [term for term in terms if term.form == "step"]:
        mended = whole.repaired(_as_repairs(terms, timeline, whole, every))
        at, doubtful = _place_step(step, terms[step][0], mended, rows, residuals)
        terms[replace(step, at=at)] = terms.pop(step)
        unsure[step.acts_on] = np.union1d(unsure.get(step.acts_on, doubtful), doubtful)
    repairs = _as_repairs(terms, timeline, whole, every) if terms else []
    repairs += _left_out({_SLOW[acts_on]: doubtful for acts_on, doubtful in unsure.items()})
    return BenchFit(tuple(repairs), terms, residuals, allowed, suspects)


def _as_repairs(terms: Terms, timeline: Timeline, series: Series, rows: np.ndarray) -> list[Repair]:
    """For a series that is these `rows`. Gains and backgrounds keep the scan's mean light."""
    knots = np.linspace(0, timeline.length, min(_KNOTS, timeline.length + 1))
    courses: dict[tuple[str, bool], np.ndarray] = {}
    response = np.zeros(1 + int(max([t.at for t in terms if t.acts_on == RESPONSE] or [0])))
    memory = memory_of(terms)
    for term, weights in terms.items():
        if term.acts_on == RESPONSE:
            response[int(term.at)] += weights[0]
        elif term.acts_on != MEMORY:
            if term.form == "curve":
                course = np.interp(rows, knots, timeline.shapes(term, knots) @ weights)
            else:
                course = timeline.shapes(term, rows) @ weights
            key = term.acts_on, timeline.flickers(term)
            courses[key] = courses.get(key, 0) + course - course[series.pattern_rows].mean()
    repairs = [Repair("nonlinearity", response=response, offset=series.zero)] * (len(response) > 1)
    repairs += [Repair("settling", memory=memory)] * bool(len(memory))
    for (acts_on, fast), course in sorted(courses.items()):
        if acts_on == BACKGROUND:
            repairs.append(Repair("flicker" if fast else _SLOW[acts_on], background=course))
        else:
            gains, zero = (1 + course).clip(_DIMMEST), series.repaired(repairs).zero
            repairs.append(Repair("flicker" if fast else _SLOW[acts_on], gains=gains, offset=zero))
    return repairs


def _place_step(
    step: Term, height: float, mended: Series, rows: np.ndarray, residuals: Residuals
) -> tuple[int, np.ndarray]:
    """Checks put a step between two of them, and the patterns' own readings show where.

    Returns its row, and the rows that could lie on either side, if that matters.
    """
    checks, at = residuals.checks, int(step.at)
    seeing = rows[checks[(residuals.classes[checks] > 0) | (step.acts_on == BACKGROUND)]]
    first, stop = (
        seeing[seeing < at].max(initial=-1) + 1,
        seeing[seeing >= at].min(initial=len(mended)),
    )
    between = mended.pattern_rows[(mended.pattern_rows >= first) & (mended.pattern_rows < stop)]
    if not len(between):
        return at, between
    values = mended.values[between]
    errors = values - np.median(mended.values[mended.pattern_rows])
    deviations = scatter(np.diff(values, append=values[0])) / 2**0.5 + residuals.likely_noise
    if residuals.spread and len(rows) == len(mended):
        errors, deviations = values - residuals.foreseen[between], residuals.errors()[1][between]
    height *= mended.level if step.acts_on == GAIN else 1
    before, after = errors + height * (between >= at), errors - height * (between < at)
    # Student's distribution, with four degrees of freedom.
    costs = [2.5 * np.log1p((side / deviations) ** 2 / 4) for side in (before, after)]
    costs = np.append(0, np.cumsum(costs[0] - costs[1]))
    possible = np.flatnonzero(costs < costs.min() + _RULED_OUT)
    matters = abs(height) > SURPRISE * residuals.likely_noise
    return int(np.append(between, stop)[costs.argmin()]), between[
        possible[0] : possible[-1] * matters
    ]


def _patterns_agree(
    sample: Series, rows: np.ndarray, repairs: tuple[Repair, ...], trusted: bool
) -> bool:
    """Whether a correction of the light smooths the patterns' readings or, if it is `trusted`, at
    least does not clearly roughen them.

    References that are far apart can take a flicker for a drift, or a warm-up for a step.
    """
    light = [
        replace(r, gains=r.gains[rows])
        if len(r.gains)
        else replace(r, background=r.background[rows])
        for r in repairs
        if len(r.gains) or len(r.background)
    ]
    shown = sample.pattern_rows
    if not light or not len(shown):
        return True
    before, after = sample.values[shown], apply_repairs(sample.values, light)[shown]
    worse = np.abs(after - np.median(after)) - np.abs(before - np.median(before))
    return bool(worse.mean() <= (3 if trusted else -2) * worse.std() / np.sqrt(len(worse)))
