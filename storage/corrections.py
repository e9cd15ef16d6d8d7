"""From the raw table to corrected values: repairs, dark steps, the monitor, then the light."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..reconstruction.diagnosis.repairs import Repair, apply_repairs
from ..reconstruction.diagnosis.trend import Trend, fit_trend, scatter
from .channel_corrections import RowCorrection
from .exposures import Kind, usable_values

_FEWEST_REFERENCES = 3
_FEWEST_FOR_NOISE = 10
_FEWEST_FOR_A_LEVEL = 6
_RECENT = 64
"""Readings in which the light cannot have drifted far."""


class Corrected(NamedTuple):
    """Values row by row, like the raw table."""

    values: np.ndarray
    dark: float | None
    noise: float | None
    """The standard deviation of one exposure."""
    drift: np.ndarray | None
    """The light over its mean, where references showed a drift; it has been divided out."""
    references_used: bool
    steps: np.ndarray | None
    """Without references, the light of each row's segment, if it stepped; also divided out."""


@dataclass(frozen=True)
class Corrections:
    """Which corrections suit a run."""

    repairs: tuple[Repair, ...]
    pairs: bool
    moving: bool
    """In a video, references follow the scene as well as the light, so they are not used."""

    def apply(self, raw: np.ndarray) -> Corrected:
        kinds, segments = raw["kind"].copy(), raw["segment"]
        values = usable_values(raw)
        if self.repairs:
            # A segment without patterns, such as a dark level given on import, needs no repair.
            scanned = np.isin(segments, segments[kinds == int(Kind.PATTERN)])
            values = np.where(scanned, apply_repairs(values, self.repairs, segments), values)
        dark = _level_darks(values, kinds, segments)
        _divide_by_monitor(values, raw["monitor"], kinds, dark or 0.0)

        pair_rows, pair_means = _pair_means(values, raw) if self.pairs else (np.empty(0, int),) * 2
        references = _good_rows(values, kinds, Kind.REFERENCE)
        use_references = len(references) >= _FEWEST_REFERENCES and not self.moving
        noise = drift = steps = None
        if use_references:
            if len(pair_rows) > len(references):
                trend = fit_trend(pair_rows, pair_means, segments)
            else:
                references = _with_all_on(references, values, kinds, dark or 0.0)
                trend = fit_trend(references, values[references], segments)
                if len(references) >= _FEWEST_FOR_NOISE:
                    noise = _noise_of_patterns(values, kinds, references, trend.noise)
            drift = _remove_drift(values, trend, kinds, dark or 0.0)
        elif not self.moving:
            # A repair of drift holds the steps within its rows.
            mended = max((len(r.gains) for r in self.repairs if r.kind == "drift"), default=0)
            steps = _level_light(values, kinds, segments, dark or 0.0, mended)
        if len(pair_rows) >= _FEWEST_FOR_NOISE:
            # Halving a sum and differencing neighbours cancel in the variance.
            noise = scatter(np.diff(pair_means[-20_000:]))
        return Corrected(values, dark, noise or None, drift, use_references, steps)


def row_correction(
    raw: np.ndarray, repairs: tuple[Repair, ...], corrected: Corrected
) -> RowCorrection:
    """What was done to this table of one channel, in a form that serves any other."""
    kinds, segments = raw["kind"], raw["segment"]
    scanned = np.isin(segments, segments[kinds == int(Kind.PATTERN)])
    rows, ones = np.arange(len(raw)), np.ones(len(raw))
    source = apply_repairs(rows, [replace(r, gains=np.empty(0)) for r in repairs], segments)
    factor = apply_repairs(ones, [replace(r, offset=0.0) for r in repairs], segments)
    source, factor = np.where(scanned, source, rows), np.where(scanned, factor, ones)
    _divide_by_monitor(factor, raw["monitor"], kinds, 0.0)
    for gains in corrected.drift, corrected.steps:
        factor /= 1 if gains is None else gains
    return RowCorrection(np.nan_to_num(source, nan=-1).astype(int), 1 / factor)


def _good_rows(values: np.ndarray, kinds: np.ndarray, kind: Kind) -> np.ndarray:
    rows = np.flatnonzero(kinds == int(kind))
    return rows[np.isfinite(values[rows])]


def _with_all_on(
    references: np.ndarray, values: np.ndarray, kinds: np.ndarray, dark: float
) -> np.ndarray:
    """The references and, if they show the same picture, the all-on blocks at the ends."""
    rows = _good_rows(values, kinds, Kind.ALL_ON)
    # On a lagging bench, the first rows of a block hold the picture before.
    rows = rows[(rows >= 3) & (kinds[np.maximum(rows - 3, 0)] == int(Kind.ALL_ON))]
    if not len(rows):
        return references
    nearest = references[np.searchsorted(references, rows).clip(max=len(references) - 1)]
    light = np.abs(values[rows] - dark)
    alike = np.abs(values[nearest] - values[rows]) < 0.2 * light
    return np.union1d(references, rows) if alike.mean() > 0.6 else references


def _noise_of_patterns(
    values: np.ndarray, kinds: np.ndarray, references: np.ndarray, reference_noise: float
) -> float:
    """Shot noise grows with the light, so the variance lies between dark's and the references'."""
    darks = values[_good_rows(values, kinds, Kind.DARK)]
    shown = values[_good_rows(values, kinds, Kind.PATTERN)]
    if len(darks) < 6 or not len(shown):
        return reference_noise
    dark = np.median(darks)
    share = np.clip((shown.mean() - dark) / ((np.median(values[references]) - dark) or 1), 0, 1)
    dark_noise = min(scatter(darks - dark), reference_noise)
    return float(np.sqrt(dark_noise**2 + share * (reference_noise**2 - dark_noise**2)))


def _level_darks(values: np.ndarray, kinds: np.ndarray, segments: np.ndarray) -> float | None:
    """The dark level. A segment whose own is clearly different is moved onto it, in place."""
    rows = _good_rows(values, kinds, Kind.DARK)
    if not len(rows):
        return None
    groups = {s: values[rows[segments[rows] == s]] for s in np.unique(segments[rows])}
    levels = {segment: _typical(darks) for segment, darks in groups.items()}
    spread = scatter(np.concatenate([groups[s] - level for s, level in levels.items()]))
    dark = _typical(values[rows])
    for segment, darks in groups.items():
        if len(darks) > 1 and abs(levels[segment] - dark) > 4 * spread / np.sqrt(len(darks)):
            values[segments == segment] += dark - levels[segment]
    return dark


def _level_light(
    values: np.ndarray, kinds: np.ndarray, segments: np.ndarray, dark: float, first_row: int
) -> np.ndarray | None:
    """Take out, in place, each clear step between the all-on readings around a segment's start."""
    rows, patterns = (_good_rows(values, kinds, kind) for kind in (Kind.ALL_ON, Kind.PATTERN))
    blocks = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1)
    blocks = [block for block in blocks if len(block) >= _FEWEST_FOR_A_LEVEL]
    gains = np.ones(len(values))
    for before, after in pairwise(blocks):
        start = np.searchsorted(segments, segments[after[0]])
        if start <= before[0] or start < first_row:
            continue
        # On a lagging bench, the first rows of a block hold the picture before.
        old, new = (values[block[len(block) // 3 + 1 :]] - dark for block in (before, after))
        if not _differ(old, new, 4) or new.mean() * old.mean() <= 0:
            continue
        step = new.mean() / old.mean()
        _, since, later = np.split(patterns, np.searchsorted(patterns, [before[-1], start]))
        sides = values[since[-_RECENT:]] - dark, values[later[:_RECENT]] - dark
        # A pause takes no closing all-on readings, so an earlier drift looks like a step too.
        if len(since) <= _RECENT or _shows_step(*sides, step):
            gains[start:] *= step
    if not (len(patterns) and np.ptp(gains[patterns])):
        return None
    gains /= gains[patterns].mean()
    values[:] = (values - dark) / gains + dark
    return gains


def _shows_step(old: np.ndarray, new: np.ndarray, step: float) -> bool:
    """Whether the patterns' own readings clearly change, and by more like `step` than nothing."""
    if len(new) < _FEWEST_FOR_A_LEVEL:
        return False
    nearer_the_step = abs(new.mean() - step * old.mean()) < abs(new.mean() - old.mean())
    return nearer_the_step and _differ(old, new, 3)


def _differ(old: np.ndarray, new: np.ndarray, standard_errors: float) -> bool:
    error = np.sqrt(old.var(ddof=1) / len(old) + new.var(ddof=1) / len(new))
    return bool(abs(new.mean() - old.mean()) > standard_errors * error)


def _typical(darks: np.ndarray) -> float:
    """The mean, without readings that a lagging bench lit with the picture before."""
    deviation = np.abs(darks - np.median(darks))
    return float(darks[deviation <= 8 * np.median(deviation)].mean())


def _divide_by_monitor(
    values: np.ndarray, monitor: np.ndarray, kinds: np.ndarray, dark: float
) -> None:
    watched = np.isfinite(monitor)
    if not watched.any():
        return
    rows = np.flatnonzero(watched & (kinds != int(Kind.DARK)))
    if not len(rows) or not (level := monitor[rows].mean()):
        return
    gains = monitor[rows] / level
    # With the source as good as off, the quotient would be noise.
    gains[gains < 0.05] = np.nan
    gains = np.interp(np.arange(len(values)), rows, gains)
    values[:] = (values - dark) / gains + dark


def _pair_means(values: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first rows and mean values of patterns that are directly followed by their complement."""
    pattern = raw["pattern"].copy()
    rows = np.flatnonzero((pattern[:-1] & 1 == 0) & (np.diff(pattern) == 1))
    means = (values[rows] + values[rows + 1]) / 2
    good = np.isfinite(means)
    return rows[good], means[good]


def _remove_drift(
    values: np.ndarray, trend: Trend, kinds: np.ndarray, dark: float
) -> np.ndarray | None:
    """Bring every row to the scan's mean light level, in place. Returns the gains divided out."""
    shown = kinds == int(Kind.PATTERN)
    if trend.steady or not shown.any():
        return None
    light = trend.curve - dark
    level = light[shown].mean()
    if abs(level) <= 3 * trend.noise or (light / level).min() < 0.05:
        return None
    gains = light / level
    values[:] = (values - dark) / gains + dark
    return gains
