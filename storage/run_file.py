"""Loading, saving and editing run files."""

import dataclasses
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..drivers.protocols import Channel
from .exposures import Kind
from .files import PathLike, atomic_write, check_free
from .left_notes import clearing_left_notes, leave_notes, left_notes
from .locks import has_writer, writing
from .run import Run, Source, Status
from .run_format import RunReader, encode_run, open_run

_READ_ATTEMPTS = 3
_EDITABLE = (
    "label",
    "notes",
    "object_id",
    "virtual",
    "repairs",
    "truth",
    "flat_field",
    "pixel_size",
    "given_noise",
    "orientation",
)


class RunSummary(NamedTuple):
    path: Path
    label: str
    notes: str
    object_id: str
    virtual: bool
    started: datetime
    source: Source
    status: Status
    plan: dict[str, Any]
    family: str
    image_shape: tuple[int, int]
    planned: int
    """Patterns in the set."""
    measured: int
    """Patterns that were reached."""
    frame_count: int
    checksum: str
    """Of the planned patterns."""
    has_truth: bool
    channels: tuple[Channel, ...]
    """Empty if the file names none."""


def load_run(path: PathLike) -> Run:
    """Read a run, also one that is being recorded or whose scan was killed. Writes nothing.

    Example:
        readings = load_run("scan.h5").readings
    """
    return _read_beside_writer(Path(path), _load)


def _read_beside_writer[T](path: Path, read: Callable[[Path, bool], T]) -> T:
    """A file that grows at the very moment when it is opened can look damaged, so look again."""
    for _ in range(_READ_ATTEMPTS - 1):
        if not has_writer(path):
            return read(path, False)
        with suppress(ValueError):
            return read(path, True)
    return read(path, has_writer(path))


def is_run(path: Path) -> bool:
    """Whether this is a run file that opens, and not some other HDF5 file."""
    with suppress(ValueError, OSError), open_run(path):
        return True
    return False


def load_held_run(path: Path) -> Run:
    """Read a run whose lock the caller holds, so that no scan can be recording it."""
    return _load(path, live=False)


def _load(path: Path, live: bool) -> Run:
    with open_run(path) as reader:
        fields = _record(path, reader, live) | reader.images()
        return Run(reader.patterns(), repairs=reader.repairs(), path=path, **fields)


def _record(path: Path, reader: RunReader, live: bool) -> dict[str, Any]:
    # These first: a scan removes them once they are in the file.
    notes = left_notes(path, reader.started)
    fields = reader.record() | notes
    if fields["status"] == "running" and not live:
        fields["status"] = "interrupted"
    return fields


def summarize_run(path: PathLike) -> RunSummary:
    """What a list of runs shows, without reading the patterns."""
    return _read_beside_writer(Path(path), _summarize)


def _summarize(path: Path, live: bool) -> RunSummary:
    with open_run(path) as reader:
        fields = _record(path, reader, live) | reader.contents()
        family, (count, rows, columns) = reader.pattern_outline()
    raw = fields["raw"]
    shown = raw["kind"] == int(Kind.PATTERN)
    return RunSummary(
        path=path,
        family=family,
        image_shape=(rows, columns),
        planned=count,
        measured=int(np.max(raw["pattern"][shown], initial=-1)) + 1,
        frame_count=int(np.max(raw["frame"][shown], initial=0)) + 1,
        **{name: fields[name] for name in RunSummary._fields if name in fields},
    )


def save_run(run: Run, path: PathLike, force: bool = False) -> Run:
    """Write a run in one atomic step. Returns it with its new `path`.

    Args:
        run: The run.
        path: Its file, whose name ends in .h5.
        force: Replace a file that is there.

    Example:
        save_run(import_run("scan.txt", patterns="zigzag"), "scan.h5")
    """
    path = Path(path)
    check_free(path, force)
    with writing(path), clearing_left_notes(path):
        return _write(run, path, force)


def _write(run: Run, path: Path, force: bool) -> Run:
    with atomic_write(path, force) as temporary:
        temporary.write_bytes(encode_run(run))
    return dataclasses.replace(run, path=path)


def update_run(path: PathLike, **changes: Any) -> Run:
    """Change what is not a measurement, such as the label, notes, repairs or truth.

    Example:
        update_run("scan.h5", label="wing", notes="Second lens")
    """
    if fixed := set(changes) - set(_EDITABLE):
        raise ValueError(f"A run's {min(fixed)} cannot change; only {', '.join(_EDITABLE)} can.")
    path = Path(path)
    check_editable(path)
    with writing(path), clearing_left_notes(path):
        return _write(dataclasses.replace(load_held_run(path), **changes), path, True)


def annotate_run(path: PathLike, label: str, notes: str) -> None:
    """Change the label and notes, also while a scan in any program is recording the run."""
    path = Path(path)
    if has_writer(path):
        leave_notes(path, summarize_run(path).started, label, notes)
        # A scan that has ended meanwhile did not take them in.
        if has_writer(path):
            return
    update_run(path, label=label, notes=notes)


def fold_journal(path: Path) -> None:
    """Bring the rows that an earlier release left after the HDF5 part into the table."""
    with open_run(path) as reader:
        has_journal = reader.has_journal
    if has_journal:
        update_run(path)


def check_editable(path: Path) -> None:
    """Refuse a missing run, and a write-protected one, which a rename would replace regardless."""
    with open_run(path):
        protected = not path.stat().st_mode & 0o222
    if protected:
        raise PermissionError(f"{path} is read-only; make it writable or work on a copy.")
