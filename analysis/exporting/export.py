"""The one entry to every export: a run, its patterns, or a dataset."""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.progress import Progress
from ...drivers.projectors.flash_images import export_flash_images
from ...drivers.projectors.geometry import GeometrySettings
from ...drivers.protocols import Region
from ...reconstruction.picture_warning import warn_of
from ...storage import Run, run_export, save_run
from ...storage.datasets.formats import is_dataset
from ...storage.files import PathLike, check_free
from ...storage.plain_patterns import omission
from ...storage.scratch import scratch_folder
from ..pictures import Recipe
from ..runs import RunLike, as_list, as_run
from ..saved import Saved
from ..solver import Measured, Solver
from .dataset import export_dataset
from .settings import DatasetSettings
from .verdicts import name_faulty, verdict_of


def export(
    runs: RunLike | Iterable[RunLike],
    out: PathLike,
    *,
    dataset: bool = False,
    flash: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    **settings: Any,
) -> Saved:
    """Write one run for MATLAB or numpy, or many runs as a dataset.

    Args:
        runs: A run or a list of them. A path may name a run, a campaign, a folder or a dataset.
        out: NAME.h5, NAME.npz, NAME.mat, or the name of an image folder.
        dataset: Write a dataset even from one run. Any of `settings` implies it.
        flash: Write the run's patterns into the folder `out`, for a LightCrafter 4500's flash.
        force: Replace an earlier export.
        progress: Called as `progress(done, total)`.
        settings: Those of `DatasetSettings`, such as `methods`, `ratios` and `test`. A method's
            own settings follow its name, as in "tv smoothing=2".

    Example:
        export("scan.h5", "scan.mat")
        export(["monday", "tuesday"], "set.h5", methods=("gi", "tv"), test=0.2)
    """
    runs, out = as_list(runs), Path(out)
    is_one_run = len(runs) == 1 and not (dataset or settings) and _is_run(runs[0])
    if flash:
        if not is_one_run:
            raise SettingError("{flash} takes one run and no dataset options.")
        return _export_for_flash(as_run(runs[0]), out, force, progress)
    if is_one_run and out.suffix.lower() in run_export.SUFFIXES:
        return _export_run(as_run(runs[0]), out, force, progress)
    # Datasets are built from files, so that their runs need not all be in memory at once.
    with tempfile.TemporaryDirectory() as folder:
        paths = [_as_file(run, Path(folder, str(number))) for number, run in enumerate(runs)]
        saved = export_dataset(paths, out, DatasetSettings(**settings), force, progress)
    warn_of(saved.warnings)
    return saved


def _is_run(given: RunLike) -> bool:
    return isinstance(given, Run) or not (Path(given).is_dir() or is_dataset(Path(given)))


def _as_file(run: RunLike, folder: Path) -> Path:
    """A run in memory may differ from its file, so it is saved anew in `folder`."""
    if not isinstance(run, Run):
        return Path(run)
    if run.status == "running":
        raise ValueError("This run is still being recorded; export it when its scan has ended.")
    path = folder / (run.path.name if run.path else f"run_{folder.name}.h5")
    save_run(run, path)
    return path


def _export_run(run: Run, out: Path, force: bool, progress: Progress | None) -> Saved:
    check_free(out, force)
    picture = Solver().solve(run, Recipe(), progress=progress)
    if progress:
        progress(1, 1)
    light = None if run.flat_field is None else np.asarray(Measured.of(run).light)
    light = None if light is None else run.orientation.apply(light)
    verdict = verdict_of(run)
    run_export.export_run(run, out, picture.values, light, force, verdict)
    faulty = name_faulty([run.path.name if run.path else "this run"] * (verdict == "faulty"))
    summary = f"{out}: one run with its {picture.method} image. {omission(run.patterns)}"
    return Saved([out], f"{summary.strip()} {faulty}".strip())


def _export_for_flash(run: Run, folder: Path, force: bool, progress: Progress | None) -> Saved:
    """If a LightCrafter took the run, the patterns lie on the same mirrors as they did then."""
    projector = (run.instruments.get("config") or {}).get("projector", {})
    names = GeometrySettings.model_fields if projector.get("driver") == "lightcrafter4500" else ()
    geometry = GeometrySettings(**{name: projector[name] for name in names if name in projector})
    region = Region(*run.field) if names and run.field and run.plan.get("region") else None
    patterns, staging = run.planned_patterns, scratch_folder(folder / "images")
    images = export_flash_images(patterns, folder, geometry, force, progress, region, staging)
    return Saved([folder], f"{folder}: {len(patterns)} patterns in {len(images)} flash images.")
