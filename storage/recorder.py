"""Records a run as it is measured, so that a kill at any moment leaves a file that opens."""

import dataclasses
import errno
import itertools
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from .files import PathLike, check_free, explaining_write_errors
from .home import home
from .left_notes import clearing_left_notes, left_notes
from .live_file import LiveFile
from .locks import has_writer, writing
from .memory_recorder import MemoryRecorder
from .run import Run, Status
from .run_file import check_editable, load_held_run

FLUSH_INTERVAL = 0.2  # seconds


class Recorder(MemoryRecorder):
    """Made by `create` or `reopen`. A thread of its own writes, so a slow disk delays no scan.

    If the file is lost or cannot be written, the whole run goes into a new one; see `moved`.
    """

    def __init__(self, path: Path, run: Run, force: bool, held: ExitStack) -> None:
        super().__init__(dataclasses.replace(run, path=path))
        self._files = [LiveFile(path, self._run, force)]
        """The last is the one in use."""
        self._held = held.pop_all()
        self.moved = ""
        """Why the run left its file and where it went, if it did."""

        self._failure: OSError | None = None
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

    @property
    def path(self) -> Path:
        """The file that is being written."""
        return self._files[-1].path

    @property
    def saved_rows(self) -> int | None:
        """How many rows someone who opens `path` now finds; None if the file is gone."""
        file = self._files[-1]
        return file.rows if file.is_in_place else None

    def append(self, rows: np.ndarray) -> None:
        """Add rows from `make_rows`. Raises OSError, keeping them, while no disk takes them."""
        if self._closing.is_set():
            raise ValueError(f"{self.path} is closed; reopen it to add readings.")
        super().append(rows)
        if self._failure:
            raise self._failure

    def close(self, status: Status = "complete") -> Run:
        """Store the last rows and the status, and free the run. Safe to repeat.

        Raises OSError if they could not be stored. A snapshot then has no `path`.
        """
        if self._closing.is_set():
            return self.snapshot()
        self._closing.set()
        self._writer.join()
        with self._held:
            self._change(status=status)
            self._flush()
            run = self.snapshot()
            for file in self._files[:-1]:
                # A file that was only moved, or whose disk is back, ends up whole as well.
                with suppress(OSError):
                    file.check_untouched()
                    if file.can_hold(run):
                        file.catch_up(run)
            for file in self._files:
                file.close()
        if self._failure:
            self._change(status="failed", path=None)
            raise self._failure
        return run

    def _keep_flushing(self) -> None:
        while not self._closing.wait(FLUSH_INTERVAL):
            self._flush()

    def _flush(self) -> None:
        location = self._files[-1].location
        try:
            with explaining_write_errors(self.path), clearing_left_notes(location):
                self._change(**left_notes(location, self._run.started))
                try:
                    self._save_in_place()
                except OSError as error:
                    self._move(error)
                    self._save_in_place()
            self._failure = None
        except OSError as error:
            self._failure = error

    def _save_in_place(self) -> None:
        file, run = self._files[-1], self.snapshot()
        file.check_untouched()
        if not file.is_in_place:
            raise OSError(errno.ENOENT, "it was moved or deleted, or its disk was removed")
        if file.can_hold(run):
            file.catch_up(run)
        else:
            # Its notes or events need more room. Windows cannot replace a file that is open.
            file.close()
            run = dataclasses.replace(run, path=file.location)
            self._files[-1] = LiveFile(file.location, run, force=True)

    def _move(self, cause: OSError) -> None:
        """Write the whole run to the first place that takes it, or raise `cause`."""
        for folder in self._other_folders():
            with suppress(OSError), ExitStack() as held:
                path = _free_name(folder / self.path.name)
                # The lock of a deleted file may still be there, and is then this scan's own.
                if not (path == self._files[-1].location and has_writer(path)):
                    held.enter_context(writing(path))
                lost = f"Cannot write {self.path} any more ({cause.strerror or cause})."
                self._files.append(LiveFile(path, self.snapshot()))
                self._held.enter_context(held.pop_all())
                self._change(path=path)
                self.moved = f"{lost} The whole run is now in {path}."
                self.note_event("moved", self.moved)
                return
        raise cause

    def _other_folders(self) -> list[Path]:
        file, runs = self._files[-1], home() / "runs"
        if file.is_in_place:
            # Only once, or a disk that keeps failing would fill with copies.
            return [] if self.moved else [runs]
        # A folder that has gone is not made again: it would hide under a disk that is put back.
        own = [file.location.parent] if file.is_folder_in_place else []
        return [*own, runs, Path(tempfile.gettempdir())]


def _free_name(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}_{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists())
