"""The file of a run that is being recorded. At every moment it is a whole, plain HDF5 file."""

import errno
import io
import os
from contextlib import suppress
from pathlib import Path

from .files import atomic_write, explaining_write_errors
from .live_layout import EMPTY, lay_out
from .run import Run
from .sharing import lengthen, open_for_recording, write_at

_LEAST_ROOM, _MOST_ROOM = 2**20, 2**27
"""Bytes kept free after the rows: 26,000 rows at least. Between the two, as much as is used."""


class LiveFile:
    """Writes `run` to `path` in one atomic step and keeps it open. The caller holds its lock."""

    def __init__(self, path: Path, run: Run, force: bool = False) -> None:
        self.path = path
        self._layout, image = lay_out(run)
        self._contents, self._head, self._overwritten = EMPTY, b"", False
        with atomic_write(path, force) as temporary, io.FileIO(temporary, "w+") as self._file:
            write_at(self._file, 0, image)
            self._advance(run, sync=False)
        self.location = path.absolute()
        """Still right if a script changes its working folder in the middle of the scan."""
        with explaining_write_errors(path):
            self._identity, self._folder_identity = path.stat(), path.parent.stat()
            self._file = open_for_recording(path)

    @property
    def is_in_place(self) -> bool:
        """False if the file was moved, deleted, replaced or overwritten, or its disk is gone."""
        return not self._overwritten and _is_at(self.location, self._identity)

    @property
    def is_folder_in_place(self) -> bool:
        """False also for the empty mount point that a removed disk leaves behind."""
        return _is_at(self.location.parent, self._folder_identity)

    @property
    def rows(self) -> int:
        """How many rows have reached the disk."""
        return self._contents.rows

    def can_hold(self, run: Run) -> bool:
        return not self._file.closed and self._layout.holds(run)

    def check_untouched(self) -> None:
        """Raise OSError if another program has written to the file. No lock stops `cp`."""
        if not (self._overwritten or self._file.closed):
            is_cut = self._file.seek(0, os.SEEK_END) < self._contents.size
            self._file.seek(0)
            self._overwritten = is_cut or self._file.read(len(self._head)) != self._head
        if self._overwritten:
            raise OSError(errno.EIO, "another program wrote to it")

    def catch_up(self, run: Run) -> None:
        """Store what is new in `run`. After an error the file is valid, and this can be retried."""
        self._advance(run, sync=True)

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()

    def _advance(self, run: Run, sync: bool) -> None:
        old, end = self._contents, self._layout.end(len(run.raw))
        step = self._layout.step(old, run, self._make_room(end) if run.status == "running" else end)
        for writes in (step.hidden, step.head, step.texts):
            for write in writes:
                write_at(self._file, *write)
                if write.offset == 0:
                    self._head = write.data
            if writes and sync:
                os.fsync(self._file.fileno())
        self._contents = step.contents
        if step.contents.size < old.size:
            # The head already says where the file ends, so room that stays does no harm.
            with suppress(OSError):
                self._file.truncate(step.contents.size)

    def _make_room(self, end: int) -> int:
        """The file's size, well past `end`: a reader sees no further than the size it opened."""
        room, size = min(max(end, _LEAST_ROOM), _MOST_ROOM), self._contents.size
        if size < end + room // 2:
            # A disk that is too full for the room may still take the rows.
            with suppress(OSError):
                lengthen(self._file, end + room)
                size = end + room
        return max(size, end)


def _is_at(path: Path, identity: os.stat_result) -> bool:
    try:
        return os.path.samestat(identity, path.stat())
    except OSError:
        return False
