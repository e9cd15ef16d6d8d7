"""The time-ordered table of exposures. Its columns and codes are part of the file format."""

from enum import IntEnum, IntFlag

import numpy as np
from numpy.typing import ArrayLike


class Kind(IntEnum):
    """What the projector showed."""

    PATTERN = 0
    DARK = 1
    ALL_ON = 2
    REFERENCE = 3
    """One fixed picture, the same all through a run, that follows the light."""


class Flag(IntFlag):
    OVER_RANGE = 1
    FAILED = 2
    RETAKE = 4
    """Taken again because an earlier row was bad. The row itself is good."""
    DISCARDED = 8
    """The value is kept but cannot be trusted, as after a dropped frame."""


UNUSABLE = Flag.OVER_RANGE | Flag.FAILED | Flag.DISCARDED

EXPOSURE = np.dtype(
    [
        ("time", "<f8"),  # seconds since the run started; NaN if unknown
        ("value", "<f8"),  # the bucket detector; NaN if missing
        ("monitor", "<f8"),  # a detector that watches the source; NaN if there is none
        ("pattern", "<i4"),  # index into the pattern set; -1 for the other kinds
        ("frame", "<i4"),  # video frame, from 0
        ("segment", "<i4"),  # goes up at a resume, pause or range change: levels may step there
        ("flags", "<u2"),
        ("kind", "<u2"),
    ]
)


def make_rows(
    kind: ArrayLike,
    values: ArrayLike,
    *,
    pattern: ArrayLike = -1,
    frame: ArrayLike = 0,
    time: ArrayLike = np.nan,
    flags: ArrayLike = 0,
    monitor: ArrayLike = np.nan,
) -> np.ndarray:
    """One row per value; the other columns are broadcast. Infinity is stored as over-range."""
    rows = np.zeros(np.size(values), EXPOSURE)
    rows["kind"] = kind
    rows["value"] = values
    rows["pattern"] = pattern
    rows["frame"] = frame
    rows["time"] = time
    rows["flags"] = flags
    rows["monitor"] = monitor
    over_range = np.isinf(rows["value"])
    if over_range.any():
        rows["value"][over_range] = np.nan
        rows["flags"][over_range] |= int(Flag.OVER_RANGE)
    return rows


def from_stored(table: np.ndarray) -> np.ndarray:
    """A file's table, column by column by name. One that it lacks is as `make_rows` leaves it."""
    if table.dtype == EXPOSURE:
        return table
    rows = make_rows(table["kind"], table["value"], pattern=table["pattern"])
    for name in set(table.dtype.names or ()) & set(EXPOSURE.names or ()):
        rows[name] = table[name]
    return rows


def usable_values(rows: np.ndarray) -> np.ndarray:
    """A copy of the values, with NaN wherever a flag rules one out."""
    values = rows["value"].copy()
    values[(rows["flags"] & int(UNUSABLE)) != 0] = np.nan
    return values
