"""From the table of exposures to the model of the bench, and back to corrected values."""

from typing import NamedTuple

import numpy as np

from ..reconstruction import PatternSet
from ..reconstruction.bench_model.fit import fit_references
from ..reconstruction.bench_model.repairs import Repair, apply_repairs, extended
from ..reconstruction.bench_model.series import ALL_ON, DARK, UNJUDGED, Series, scatter
from .channel_corrections import RowCorrection
from .exposures import Kind, is_dark, usable_values

# With the source as good as off, dividing by the monitor would give noise.
_DIMMEST_MONITOR = 0.05

ReferenceFit = tuple[tuple[Repair, ...], float | None]
"""The repairs that a scan's references call for, and the noise of one exposure."""


class Corrected(NamedTuple):
    values: np.ndarray
    """One for each row of the table."""
    dark: float | None
    noise: float | None
    """The standard deviation of one exposure."""
    repairs: tuple[Repair, ...]
    """What the run's own references called for, after its stored repairs."""


def as_series(table: np.ndarray, patterns: PatternSet, repairs: tuple[Repair, ...]) -> Series:
    """The exposures, divided by the monitor and with these repairs made."""
    kinds, segments, values = table["kind"].copy(), table["segment"].copy(), usable_values(table)
    shown = np.where(kinds == int(Kind.PATTERN), table["pattern"], ALL_ON)
    shown[is_dark(kinds)] = DARK
    dark, moving = None, bool(table["frame"].any())
    if len(darks := np.flatnonzero(shown == DARK)) == 1 and np.isfinite(values[darks[0]]):
        # A lone dark level was given on import, and not taken in step with the readings.
        dark, shown[darks] = float(values[darks[0]]), UNJUDGED
    if moving:
        shown[(shown == ALL_ON) & (np.cumsum(shown >= 0) > 0)] = UNJUDGED
    series = Series(patterns, shown, values, segments, table["time"], values, dark, moving=moving)
    if (gains := _monitor_gains(table)) is not None:
        series = series.with_values((values - series.zero) / gains + series.zero)
    return series.repaired(repairs)


def _monitor_gains(table: np.ndarray) -> np.ndarray | None:
    """The source's power over its mean at each row, if a monitor watched it."""
    monitor = table["monitor"]
    rows = np.flatnonzero(np.isfinite(monitor))
    rows = rows[~is_dark(table["kind"][rows])]
    if not len(rows) or not (level := monitor[rows].mean()):
        return None
    gains = monitor[rows] / level
    gains[gains < _DIMMEST_MONITOR] = np.nan
    return np.interp(np.arange(len(table)), rows, gains)


def correct(series: Series, fit: ReferenceFit | None = None) -> Corrected:
    """Undoes what the scan's own references prove. A run without any is left as it is."""
    repairs, noise = fit or fit_references(series)
    series = series.repaired(repairs)
    if not len(darks := series.of_kind(DARK)):
        return Corrected(series.values, series.dark, noise, repairs)
    errors = np.abs(darks - series.zero)
    return Corrected(
        series.values, float(darks[errors <= 5 * scatter(errors)].mean()), noise, repairs
    )


def row_correction(table: np.ndarray, repairs: tuple[Repair, ...]) -> RowCorrection:
    """The repairs of this table of one channel, bar its response, as they serve other channels."""
    count, segments, monitor = len(table), table["segment"], _monitor_gains(table)
    moves = [repair.move for repair in repairs]
    # A dark level that was given on import has a segment of its own, which no shift may empty.
    scanned = np.isin(segments, segments[table["kind"] == int(Kind.PATTERN)])
    source = np.where(scanned, apply_repairs(np.arange(count), moves, segments), np.arange(count))
    source = np.nan_to_num(source, nan=-1).astype(int)
    gain, background = np.ones(count) if monitor is None else monitor[source], np.zeros(count)
    for repair in repairs:
        if len(repair.background):
            background += scanned * gain * extended(repair.background, count)
        if len(repair.gains):
            gain *= extended(repair.gains, count)
    memory = tuple((int(k), float(weight)) for repair in repairs for k, weight in repair.memory)
    if not background.any():
        return RowCorrection(source, gain, None, memory)
    total = table["value"][source] - background
    return RowCorrection(source, gain, background, memory, total)
