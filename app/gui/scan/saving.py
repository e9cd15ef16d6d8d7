"""Saves what the views show: one picture or a video."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from ....analysis.pictures import Recipe
from ....analysis.solver_process import ProcessSolver
from ....common.progress import Progress
from ....storage import Run
from ....storage.channels import choose_channels
from ....storage.images import save_png
from ..preferences import Preferences
from ..widgets import ImageView, SaveTarget, TaskBar, ask_where_to_save
from ..workspace import Workspace
from .views import ScanViews

_IMAGES = {"PNG picture": ".png", "TIFF, 32-bit values": ".tif", "NumPy array": ".npy"}
_CUBES = {"ENVI, with every channel": ".hdr"}


def ask_for_file(
    parent: QWidget, workspace: Workspace, what: str, formats: dict[str, str]
) -> SaveTarget | None:
    """As `ask_where_to_save`, starting from the last folder and the name of the run on show."""
    preferences, run = Preferences(), workspace.run
    start = Path(preferences.get("save_folder", str(workspace.runs_folder)))
    suggested = start / f"{run.path.stem if run and run.path else 'run'}_{what}"
    if target := ask_where_to_save(parent, f"Save {what}", suggested, formats):
        preferences.set("save_folder", str(target.path.parent))
    return target


class Saving:
    """Pictures are solved afresh for saving, so a file never depends on what was watched."""

    def __init__(self, workspace: Workspace, views: ScanViews, tasks: TaskBar) -> None:
        self._workspace, self._views = workspace, views
        self._tasks = tasks

    def image(self) -> None:
        self._picture(self._views.image, self._views.image_recipe)

    def network(self) -> None:
        if recipe := self._views.network_recipe:
            self._picture(self._views.network, recipe)
        else:
            self._workspace.notify("The network view is off; choose a method above it.")

    def video(self) -> None:
        recipe, used = self._views.image_recipe, self._views.used.value

        def write(run: Run, target: SaveTarget, progress: Progress) -> None:
            with closing(ProcessSolver()) as solver:
                solver.solve_video(run, recipe, used, progress).save(target.path, target.force)

        self._save("video", {"TIFF stack": ".tif", "NumPy array": ".npy"}, write)

    def _picture(self, view: ImageView, recipe: Recipe) -> None:
        views, frame, count = self._views, self._workspace.shown_run, self._views.used.value
        answer, display, colour = views.shown[view], view.display, view.colour
        shown = answer.picture if answer and views.settled and not answer.request.live else None
        weights = views.channels.weights

        def write(run: Run, target: SaveTarget, progress: Progress) -> None:
            run = frame or run
            chosen = replace(recipe, channels=recipe.channels or choose_channels(run.channels))
            with closing(ProcessSolver()) as solver:
                picture = shown or solver.solve(run, chosen, count, progress)
            suffix = target.path.suffix.lower()
            if picture.cube is None or (weights is None and suffix not in _CUBES.values()):
                picture.save(target.path, target.force, display)
            elif weights is not None and suffix == ".png":
                planes = colour if shown and colour is not None else picture.cube.mix(weights)
                save_png(target.path, display.pixels(planes), target.force)
            else:
                whole = np.asarray(picture.cube, np.float32)
                replace(picture, values=whole, channels=run.channels).save(*target)

        self._save(recipe.name, _IMAGES | (_CUBES if frame and frame.has_channels else {}), write)

    def _save(
        self,
        what: str,
        formats: dict[str, str],
        write: Callable[[Run, SaveTarget, Progress], object],
    ) -> None:
        run = self._workspace.run
        if run is None or self._tasks.busy:
            self._workspace.notify(
                "Wait for the save under way." if run else "There is no run yet."
            )
            return
        try:
            target = ask_for_file(self._views, self._workspace, what, formats)
        except OSError as error:
            self._workspace.report(error)
            return
        if target is None:
            return
        path = target.path
        self._tasks.start(
            f"Saving {path.name}…",
            lambda progress: write(run, target, progress),
            lambda _: self._workspace.notify(f"Saved {path}"),
        )
