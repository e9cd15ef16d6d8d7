"""Makes figures for the window, in other processes, and solves no picture twice."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ...analysis.figures.page import png_of
from ...analysis.figures.plan import FigurePlan
from ...analysis.pictures import Picture, Recipe
from ...analysis.run_figure import Figure, compose, faults_of, solve_runs
from ...analysis.runs import same_readings
from ...analysis.saved import Saved
from ...analysis.solver_process import ProcessSolver
from ...common.child import Child
from ...common.progress import Progress
from ...storage import Run

_PREVIEW_DOTS = 1200
"""Across the figure."""


class Preview(NamedTuple):
    figure: Figure
    pixels: np.ndarray
    """(rows, columns, 4), as red, green, blue and opacity."""
    saved: Saved
    """What saving would say: the size, and any missing fonts."""


class FigureStudio:
    """Close it when done."""

    def __init__(self) -> None:
        self._solver, self._drawer = _RememberingSolver(), Child(low_priority=True)
        self._saving = threading.Lock()

    def preview(
        self, runs: Sequence[Run], recipes: Sequence[Recipe], plan: FigurePlan, progress: Progress
    ) -> Preview:
        self._drawer.start()
        faults = partial(self._solver.faults_of, progress=progress)
        solved = solve_runs(runs, recipes, plan, self._solver, progress, faults)
        self._solver.forget_unused()
        figure = compose(solved, plan)
        return Preview(figure, *self._drawer.call(_draw, figure))

    def save(self, figure: Figure, path: Path, force: bool) -> Saved:
        with self._saving:
            return self._drawer.call(Figure.save, figure, path, force)

    def close(self) -> None:
        """A save under way is finished first."""
        self._solver.close()
        with self._saving:
            self._drawer.close()


def _draw(figure: Figure) -> tuple[np.ndarray, Saved]:
    inches, said = figure.plan.millimetres(len(figure.rows[0].panels)) / 25.4, []
    save = partial(figure.save, dpi=_PREVIEW_DOTS / inches)
    png = png_of(lambda path: said.append(save(path)))
    return np.asarray(Image.open(BytesIO(png)).convert("RGBA")), said[0]


class _RememberingSolver(ProcessSolver):
    def __init__(self) -> None:
        super().__init__()
        self._known: list[tuple[Run, object, Any]] = []
        self._used: list[tuple[Run, object, Any]] = []

    def solve(
        self,
        run: Run,
        recipe: Recipe,
        count: int | None = None,
        progress: Progress | None = None,
        image: Picture | None = None,
    ) -> Picture:
        work = partial(super().solve, run, recipe, count, progress, image)
        return self._once(run, (recipe, count), work).turned(run.orientation)

    def faults_of(self, run: Run, progress: Progress) -> tuple[str, ...]:
        return self._once(run, "faults", partial(self.call, faults_of, run, progress))

    def forget_unused(self) -> None:
        self._known, self._used = self._used, []

    def _once[T](self, run: Run, question: object, work: Callable[[], T]) -> T:
        every = (*self._used, *self._known)
        known = (x for x in every if x[1] == question and same_readings(x[0], run))
        self._used.append(entry := next(known, None) or (run, question, work()))
        return entry[2]
