"""Records a run as it is measured, so that a kill at any moment leaves a file that opens."""

import dataclasses
import itertools
import os
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from . import journal
from .exposures import EXPOSURE
from .files import PathLike, check_free, explaining_write_errors
from .locks import writing
from .run import Run, Status
from .run_file import check_editable, load_held_run, save_run, write_held_run
from .run_format import JSON_FIELDS, TEXT_FIELDS

FLUSH_INTERVAL = 0.2  # seconds


class Recorder:
    """Made by `create` or `reopen`. A thread of its own writes, so a slow disk delays no scan."""

    def __init__(self, path: Path, run: Run, force: bool, held: ExitStack) -> None:
        self.path = path
        running = dataclasses.replace(run, status="running")
        self._run = write_held_run(running, path, force, with_journal=True)
        with explaining_write_errors(path):
            self._file = held.enter_context(path.open("r+b", buffering=0))
        self._journal_end = self._file.seek(0, os.SEEK_END)
        self._held = held.pop_all()

        self._table = run.raw
        self._count = self._written = len(run.raw)
        self._segment = int(run.raw["segment"].max(initial=-1)) + 1
        self._pending: list[bytes] = []
        self._failure: OSError | None = None
        self._state = threading.Lock()
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_flushing, name="recorder", daemon=True)
        self._writer.start()

    @classmethod
    def create(cls, path: PathLike, run: Run, force: bool = False) -> Self:
        """Start a file with the patterns, plan and any rows of `run`."""
        path = Path(path)
        check_free(path, force)
        with ExitStack() as held:
            held.enter_context(writing(path))
            return cls(path, run, force, held)

    @classmethod
    def reopen(cls, path: PathLike, **changes: Any) -> Self:
        """Go on with a run, in a new segment. Longer `planned_patterns` extend it."""
        path = Path(path)
        check_editable(path)
        with ExitStack() as held:
            held.enter_context(writing(path))
            stored = load_held_run(path)
            run = dataclasses.replace(stored, **changes)
            old, new = stored.planned_patterns, run.planned_patterns
            if new is not old and new[: len(old)].checksum != old.checksum:
                raise ValueError(
                    f"The new patterns do not begin with those of {path}; start a new scan."
                )
            return cls(path, run, True, held)

    def append(self, rows: np.ndarray) -> None:
        """Add rows from `make_rows`. Raises OSError, keeping them, while the disk is failing."""
        if self._closing.is_set():
            raise ValueError(f"{self.path} is closed; reopen it to add readings.")
        with self._state:
            start, end = self._count, self._count + len(rows)
            if end > len(self._table):
                # Snapshots keep the old table, whose filled part never changes.
                table = np.empty(max(2 * end, 4096), EXPOSURE)
                table[:start] = self._table[:start]
                self._table = table
            if end > start:
                self._table[start:end] = rows
                self._table["segment"][start:end] = self._segment
                self._count = end
        if self._failure:
            raise self._failure

    def new_segment(self) -> None:
        """Mark that the dark level or the gain may step here, as at a range change or a pause."""
        self._segment += 1

    def note_event(self, kind: str, message: str = "", **details: Any) -> None:
        """Keep a note of something that happened at this row. `details` are JSON values."""
        with self._state:
            event = {"row": self._count, "kind": kind, "message": message, **details}
            self._pending.append(journal.event_record(event))
            self._run = dataclasses.replace(self._run, events=(*self._run.events, event))

    def update(self, **changes: Any) -> None:
        """Change small fields, such as `instruments`, `plan` or `notes`."""
        if others := set(changes) - {*TEXT_FIELDS, *JSON_FIELDS}:
            raise ValueError(f"{min(others)} cannot change during a scan; pass it to close.")
        with self._state:
            self._pending.append(journal.changes_record(changes))
            self._run = dataclasses.replace(self._run, **changes)

    def snapshot(self) -> Run:
        """The run so far. Any thread may ask; nothing is copied."""
        with self._state:
            run, rows = self._run, self._table[: self._count]
        return dataclasses.replace(run, raw=rows)

    def close(self, status: Status = "complete", **changes: Any) -> Run:
        """Fold the journal into plain HDF5 and free the run. Safe to repeat.

        Raises OSError only if some readings could not be kept.
        """
        if self._closing.is_set():
            return self.snapshot()
        self._closing.set()
        self._writer.join()
        with self._held:
            self.update(status=status)
            self._run = dataclasses.replace(self._run, **changes)
            self._flush()
            in_place = self._is_in_place()
            # Windows cannot replace a file that is open.
            with suppress(OSError):
                self._file.close()
            try:
                self._write_whole(in_place)
            except OSError:
                if self._failure or not in_place:
                    raise
        return self.snapshot()

    def _write_whole(self, in_place: bool) -> None:
        if in_place or not self.path.exists():
            write_held_run(self.snapshot(), self.path, force=in_place)
            return
        names = (self.path.with_stem(f"{self.path.stem}_{n}") for n in itertools.count(2))
        self.path = next(name for name in names if not name.exists())
        self._run = save_run(self.snapshot(), self.path)

    def _is_in_place(self) -> bool:
        """False if someone moved, deleted or replaced the file during the scan."""
        try:
            return os.path.samestat(os.fstat(self._file.fileno()), self.path.stat())
        except OSError:
            return False

    def _keep_flushing(self) -> None:
        while not self._closing.wait(FLUSH_INTERVAL):
            self._flush()

    def _flush(self) -> None:
        with self._state:
            rows, notes = self._table[self._written : self._count], list(self._pending)
        if not len(rows) and not notes:
            return
        data = b"".join([journal.rows_record(rows), *notes])
        try:
            with explaining_write_errors(self.path):
                # After a failure this writes over the torn record.
                self._file.seek(self._journal_end)
                rest = memoryview(data)
                while rest:
                    rest = rest[self._file.write(rest) :]
                os.fsync(self._file.fileno())
        except OSError as error:
            self._failure = error
            return
        with self._state:
            self._journal_end += len(data)
            self._written += len(rows)
            del self._pending[: len(notes)]
            self._failure = None
