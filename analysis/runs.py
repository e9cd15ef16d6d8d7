"""Runs as the public functions take them: loaded, or as the paths of their files."""

from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from pathlib import Path

import numpy as np

from ..storage import Run, load_run

RunLike = Run | str | Path
_NOT_SOLVED_FROM = {"label", "notes", "orientation", "pixel_size", "truth", "channels"}


def as_run(run: RunLike) -> Run:
    if not isinstance(run, Run | str | PathLike):
        raise ValueError(
            f"Give a run or the path of its file, not a {type(run).__name__}. Run.from_readings "
            "makes a run from patterns and readings."
        )
    return run if isinstance(run, Run) else load_run(run)


def as_list(runs: RunLike | Iterable[RunLike]) -> list[RunLike]:
    return list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]


def same_scan(one: Run | None, other: Run | None) -> bool:
    """Whether both are the same run, though one may hold more of its readings."""
    return bool(one and other and (one.path, one.started) == (other.path, other.started))


def same_readings(one: Run, other: Run) -> bool:
    """Whether one is a copy of the other that solves the same, though it may be turned."""
    names = {field.name for field in fields(Run)} - _NOT_SOLVED_FROM - {"raw"}
    is_same_table = len(one.raw) == len(other.raw) and continues(one.raw, other.raw)
    return is_same_table and all(getattr(one, name) is getattr(other, name) for name in names)


def continues(earlier: np.ndarray, later: np.ndarray) -> bool:
    """Whether two tables begin at one place in memory, as the snapshots of a scan do."""
    places = [(table.ctypes.data, table.strides, table.dtype) for table in (earlier, later)]
    return places[0] == places[1] and len(earlier) <= len(later)


def frame_text(run: Run) -> str:
    """For a caption: which frame of a video the readings are of, ending in a comma."""
    index = run.last_whole_frame if run.frame_index is None else run.frame_index
    return f"frame {index + 1}, " if run.frame_count > 1 else ""


def channel_text(run: Run) -> str:
    """For a caption: which channels a run of one is the sum of, ending in a comma."""
    name = run.channels[0].name
    return "total of the channels, " if name == "total" else f"{name}, " * bool(name)


def truth_name(run: Run) -> str:
    """Only a simulation or a projected mask has a truth; anything else is a second measurement."""
    return "Truth" if run.virtual or run.source in ("simulated", "emulated") else "Reference"
