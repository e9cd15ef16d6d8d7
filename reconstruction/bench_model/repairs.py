"""Repairs: the fitted terms of the model, as steps that undo them. They are stored with a run."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np


def _empty() -> np.ndarray:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Repair:
    """Shift, response, memory, background, gains, missing; each does nothing at its default."""

    kind: str
    """The fault that it mends."""
    shift: int = 0
    """Each row takes the value recorded this many rows later, within its own segment."""
    start: int = 0
    """The first row to shift."""
    missing: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """Rows to leave out."""
    gains: np.ndarray = field(default_factory=_empty)
    """The light above `offset` is divided by these, row by row. Later rows keep the last gain."""
    offset: float = 0.0
    stop: int | None = None
    """The first row that is not shifted any more; by default, the shift never ends."""
    background: np.ndarray = field(default_factory=_empty)
    """Subtracted, row by row. Later rows keep the last value."""
    memory: np.ndarray = field(default_factory=_empty)
    """Pairs (k, weight): each adds `weight` times a row's rise over the row k before it."""
    response: np.ndarray = field(default_factory=_empty)
    """A polynomial of the light above `offset`, lowest power first, that is added."""

    @property
    def move(self) -> Repair:
        """Only what moves values or leaves them out."""
        return Repair(self.kind, self.shift, self.start, self.missing, stop=self.stop)


def apply_repairs(
    values: np.ndarray, repairs: Iterable[Repair], segments: np.ndarray | None = None
) -> np.ndarray:
    """A repaired copy of `values`, which has one value for each row."""
    values = np.array(values, dtype=float)
    count = len(values)
    for repair in repairs:
        if repair.shift:
            rows = np.arange(count)[: repair.stop]
            values[rows] = shifted(rows, values, repair.shift, repair.start, segments)
        if len(repair.response):
            values += np.polyval(repair.response[::-1], values - repair.offset)
        if len(repair.memory):
            values += sharpening(values, repair.memory, segments)
        if len(repair.background):
            values -= extended(repair.background, count)
        if len(repair.gains):
            values = (values - repair.offset) / extended(repair.gains, count) + repair.offset
        values[repair.missing[repair.missing < count]] = np.nan
    return values


def extended(by_row: np.ndarray, count: int) -> np.ndarray:
    """Cut to `count` rows, or lengthened with its last value."""
    return np.pad(by_row[:count], (0, max(count - len(by_row), 0)), mode="edge")


def sharpening(values: np.ndarray, memory: np.ndarray, segments: np.ndarray | None) -> np.ndarray:
    """What undoing a `Repair.memory` adds. Across a gap or a pause, the values count as level."""
    steps = np.nan_to_num(np.diff(values, prepend=np.nan))
    if segments is not None:
        steps[1:] *= segments[1:] == segments[:-1]
    back, weights = memory.T
    reach = int(np.abs(back).max())
    offsets = np.arange(-reach, reach + 1)[:, None]
    kernel = ((offsets < back) * 1.0 - (offsets < 0)) @ weights
    return np.convolve(steps, kernel)[reach:-reach]


def shifted(
    rows: np.ndarray, values: np.ndarray, shift: int, start: int, segments: np.ndarray | None
) -> np.ndarray:
    """The values of `rows`; from `start` on, of `shift` rows later, or NaN if there is none."""
    source = rows + shift * (rows >= start)
    inside = (rows < start) | ((source >= start) & (source < len(values)))
    source[~inside] = 0
    if segments is not None:
        inside &= segments[source] == segments[rows]
    return np.where(inside, values[source], np.nan)
