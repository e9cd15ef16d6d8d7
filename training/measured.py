"""Scans of known objects, from an exported dataset or a folder of runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..common.progress import Progress
from ..reconstruction.patterns import PatternSet
from ..reconstruction.patterns.turned import as_projected
from ..storage.datasets import open_dataset
from ..storage.datasets.formats import is_dataset
from ..storage.files import RUN_SUFFIXES
from ..storage.image_folder import list_files
from ..storage.run_file import load_run
from .objects import held_out
from .plan import TrainingPlan

_NO_TRUTH = "collect scans of known objects with `ghostbench collect`"
_EXPORT_IT = "make one dataset of it with `ghostbench export`, and set data to dataset"


@dataclass(frozen=True)
class Measured:
    """Readings are complete, less their dark level, and in the unit of the truth."""

    patterns: PatternSet
    readings: np.ndarray
    dark_known: np.ndarray
    truth: np.ndarray
    validating: np.ndarray

    @property
    def summary(self) -> str:
        return f"{np.sum(~self.validating):,} scans of known objects"


def load_measured(plan: TrainingPlan, progress: Progress) -> Measured:
    source = Path(plan.source or "")
    patterns, readings, dark, truth, objects, validating = (
        _from_dataset(source) if plan.data == "dataset" else _from_runs(source, progress)
    )
    if validating.all() or not validating.any():
        # All scans of one object stay on one side.
        names, of_sample = np.unique(objects, return_inverse=True)
        validating = held_out(len(names), 512)[of_sample]
    ideal = patterns.forward(truth)
    readings = np.array(
        [_in_truth_units(*scan) for scan in zip(readings, dark, ideal, strict=True)]
    )
    return Measured(patterns, readings, np.isfinite(dark), truth.astype(np.float32), validating)


def _in_truth_units(readings: np.ndarray, dark: float, ideal: np.ndarray) -> np.ndarray:
    """Divide out the bench's gain. A missing reading takes the value that the truth implies."""
    seen, known = np.isfinite(readings), np.isfinite(dark)
    design = ideal[:, None] if known else np.c_[ideal, np.ones_like(ideal)]
    lit = readings.astype(float) - (dark if known else 0)
    gain, *offset = np.linalg.lstsq(design[seen], lit[seen])[0]
    return np.where(seen, (lit - sum(offset)) / (gain or 1), ideal).astype(np.float32)


def _from_dataset(path: Path) -> tuple[PatternSet, *tuple[np.ndarray, ...]]:
    if path.is_dir() and not is_dataset(path):
        raise ValueError(f"{path} is a folder, not a dataset; {_EXPORT_IT}.")
    with open_dataset(path) as dataset:
        split = dataset.read("split")
        usable = (split != "test") & ("truth" in dataset.columns and dataset.read("has_truth"))
        if not usable.any():
            raise ValueError(f"{path} has no training samples with a truth; {_NO_TRUTH}.")
        names = "readings", "dark", "truth", "object"
        readings, dark, truth, objects = (dataset.read(name)[usable] for name in names)
        if readings.ndim == 3:
            # The networks are grey, so they learn from the total of the channels.
            readings, dark, truth = readings.sum(axis=2), dark.sum(axis=1), truth.mean(axis=1)
        # A network learns the patterns as projected, which is how it will meet them in runs.
        patterns, orientation = as_projected(dataset.patterns)
        truth = orientation.undo(truth)
        return patterns, readings, dark, truth, objects, split[usable] == "validation"


def _from_runs(folder: Path, progress: Progress) -> tuple[PatternSet, *tuple[np.ndarray, ...]]:
    files = list_files(folder, RUN_SUFFIXES, recursive=False)
    paths = [path for path in files if not is_dataset(path)]
    if files and not paths:
        raise ValueError(f"{folder} holds datasets, not runs; {_EXPORT_IT}.")
    patterns, scans = None, []
    for done, path in enumerate(paths, 1):
        run = load_run(path).total
        progress(done, len(paths))
        if run.truth is None:
            continue
        patterns = patterns or run.planned_patterns
        if run.planned_patterns.checksum != patterns.checksum:
            raise ValueError(
                f"{path} has other patterns than the runs before it; keep one set in the folder."
            )
        readings = np.full(len(patterns), np.nan)
        readings[: len(run.readings)] = run.readings
        dark = np.nan if run.dark is None else run.dark
        scans.append((readings, dark, run.truth, run.object_id or run.label or path.stem, False))
    if patterns is None:
        raise ValueError(f"{folder} is not a folder of runs with a truth; {_NO_TRUTH}.")
    return patterns, *(np.array(column) for column in zip(*scans, strict=True))
