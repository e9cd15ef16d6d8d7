"""One run as an NPZ or MAT file that needs nothing from ghostbench."""

from pathlib import Path
from typing import Any

import numpy as np

from .earlier_exports import check_replaceable
from .files import atomic_write
from .json_text import to_json
from .plain_patterns import for_matlab, for_numpy
from .run import Run

FORMAT = "ghostbench-run-export"
FORMAT_VERSION = 1
SUFFIXES = (".npz", ".mat")


def export_run(
    run: Run,
    path: str | Path,
    image: np.ndarray,
    flat_field: np.ndarray | None = None,
    force: bool = False,
    verdict: str = "unknown",
) -> Path:
    """Write a run with its `image`, the `flat_field` that this was divided by, and its `verdict`.

    In MATLAB, `A * (img(:) .* flat_field(:)) + dark` fits `y`. A dark level that was not measured
    is fitted. Both images, and so the patterns and the truth, are turned by the run's orientation.
    With channels, `y` has a column and `img` a page for each.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"Cannot tell how to export to {path}; end its name in .npz or .mat.")
    if not np.isfinite(run.readings).any():
        raise ValueError("This run has no readings to export; resume or repeat its scan.")
    check_replaceable(path)
    patterns = run.turned_patterns
    with atomic_write(path, force) as temporary, temporary.open("wb") as file:
        shared = _shared_variables(run, image if flat_field is None else image * flat_field)
        shared |= {} if flat_field is None else {"flat_field": flat_field}
        shared["verdict"] = verdict
        if suffix == ".npz":
            variables = {"readings": run.readings, "image": image, "exposures": run.raw}
            np.savez_compressed(
                file, allow_pickle=False, **for_numpy(patterns), **variables, **shared
            )
        else:
            from scipy.io import savemat

            exposures = {name: run.raw[name] for name in run.raw.dtype.names or ()}
            variables = {"y": run.readings, "img": np.asarray(image, float), "exposures": exposures}
            variables |= for_matlab(patterns) | shared
            if run.has_channels:
                # Channels come last, as MATLAB has them.
                for name in {"img", "truth"} & {n for n in variables if np.ndim(variables[n]) == 3}:
                    variables[name] = np.moveaxis(variables[name], 0, 2)
                variables["dark"] = variables["dark"][None]
            savemat(file, variables, do_compression=True, oned_as="column")
    return path


def _shared_variables(run: Run, image: np.ndarray) -> dict[str, Any]:
    dark = run.dark
    if dark is None:
        dark = np.nanmean(run.readings - run.turned_patterns.forward(image).T, axis=0)
    variables = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "dark": dark,
        "dark_measured": run.dark is not None,
        "noise": np.nan if run.noise is None else run.noise,
        "unit": run.unit,
        "label": run.label,
        "notes": run.notes,
        "source": run.source,
        "started": run.started.isoformat(),
        "plan": to_json(run.plan),
        "instruments": to_json(run.instruments),
        "pattern_set": to_json(run.turned_patterns.to_stored()[0]),
    }
    if run.has_channels:
        variables["channels"] = to_json([channel._asdict() for channel in run.channels])
    if run.pixel_size:
        variables["pixel_size"] = run.pixel_size
    if run.truth is not None:
        variables["truth"] = run.turned_truth
    if run.frame_count > 1:
        variables["frames"] = _frame_readings(run)
    return variables


def _frame_readings(run: Run) -> np.ndarray:
    frames = np.full((run.frame_count, *run.readings.shape), np.nan)
    for index, row in enumerate(frames):
        readings = run.frame(index).readings[: len(row)]
        row[: len(readings)] = readings
    return frames
