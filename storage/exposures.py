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
    """One fixed picture among the patterns, which follows the light. Our scans show all-on."""
    DARK_REFERENCE = 4
    """One dark exposure among the patterns, which follows the background."""


def is_dark(kinds: np.ndarray) -> np.ndarray:
    """Which of these exposures had all mirrors off."""
    return (kinds == int(Kind.DARK)) | (kinds == int(Kind.DARK_REFERENCE))


class Flag(IntFlag):
    OVER_RANGE = 1
    FAILED = 2
    RETAKE = 4
    """Taken again because an earlier row was bad. The row itself is good."""
    DISCARDED = 8
    """The value is kept but cannot be trusted, as after a dropped frame."""
    PARTLY_OVER_RANGE = 16
    """Some channels were over range, and are missing. The others are good."""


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


def exposure_type(channels: int, single_precision: bool = False) -> np.dtype:
    """`EXPOSURE` or, for several channels, the same with an array in the column `value`."""
    if channels == 1:
        return EXPOSURE
    value = "value", "<f4" if single_precision else "<f8", (channels,)
    return np.dtype([value if column[0] == "value" else column for column in EXPOSURE.descr])


def type_for(values: np.ndarray) -> np.dtype:
    """The type of a table that holds these values, which are (rows,) or (rows, channels)."""
    return exposure_type(values.shape[1] if values.ndim > 1 else 1, values.dtype == np.float32)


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
    """One row per value or, of (rows, channels), per vector; the other columns are broadcast.

    Infinity is stored as over-range.
    """
    values = np.asarray(values)
    rows = np.zeros(len(values) if values.ndim else 1, type_for(values))
    rows["kind"] = kind
    rows["value"] = values.reshape(rows["value"].shape)
    rows["pattern"] = pattern
    rows["frame"] = frame
    rows["time"] = time
    rows["flags"] = flags
    rows["monitor"] = monitor
    over_range = np.isinf(rows["value"])
    if over_range.any():
        rows["value"][over_range] = np.nan
        some = over_range.reshape(len(rows), -1).any(axis=1)
        lost = np.isnan(rows["value"]).reshape(len(rows), -1).all(axis=1)
        rows["flags"][some & lost] |= int(Flag.OVER_RANGE)
        rows["flags"][some & ~lost] |= int(Flag.PARTLY_OVER_RANGE)
    return rows


def from_stored(table: np.ndarray) -> np.ndarray:
    """A file's table, column by column by name. One that it lacks is as `make_rows` leaves it."""
    if table.dtype == type_for(table["value"]):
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
