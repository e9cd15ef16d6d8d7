"""A label and notes that are left beside a run while a scan is writing it.

The scan takes them in at its next write. Until someone has, readers show them in the run's place.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from .files import atomic_write


def leave_notes(path: Path, started: datetime, label: str, notes: str) -> None:
    """`started` tells this run from a later one of the same name."""
    with atomic_write(_notes_path(path), force=True) as temporary:
        temporary.write_text(json.dumps([started.isoformat(), label, notes]), "ascii")


def left_notes(path: Path, started: datetime) -> dict[str, str]:
    """The `label` and `notes` that wait for this run, or nothing."""
    with suppress(ValueError, TypeError):
        meant_for, label, notes = json.loads(_read(path))
        if meant_for == started.isoformat():
            return {"label": str(label), "notes": str(notes)}
    return {}


@contextmanager
def clearing_left_notes(path: Path) -> Iterator[None]:
    """Around a block that stores or replaces them. Notes that arrive meanwhile stay."""
    before = _read(path)
    yield
    if before and _read(path) == before:
        with suppress(OSError):
            _notes_path(path).unlink()


def _read(path: Path) -> bytes:
    try:
        return _notes_path(path).read_bytes()
    except OSError:
        return b""


def _notes_path(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}-notes.json")
