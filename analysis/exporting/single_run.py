"""One run with its image, for MATLAB or numpy."""

from collections.abc import Callable
from pathlib import Path

from ...drivers.projectors.flash_images import export_flash_images
from ...drivers.projectors.geometry import GeometrySettings
from ...drivers.protocols import Region
from ...storage import Run
from ...storage.plain_patterns import omission
from ...storage.run_export import export_run
from ...storage.scratch import scratch_folder


def export_single_run(
    run: Run, out: Path, force: bool, progress: Callable[[int, int], None]
) -> str:
    """Returns what to tell the user."""
    export_run(run, out, force=force, progress=progress)
    return f"{out}: one run with its tv image. {omission(run.patterns)}".strip()


def export_for_flash(
    run: Run, folder: Path, force: bool, progress: Callable[[int, int], None]
) -> str:
    """The run's patterns for a LightCrafter 4500's flash tool, placed as the run's bench did."""
    projector = (run.instruments.get("config") or {}).get("projector", {})
    names = GeometrySettings.model_fields if projector.get("driver") == "lightcrafter4500" else ()
    geometry = GeometrySettings(**{name: projector[name] for name in names if name in projector})
    region = Region(*run.field) if names and run.field and run.plan.get("region") else None
    patterns, staging = run.planned_patterns, scratch_folder(folder / "images")
    images = export_flash_images(patterns, folder, geometry, force, progress, region, staging)
    return f"{folder}: {len(patterns)} patterns in {len(images)} flash images."
