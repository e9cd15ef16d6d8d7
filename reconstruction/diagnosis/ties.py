"""Faults that show as equal readings: a stuck meter and a clipping one."""

import numpy as np

from .findings import Finding
from .model import ReadingModel
from .repairs import Repair
from .series import Series

_SHORTEST_STUCK = 5
_CHANCE = 1e-6


def _recorded(series: Series) -> np.ndarray:
    return (series.values if series.recorded is None else series.recorded)[series.rows]


def find_stuck(series: Series) -> Finding | None:
    """Stretches of one value that are too long for the meter's resolution to explain."""
    values, rows = _recorded(series), series.rows
    starts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    lengths = np.diff(starts, append=len(values))
    levels = values[starts]
    stuck = np.zeros(len(values), bool)
    for stretch in np.argsort(-lengths)[:200]:
        start, length = starts[stretch], lengths[stretch]
        if length < _SHORTEST_STUCK:
            break
        if series.level and series.light[rows[start]] < 0.12 * series.level and len(starts) > 1:
            continue  # a dropout
        if len(values) * _tie_chance(levels, lengths, stretch) ** (length - 1) < _CHANCE:
            stuck[start : start + length] = True
    if not stuck.any():
        return None
    first = stuck.argmax()
    return Finding(
        "stuck",
        f"{stuck.sum()} readings repeat the one before, the first stretch at {values[first]:.6g} "
        f"from pattern {series.shown[rows[first]] + 1}: the meter gave stale values. Check its "
        "cable, and read it no faster than it updates.",
        rows[stuck],
        None if stuck.all() else Repair("stuck", missing=rows[stuck]),
    )


def _tie_chance(levels: np.ndarray, lengths: np.ndarray, stretch: int) -> float:
    """How readily a reading equals the one before it, judged by the other stretches."""
    near = np.r_[max(0, stretch - 40) : stretch, stretch + 1 : min(len(levels), stretch + 41)]
    if not len(near):
        return 0.02
    same = np.mean(levels[near] == levels[stretch])
    # A value that keeps coming back is the object's own: a zero coefficient, a flat patch.
    if same > 0.1 or np.count_nonzero(levels == levels[stretch]) > max(3, 0.1 * len(levels)):
        return 1.0
    return float(min(1.0, 0.02 + 2 * max(same, np.mean(lengths[near] > 1))))


def is_pinned(series: Series, finding: Finding) -> bool:
    """Whether the stuck value is also the top one and occurs elsewhere, as clipping makes it."""
    values = series.polarity * _recorded(series)
    top = series.rows[values == values.max()]
    return bool(np.isin(finding.indices, top).all() and len(top) > len(finding.indices) + 2)


def find_clipping(series: Series) -> Finding | None:
    """Readings heaped against a ceiling or, for differenced readings, against either limit."""
    values = _recorded(series)
    clipped = _heap(series.polarity * values)
    opposite = _heap(-series.polarity * values)
    if not series.level:
        clipped |= opposite
    elif opposite.sum() > clipped.sum() / 3 and not _mostly_distinct(values[~clipped & ~opposite]):
        return None  # a small object is often wholly lit, and as often wholly dark
    if not clipped.any():
        return None
    rows = series.rows[clipped]
    return Finding(
        "clipping",
        f"{len(rows)} readings ({clipped.mean():.0%}) are heaped at the limit of "
        f"{np.median(values[clipped]):.4g}: the detector saturates. Choose a higher range or dim "
        "the light.",
        rows,
        Repair("clipping", missing=rows) if clipped.mean() < 0.5 else None,
    )


def _mostly_distinct(values: np.ndarray) -> bool:
    return len(values) > 10 and len(np.unique(values)) > 0.9 * len(values)


def _heap(values: np.ndarray) -> np.ndarray:
    """Which readings tie at the top, if far more do than at the levels just below."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 8:
        return np.zeros(len(values), bool)
    usual = counts[-6:-1].max()
    coarse = not _mostly_distinct(values[values < levels[-1]][:200])
    needed = usual + 3 * np.sqrt(usual) + 3 if coarse else 2 * usual + 1
    return (values == levels[-1]) & (counts[-1] >= needed)


def find_clipped_all_on(series: Series, model: ReadingModel) -> Finding | None:
    """The all-on pattern alone can clip, with no ties to show it: it should read twice the rest."""
    row = model.brightest_row
    if row is None or not series.level or not np.isfinite(series.light[row]):
        return None
    light, reading = series.light[model.rows], series.light[row]
    typical = float(np.median(light))
    expected = typical * model.flat_fills.max() / np.median(model.fills)
    spread = 1.5 * np.median(np.abs(light - typical))
    if series.dark is None:
        # An unknown offset also lowers the ratio, but cannot hide all-on among the others.
        clipped = reading - typical < 0.8 * np.abs(light - typical).max() - 3 * spread
    else:
        clipped = expected - reading > 0.08 * expected + 6 * spread * (len(light) ** -0.5 + 0.2)
    if not clipped or reading > 0.92 * expected:
        return None
    return Finding(
        "clipping",
        f"The all-on pattern reads {1 - reading / expected:.0%} less than the others predict: it "
        "saturates the detector, or the meter missed it. Choose a higher range or dim the light.",
        np.array([row]),
        Repair("clipping", missing=np.array([row])),
    )
