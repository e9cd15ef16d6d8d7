"""The runs in a folder, with an index on disk so that thousands of them list at once."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from ..common.errors import explain
from ..common.progress import Progress
from ..storage import Run, load_run, summarize_run
from ..storage.datasets.formats import is_dataset
from ..storage.home import home, is_writable
from ..storage.images import resize, to_bytes
from ..storage.run_folders import walk_runs
from .pictures import Recipe
from .solver import Solver

THUMBNAIL = 64
_INDEX = ".run-index-1.sqlite"
_QUICK_TV_PIXELS = 128 * 128


@dataclass(frozen=True)
class Entry:
    path: Path
    stamp: str
    """Changes when the file does."""
    label: str = ""
    notes: str = ""
    started: str = ""
    source: str = ""
    status: str = ""
    patterns: str = ""
    readings: int = 0
    problem: str = ""
    """Why the file cannot be read, if so."""

    @property
    def title(self) -> str:
        return self.label or re.sub(r"^\d{4}-\d\d-\d\d_(?=.)", "", self.path.stem)

    @property
    def outline(self) -> str:
        return "" if self.problem else f"{self.readings:,} {self.patterns}, {self.source}"

    @cached_property
    def _text(self) -> str:
        parts = self.path.parent.name, self.path.name, self.label, self.notes, self.started
        return " ".join([*parts, self.source, self.status, self.patterns]).casefold()

    def matches(self, search: str) -> bool:
        return all(word in self._text for word in search.casefold().split())


def list_runs(
    folder: Path, newest: int | None = None, progress: Progress | None = None, samples: bool = True
) -> list[Entry]:
    """The latest first. Only files that the index does not know are opened.

    Without `samples`, the runs of the campaigns below `folder` are left out.
    """
    stats, folder = {}, folder.absolute()
    for path, in_campaign in walk_runs(folder):
        if in_campaign and not samples and path.parent != folder:
            continue
        with suppress(OSError):
            stats[path] = path.stat()
    paths = sorted(stats, key=lambda path: stats[path].st_mtime_ns, reverse=True)
    entries: list[Entry] = []
    with _index() as index:
        for done, path in enumerate(paths):
            if len(entries) == newest:
                break
            if progress:
                progress(done, len(paths))
            stamp = f"{stats[path].st_mtime_ns}:{stats[path].st_size}"
            if entry := _indexed(index, path, stamp):
                entries.append(entry)
    return sorted(entries, key=lambda entry: (entry.started, entry.stamp), reverse=True)


def _indexed(index: sqlite3.Connection, path: Path, stamp: str) -> Entry | None:
    key = os.fsencode(path), stamp
    if known := index.execute("SELECT entry FROM runs WHERE path=? AND stamp=?", key).fetchone():
        fields = json.loads(known[0])
        return fields and Entry(path, stamp, **fields)
    entry = _read_entry(path, stamp)
    # A running scan may be killed, and a locked file freed, without the file changing.
    if not (entry and (entry.status == "running" or entry.problem)):
        fields = entry and {k: v for k, v in asdict(entry).items() if k not in ("path", "stamp")}
        index.execute("REPLACE INTO runs VALUES (?, ?, ?, NULL, NULL)", (*key, json.dumps(fields)))
    return entry


def _read_entry(path: Path, stamp: str) -> Entry | None:
    try:
        run = summarize_run(path)
    except (ValueError, OSError) as error:
        unreadable = Entry(path, stamp, status="unreadable", problem=explain(error))
        return None if is_dataset(path) else unreadable
    return Entry(
        path,
        stamp,
        label=run.label,
        notes=run.notes,
        started=f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}",
        source=f"{run.source}, virtual" if run.virtual else run.source,
        status=run.status,
        patterns=f"{run.family} {run.image_shape[0]}x{run.image_shape[1]}",
        readings=run.measured,
    )


class Previews:
    """Pictures of runs. It keeps the work prepared for the last one, so suits one thread."""

    def __init__(self) -> None:
        self._solver = Solver()

    def image(self, run: Run) -> np.ndarray:
        is_small = np.prod(run.planned_patterns.image_shape) <= _QUICK_TV_PIXELS
        return self._solver.solve(run.total, Recipe("tv" if is_small else "linear")).values

    def thumbnail(self, entry: Entry, solve: bool = True) -> np.ndarray | None:
        """uint8, at most THUMBNAIL pixels a side. Without `solve`, only one that is stored."""
        key = os.fsencode(entry.path), entry.stamp
        with _index() as index:
            query = "SELECT pixels, rows FROM runs WHERE path=? AND stamp=? AND rows"
            if known := index.execute(query, key).fetchone():
                return np.frombuffer(known[0], np.uint8).reshape(known[1], -1)
        if not solve:
            return None
        image = self.image(load_run(entry.path))
        scale = min(1, THUMBNAIL / max(image.shape))
        rows, columns = (max(1, round(side * scale)) for side in image.shape)
        pixels = to_bytes(resize(image, (rows, columns)))
        with _index() as index:
            query = "UPDATE runs SET pixels=?, rows=? WHERE path=? AND stamp=?"
            index.execute(query, (pixels.tobytes(), rows, *key))
        return pixels


@cache
def _or_memory(path: Path) -> Path | str:
    return path if is_writable(path.parent) else ":memory:"


@contextmanager
def _index() -> Iterator[sqlite3.Connection]:
    """The index is only a cache: it is not synced to disk, and is deleted if it is damaged."""
    path = home() / _INDEX
    try:
        with closing(sqlite3.connect(_or_memory(path), timeout=30, isolation_level=None)) as index:
            index.execute("PRAGMA synchronous=OFF")
            index.execute(
                "CREATE TABLE IF NOT EXISTS runs (path PRIMARY KEY, stamp, entry, pixels, rows)"
            )
            yield index
    except sqlite3.OperationalError as error:
        raise OSError(f"Cannot use {path} ({error}); check the disk and refresh.") from error
    except sqlite3.DatabaseError as error:
        path.unlink(missing_ok=True)
        raise OSError(f"The index of runs was damaged ({error}); refresh to rebuild it.") from error
