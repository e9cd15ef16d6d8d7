"""A run's bucket signal, cut down to what a plot can show."""

from typing import NamedTuple

import numpy as np

from ....storage import Run

POINTS = 2000


class Signal(NamedTuple):
    values: np.ndarray
    unit: str
    outline: tuple[np.ndarray, np.ndarray]
    missing: np.ndarray
    """Indices of readings that failed or were over range."""
    readings: int
    frames: int

    @classmethod
    def of(cls, run: Run, raw: bool) -> Signal:
        """`raw` gives every exposure as it was recorded, in place of the corrected readings."""
        values = run.raw["value"] if raw else run.readings
        missing = np.flatnonzero(np.isnan(values))
        # A frame that was cut short must not pull the slider of readings down for the others.
        readings = len(run.planned_patterns if run.frame_count > 1 else run.readings)
        return cls(values, run.unit, envelope(values), missing, readings, run.last_whole_frame + 1)


def envelope(values: np.ndarray, first: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """At most POINTS points, (numbers from 1, values), that keep every peak and dip."""
    if len(values) <= POINTS:
        return first + 1 + np.arange(len(values)), values
    starts = np.linspace(0, len(values), POINTS // 2, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return first + 1 + starts.repeat(2), extremes.ravel()
