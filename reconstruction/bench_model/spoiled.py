"""Readings that say nothing of their patterns: clipped, stuck, frozen, dark, or simply wild."""

import numpy as np

from .layout import FEWEST_READINGS, Layout
from .priors import SmoothPrior
from .residuals import Residuals
from .series import ALL_ON, DARK, Series, runs_of, scatter

SURPRISE = 6.0
"""In standard deviations: no reading of a scan is this far off by chance."""
DIM = 0.12
"""A reading below this share of the usual light is dark."""
_CHANCE = 1e-6
_SHORTEST_STRETCH = 5
_SHORTEST_DARKNESS = 12
_NEIGHBOURS = 2, 2, 16
"""On each side, among dark rows, all-on rows and patterns. A longer excursion may be a step."""
_SHORTFALL = 0.04
_SURELY = 1.5
"""How much further off than `SURPRISE` a lone coefficient must be."""
_NEGATIVE_LIGHT = 0.06
"""The share of a wave that must be below zero; the ringing of a partial set stays under it."""


def find_stretches(series: Series, layout: Layout | None) -> dict[str, np.ndarray]:
    """Rows by their fault. Without a `layout`, only what dark and all-on rows prove."""
    rows = np.flatnonzero(np.isfinite(series.values) & (series.is_reference | (series.shown >= 0)))
    tied, kinds = series.pattern_rows, np.full(len(series), "", "U8")
    kinds[_clipped(series, rows[series.shown[rows] == ALL_ON], rows)] = "clipping"
    if layout:
        kinds[_clipped(series, tied, rows)] = "clipping"
        stuck = _held(series.recorded, tied[kinds[tied] == ""], 0)
        kinds[stuck] = "stuck"
        kinds[series.is_reference & np.isin(series.recorded, series.recorded[stuck])] = "stuck"
    held = [_ignored_references(series, rows[kinds[rows] == ""])]
    if layout:
        tied = tied[kinds[tied] == ""]
        held.append(_darkness(series, layout))
        held.append(_unchanging(series, layout, tied))
    kinds[np.concatenate(held)] = "frozen"
    named = np.flatnonzero(kinds != "")
    if len(named) < len(rows):
        kinds[named[is_dark(series, series.values[named])]] = "dropout"
    return {
        kind: named[kinds[named] == kind] for kind in ("clipping", "stuck", "frozen", "dropout")
    }


def is_dark(series: Series, values: np.ndarray) -> np.ndarray:
    return (values - series.zero) * series.level < DIM * series.level**2


def _unchanging(series: Series, layout: Layout, rows: np.ndarray) -> np.ndarray:
    """Stretches in which the patterns change the readings by no more than noise."""
    values, waves = series.values[rows], not isinstance(layout.prior, SmoothPrior)
    if len(rows) < FEWEST_READINGS or (waves and not series.patterns.pairs):
        return rows[:0]
    # The quietest of many windows has about half of the noise's true deviation.
    variances = np.convolve(np.diff(values) ** 2, np.ones(8) / 16, "valid")
    reach = 2 * SURPRISE * np.sqrt(variances.min())
    if reach > 1.4 * scatter(np.diff(values)):
        return rows[:0]
    held = np.isin(rows, _held(series.values, rows, reach, 1 + series.patterns.pairs))
    for start, stop in runs_of(held) if waves else ():
        # Waves that the object lacks are quiet too, but read the mean of the pairs before them.
        before = values[: start // 2 * 2].reshape(-1, 2)[-FEWEST_READINGS:].mean(axis=1)
        held[start:stop] = len(before) and abs(values[start + 1] - np.median(before)) > reach
    return rows[held]


def _ignored_references(series: Series, rows: np.ndarray) -> np.ndarray:
    """Stretches of one level, in which a dark or an all-on picture made no difference."""
    darks, ons, values = series.of_kind(DARK), series.of_kind(ALL_ON), series.values[rows]
    if min(len(darks), len(ons)) < _SHORTEST_STRETCH or len(series.pattern_rows) < 2:
        return rows[:0]
    dark, on = np.median(darks[:8]), np.median(ons[:8])
    noise = min(scatter(np.diff(ons[:8])) + scatter(np.diff(darks[:8])), scatter(np.diff(values)))
    reach, shown = SURPRISE * noise + 1e-4 * abs(on - dark), series.shown[rows]
    if 4 * reach > abs(on - dark):
        return rows[:0]
    # A slow detector moves little at any reference, but a frozen picture does not move at all.
    reach = min(reach, np.abs(np.diff(values)).max(initial=0) / 8)
    expected = np.where(shown == DARK, dark, on)
    held, far = np.zeros(len(rows), bool), abs(on - dark) / 4
    for row in np.flatnonzero((shown < 0) & (np.abs(values - expected) > far)):
        if held[row] or np.abs(np.diff(values[max(row - 1, 0) : row + 2])).min() > reach:
            continue
        near = runs_of(np.abs(values - np.median(values[max(row - 2, 0) : row + 3])) < reach)
        for start, stop in near[(near[:, 0] <= row) & (row < near[:, 1])]:
            # With a lag, the reference's own light would follow at once.
            late = stop - row < 4 and (np.abs(values[stop : stop + 4] - expected[row]) < far).any()
            held[start:stop] |= (
                stop - start >= _SHORTEST_STRETCH and not late and shown[start:stop].max() >= 0
            )
    return rows[held]


def _held(values: np.ndarray, rows: np.ndarray, reach: float, together: int = 1) -> np.ndarray:
    """Stretches of readings within `reach` of the one before, too long for chance.

    `together` readings in a row share one chance, as those of a pair do.
    """
    values = values[rows]
    starts = np.flatnonzero(~(np.abs(np.diff(values, prepend=np.nan)) <= reach))
    lengths = np.diff(starts, append=len(values))
    chance = (np.count_nonzero(lengths > 1) - 1) / max(len(starts), 1) + 0.02
    held = np.zeros(len(values), bool)
    long = (lengths >= _SHORTEST_STRETCH) & (
        len(values) * max(chance, 0.02) ** ((lengths - 1) / together) < _CHANCE
    )
    for start, length in zip(starts[long][:200], lengths[long][:200], strict=True):
        # A value that keeps coming back is the object's own: a zero coefficient, a flat patch.
        recurs = np.count_nonzero(values[starts] == values[start]) > max(3, 0.05 * len(starts))
        held[start : start + length] = not recurs
    return rows[held]


def _darkness(series: Series, layout: Layout) -> np.ndarray:
    """Long stretches without light, unless patterns often miss the object, or light all of it."""
    rows = series.pattern_rows
    dark, long = is_dark(series, series.values[rows]), np.zeros(len(rows), bool)
    for start, stop in runs_of(dark):
        long[start:stop] = stop - start >= _SHORTEST_DARKNESS
    brightest = np.abs(series.values[layout.judged & (layout.fills == 1)] - series.zero)
    small_object = np.fmax.reduce(brightest, initial=0) < 1.25 * abs(series.level) and len(
        brightest
    )
    if long.all() or not layout.prior or small_object or dark[~long].mean() > DIM:
        return rows[:0]
    return rows[long]


def _clipped(series: Series, judged: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """All `rows` at a limit where `judged` ones are heaped; differences have two limits."""
    clipped = np.zeros(len(series), bool)
    signs = [np.sign(series.level)] if series.level else [1, -1]
    for sign in signs:
        values = sign * series.recorded[judged]
        levels, counts = np.unique(
            np.append(values, sign * series.recorded[rows[series.shown[rows] == DARK]]),
            return_counts=True,
        )
        if len(levels) < 8:
            continue
        usual = counts[-6:-1].max()
        needed = 3 if usual == 1 else usual + 3 * np.sqrt(usual) + 3
        # Without noise, a small object is often wholly lit, and as often wholly dark.
        mirrored = (
            series.level and counts[0] > counts[-1] / 3 and len(levels) < 0.9 * counts[1:-1].sum()
        )
        if counts[-1] >= needed and not mirrored:
            clipped[rows] |= sign * series.recorded[rows] >= levels[-1]
    return np.flatnonzero(clipped)


def find_outliers(
    residuals: Residuals, usable: np.ndarray, lone: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Which `usable` rows are far from what the others predict.

    With `lone`, they must also stand out from their neighbours, as they do not after a step.
    """
    errors, deviations = residuals.errors()
    usable, classes = usable & residuals.layout.judged, residuals.classes
    alone = residuals.patterned & (residuals.company == 0)
    if isinstance(residuals.layout.prior, SmoothPrior) and (some := alone & residuals.good).any():
        # Outliers inflate the fitted spread, behind which they would hide one another.
        deviations[alone] *= scatter(errors[some] / deviations[some])
    if not lone and (some := residuals.good & (residuals.company > 0)).any():
        # A misfit that all pairs share is no outlier.
        deviations[residuals.company > 0] *= max(scatter(errors[some] / deviations[some]), 1)
    # Small counts have a long tail.
    limits = SURPRISE * np.sqrt(
        deviations**2 + residuals.floor**2 + residuals.series.step * np.abs(errors) / 2
    )
    wild = usable & (np.abs(errors) > limits)
    if residuals.spread:
        # Many dropouts make one another look like strong waves.
        least = np.maximum(limits / 3, 2 * SURPRISE * residuals.spread.noise)
        wild |= usable & alone & is_dark(residuals.series, residuals.values) & (abs(errors) > least)
    if lone:
        for kind, reach in enumerate(_NEIGHBOURS):
            rows = np.flatnonzero(usable & (classes == kind))
            at = np.flatnonzero(wild[rows])
            first = (at - reach).clip(0, max(len(rows) - 2 * reach - 1, 0))
            around = rows[(first[:, None] + np.arange(2 * reach + 1)).clip(max=len(rows) - 1)]
            local = np.median(errors[around], axis=1)
            wild[rows[at]] = np.abs(errors[rows[at]] - local) > limits[rows[at]]
        # The first rows of a block show the detector's memory.
        shown = residuals.series.shown
        wild[1:-1] &= (shown[1:-1] >= 0) | (shown[1:-1] != shown[2:]) | (shown[1:-1] == shown[:-2])
    # The waves of a few points are all equally strong, so none stands out by its size.
    wild &= ~(alone & residuals.layout.sees_points(residuals.series))
    suspects = wild & (np.abs(errors) > _SURELY * limits)
    doubts = np.flatnonzero(wild & alone)
    if len(doubts) < 3:
        # No image is quite as the prior has it, so a few lone coefficients must be further off.
        wild[doubts] = suspects[doubts]
    groups, signed = residuals.layout.groups[doubts], (errors * residuals.layout.signs)[doubts]
    kept = residuals.detail.copy()
    kept[groups] = 0
    change = np.bincount(groups, signed, len(kept))
    if len(doubts) and (negative := residuals.negative_light(kept, change)) is not None:
        # A lone strong wave may be a grating's.
        wild[doubts] &= negative[groups] / signed > _NEGATIVE_LIGHT
        suspects[doubts] &= negative[groups] / signed > -_NEGATIVE_LIGHT
    elif not isinstance(residuals.layout.prior, SmoothPrior):
        wild[doubts] = False
    for _ in range(_NEIGHBOURS[2] * bool(wild.any())):
        # Beside two wild readings, a burst goes on as far as the readings lean their way.
        lean = np.convolve(wild * np.sign(errors), np.ones(7), "same") * np.sign(errors)
        wild |= usable & residuals.patterned & (lean >= 2) & (np.abs(errors) > limits / 2)
    return wild, suspects & ~wild


def find_impossible(residuals: Residuals) -> np.ndarray:
    """Which waves, that nothing else checks, no real picture could give: the worst of them."""
    alone = residuals.good & residuals.patterned & (residuals.company == 0)
    if not alone.any() or not residuals.series.level:
        return alone & False
    errors = np.abs(residuals.impossible()) * alone
    usual = max(residuals.likely_noise, scatter(errors[alone]))
    return errors > max(_SURELY * SURPRISE * usual, errors.max() / 2)


def name_outliers(residuals: Residuals, wild: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of each kind of fault that spoils single readings."""
    series, layout, short = residuals.series, residuals.layout, _short_all_on(residuals)
    dark = (wild | short) & is_dark(series, series.values) & (layout.fills > 0)
    # A dark reading explains why its pair does not add up. In other pairs, either may be to blame.
    wild = wild & ~dark & (layout.to_rows(layout.sums(1 * dark)) == 0)
    errors = np.abs(residuals.values - residuals.foreseen)
    blame = layout.to_rows(layout.sums(errors * wild))
    wild |= residuals.good & (residuals.company == 0) & (blame > 0) & (blame < 4 * errors)
    named = {"clipping": short & ~dark, "dropout": dark, "outlier": wild}
    return {kind: np.flatnonzero(rows) for kind, rows in named.items()}


def _short_all_on(residuals: Residuals) -> np.ndarray:
    """A lone all-on pattern that reads too little. It can clip with no ties to show it."""
    series, fills, lit = (
        residuals.series,
        residuals.layout.fills,
        residuals.good & (residuals.classes == 1),
    )
    if lit.sum() != 1 or not series.level or not residuals.spread:
        return lit & False
    light = (residuals.values - series.zero) / series.level
    others = light[residuals.good & residuals.patterned] - 1
    expected = fills[lit] / np.median(fills[residuals.patterned])
    if series.dark is None:
        # An unknown offset lowers the ratio too, but cannot hide all-on among the others.
        expected = min(expected, 1 + np.abs(others).max())
    return lit & (light < (1 - _SHORTFALL) * expected - 2 * scatter(others))


def find_clipped(series: Series) -> np.ndarray:
    """The rows at the meter's limit, whether patterns or all-on readings show that there is one."""
    rows = np.flatnonzero(np.isfinite(series.values))
    heaps = series.pattern_rows, rows[series.shown[rows] == ALL_ON]
    return np.union1d(*(_clipped(series, judged, rows) for judged in heaps))
