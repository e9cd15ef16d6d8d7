"""Loading, saving and editing run files."""

import dataclasses
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .exposures import Kind
from .files import PathLike, atomic_write, check_free
from .locks import has_writer, writing
from .run import Run, Source, Status
from .run_format import RunReader, encode_run, open_run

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


def load_run(path: PathLike) -> Run:
    """Read a run, also one that is being recorded or whose scan was killed. Writes nothing."""
    path = Path(path)
    return _load(path, live=has_writer(path))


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
        fields = _record(reader, live) | reader.images()
        return Run(reader.patterns(), repairs=reader.repairs(), path=path, **fields)


def _record(reader: RunReader, live: bool) -> dict[str, Any]:
    fields = reader.record()
    if fields["status"] == "running" and not live:
        fields["status"] = "interrupted"
    return fields


def summarize_run(path: PathLike) -> RunSummary:
    """What a list of runs shows, without reading the patterns."""
    path = Path(path)
    live = has_writer(path)
    with open_run(path) as reader:
        fields = _record(reader, live) | reader.contents()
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
    """Write a run in one atomic step. Returns it with its new `path`."""
    path = Path(path)
    check_free(path, force)
    with writing(path):
        return write_held_run(run, path, force)


def write_held_run(run: Run, path: Path, force: bool, with_journal: bool = False) -> Run:
    """Write a run whose lock the caller holds."""
    with atomic_write(path, force) as temporary:
        temporary.write_bytes(encode_run(run, with_journal))
    return dataclasses.replace(run, path=path)


def update_run(path: PathLike, **changes: Any) -> Run:
    """Change what is not a measurement, such as the label, notes, repairs or truth."""
    if fixed := set(changes) - set(_EDITABLE):
        raise ValueError(f"A run's {min(fixed)} cannot change; only {', '.join(_EDITABLE)} can.")
    path = Path(path)
    check_editable(path)
    with writing(path):
        return write_held_run(dataclasses.replace(load_held_run(path), **changes), path, True)


def check_editable(path: Path) -> None:
    """Refuse a missing run, and a write-protected one, which a rename would replace regardless."""
    with open_run(path):
        protected = not path.stat().st_mode & 0o222
    if protected:
        raise PermissionError(f"{path} is read-only; make it writable or work on a copy.")
