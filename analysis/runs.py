"""The public functions take a run, or the path of its file."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ..storage import Run, load_run

RunLike = Run | str | Path


def as_run(run: RunLike) -> Run:
    return run if isinstance(run, Run) else load_run(run)


def as_list(runs: RunLike | Iterable[RunLike]) -> list[RunLike]:
    return [runs] if isinstance(runs, Run | str | PathLike) else list(runs)
