"""Gathers a run's exposures and events in memory, while other threads look at it."""

import dataclasses
import threading
from typing import Any

import numpy as np

from ..reconstruction import Orientation
from .run import Run


class MemoryRecorder:
    """Goes on from the rows of `run`, and writes nothing. A `Recorder` adds the file."""

    def __init__(self, run: Run) -> None:
        self._run = dataclasses.replace(run, status="running")
        self._table = run.raw
        self._count = len(run.raw)
        self._segment = int(run.raw["segment"].max(initial=-1)) + 1
        self._state = threading.Lock()

    def append(self, rows: np.ndarray) -> None:
        """Add rows from `make_rows`."""
        if len(rows) and rows.dtype["value"].shape != self._table.dtype["value"].shape:
            raise ValueError(
                f"These readings have other channels than {self._run.path or 'the run'}."
            )
        with self._state:
            start, end = self._count, self._count + len(rows)
            if end > len(self._table):
                self._grow(max(2 * end, 4096))
            if end > start:
                self._table[start:end] = rows
                self._table["segment"][start:end] = self._segment
                self._count = end

    def reserve(self, rows: int) -> None:
        """Make room for so many more rows, so that a large table is not copied in mid-scan."""
        with self._state:
            self._grow(self._count + rows)

    def new_segment(self) -> None:
        """Mark that the dark level or the gain may step here, as at a range change or a pause."""
        self._segment += 1

    def note_event(self, kind: str, message: str = "", **details: Any) -> None:
        """Keep a note of something that happened at this row. `details` are JSON values."""
        with self._state:
            event = {"row": self._count, "kind": kind, "message": message, **details}
            self._run = dataclasses.replace(self._run, events=(*self._run.events, event))

    def turn(self, orientation: Orientation) -> None:
        """Change how the run's pictures are turned. Any thread may ask."""
        self._change(orientation=orientation)

    def snapshot(self) -> Run:
        """The run so far. Any thread may ask; nothing is copied."""
        with self._state:
            run, rows = self._run, self._table[: self._count]
        return dataclasses.replace(run, raw=rows)

    def _grow(self, rows: int) -> None:
        # Snapshots keep the old table, whose filled part never changes.
        table = np.empty(rows, self._table.dtype)
        table[: self._count] = self._table[: self._count]
        self._table = table

    def _change(self, **fields: Any) -> None:
        with self._state:
            self._run = dataclasses.replace(self._run, **fields)
