"""Saves what the views show: one picture, a labelled figure or a video."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ....analysis.figures import Panel, save_figure
from ....analysis.pictures import Picture, Recipe
from ....analysis.run_figure import caption_of
from ....analysis.solver_process import ProcessSolver
from ....common.progress import Progress
from ....storage import Run
from ..preferences import Preferences
from ..widgets import SaveTarget, TaskBar, ask_where_to_save
from ..workspace import Workspace
from .views import ScanViews

_IMAGES = {"PNG picture": ".png", "TIFF, 32-bit values": ".tif", "NumPy array": ".npy"}
_FIGURES = {"PNG picture": ".png", "SVG drawing": ".svg", "PDF document": ".pdf"}


class Saving:
    """Pictures are solved afresh for saving, so a file never depends on what was watched."""

    def __init__(
        self, workspace: Workspace, views: ScanViews, tasks: TaskBar, preferences: Preferences
    ) -> None:
        self._workspace, self._views = workspace, views
        self._tasks, self._preferences = tasks, preferences

    def image(self) -> None:
        self._picture(self._views.image_recipe)

    def network(self) -> None:
        if recipe := self._views.network_recipe:
            self._picture(recipe)
        else:
            self._workspace.notify("The network view is off; choose a method above it.")

    def figure(self) -> None:
        views, solve, colour_map = self._views, self._solver(), self._views.colour_map
        recipes = [
            shown.picture.recipe for shown in views.shown.values() if shown and shown.picture
        ]
        used, frame = views.used.value, self._workspace.shown_run

        def write(run: Run, target: SaveTarget, progress: Progress) -> None:
            truth = run.total.turned_truth
            panels = [] if truth is None else [Panel("Truth", truth, levels=(0, 1))]
            for recipe in recipes or [Recipe()]:
                picture = solve(run, recipe, progress)
                title = recipe.title + " (poor fit)" * bool(picture.warnings)
                if smoothing := recipe.settings.get("smoothing"):
                    title += f", smoothing ×{smoothing:.2g}"
                panels.append(Panel(title, picture.values, picture.unit, picture.levels))
            caption = caption_of(frame or run, used)
            save_figure(target.path, panels, caption, run.pixel_size, colour_map, target.force)

        self._save("figure", _FIGURES, write)

    def video(self) -> None:
        recipe, used = self._views.image_recipe, self._views.used.value

        def write(run: Run, target: SaveTarget, progress: Progress) -> None:
            with closing(ProcessSolver()) as solver:
                solver.solve_video(run, recipe, used, progress).save(target.path, target.force)

        self._save("video", {"TIFF stack": ".tif", "NumPy array": ".npy"}, write)

    def _picture(self, recipe: Recipe) -> None:
        solve = self._solver()

        def write(run: Run, target: SaveTarget, progress: Progress) -> None:
            solve(run, recipe, progress).save(target.path, target.force)

        self._save(recipe.name, _IMAGES, write)

    def _solver(self) -> Callable[[Run, Recipe, Progress], Picture]:
        """Holds the current choices, for use on another thread."""
        views, frame, count = self._views, self._workspace.shown_run, self._views.used.value
        answers = [a for a in views.shown.values() if a and views.settled and not a.request.live]
        shown = {answer.picture.recipe: answer.picture for answer in answers if answer.picture}

        def solve(run: Run, recipe: Recipe, progress: Progress) -> Picture:
            with closing(ProcessSolver()) as solver:
                run = frame or run
                run = run if recipe.channels else run.total
                return shown.get(recipe) or solver.solve(run, recipe, count, progress)

        return solve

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
        start = Path(self._preferences.get("save_folder", str(self._workspace.runs_folder)))
        suggested = start / f"{run.path.stem if run.path else 'run'}_{what}"
        try:
            target = ask_where_to_save(self._views, f"Save {what}", suggested, formats)
        except OSError as error:
            self._workspace.report(error)
            return
        if target is None:
            return
        path = target.path
        self._preferences.set("save_folder", str(path.parent))
        self._tasks.start(
            f"Saving {path.name}…",
            lambda progress: write(run, target, progress),
            lambda _: self._workspace.notify(f"Saved {path}"),
        )
