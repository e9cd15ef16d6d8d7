"""From a run to its image or its edges, the same way for every front end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from .. import reconstruction
from ..common.progress import Progress
from ..models.cards import BOUND_NETWORKS
from ..reconstruction import PatternSet
from ..reconstruction.catalog import CORRELATION_METHODS, NETWORK_METHODS, SMOOTHED_METHODS
from ..storage import Run
from .doubt import network_fit

EDGES_FROM_IMAGE = ("hed", "sobel")


@dataclass(frozen=True)
class Recipe:
    method: str = "tv"
    shows: Literal["image", "edges"] = "image"
    weights: Path | None = None
    smoothing: float = 1.0

    @property
    def needs_image(self) -> bool:
        return self.shows == "edges" and self.method in EDGES_FROM_IMAGE

    @property
    def takes_smoothing(self) -> bool:
        return self.method in SMOOTHED_METHODS

    @property
    def levels(self) -> tuple[float, float] | None:
        """Black and white, where they do not depend on the picture."""
        return (0.0, 1.0) if self.shows == "edges" else None

    def unit(self, run: Run) -> str:
        return "" if self.shows == "edges" or self.method in CORRELATION_METHODS else run.unit


class Job(NamedTuple):
    recipe: Recipe
    readings: np.ndarray
    dark: float | None
    noise: float | None
    image: np.ndarray | None = None
    """Where an image method starts from, or what an edge method looks at."""

    @classmethod
    def of(
        cls, run: Run, recipe: Recipe, used: int | None = None, image: np.ndarray | None = None
    ) -> "Job":
        return cls(recipe, run.readings[:used], run.dark, run.noise, image)

    def patterns_of(self, run: Run) -> PatternSet:
        """A network that is bound to a set also serves the first readings of a longer scan."""
        cut = self.recipe.method in BOUND_NETWORKS and (
            run.status != "running" or len(self.readings) < len(run.readings)
        )
        return run.planned_patterns[: len(self.readings)] if cut else run.planned_patterns


class Solver:
    """Keeps the work that depends on the patterns alone, for as long as they stay the same."""

    def __init__(self) -> None:
        self._prepared_for: object = None
        self._prepared: Any = None

    def solve(self, patterns: PatternSet, job: Job, progress: Progress | None = None) -> np.ndarray:
        recipe, readings, dark, noise, image = job
        if recipe.needs_image and image is not None:
            return reconstruction.edges_of_image(image, recipe.method, recipe.weights)
        prepared = self._prepare(patterns, recipe)
        if recipe.shows == "edges":
            return prepared.solve(readings, dark=dark, noise=noise)
        return prepared.solve(
            readings,
            dark=dark,
            start=image,
            noise=noise,
            smoothing=recipe.smoothing,
            progress=progress,
        )

    def _prepare(self, patterns: PatternSet, recipe: Recipe) -> Any:
        key = (patterns.checksum, recipe.method, recipe.shows, recipe.weights, _age(recipe))
        if key != self._prepared_for:
            self._prepared_for = self._prepared = None
            is_image = recipe.shows == "image"
            kind = reconstruction.Reconstructor if is_image else reconstruction.EdgeFinder
            self._prepared = kind(patterns, recipe.method, weights=recipe.weights)
            self._prepared_for = key
        return self._prepared


def _age(recipe: Recipe) -> int | None:
    """A training rewrites its weight file as it improves."""
    return recipe.weights.stat().st_mtime_ns if recipe.weights else None


def same_scan(one: Run | None, other: Run | None) -> bool:
    """Whether both are the same run, though one may hold more of its readings."""
    return bool(one and other and (one.path, one.started) == (other.path, other.started))


def run_picture(
    run: Run,
    recipe: Recipe,
    *,
    used: int | None = None,
    image_recipe: Recipe | None = None,
    solver: Solver | None = None,
    progress: Progress | None = None,
    warn: Callable[[str], object] | None = None,
) -> np.ndarray:
    """Solved afresh from the first `used` readings. `hed` and `sobel` look at `image_recipe`.

    `warn` is told of a network's image that does not fit the readings.
    """
    if not np.isfinite(run.readings[:used]).any():
        raise ValueError(
            f"{run.path or 'This run'} has no readings yet; resume or repeat its scan."
        )
    solver = solver or Solver()
    image = None
    if recipe.needs_image:
        image = run_picture(
            run, image_recipe or Recipe(), used=used, solver=solver, progress=progress, warn=warn
        )
    job = Job.of(run, recipe, used, image)
    picture = solver.solve(job.patterns_of(run), job, progress)
    if recipe.shows != "image":
        return picture
    if warn and recipe.method in NETWORK_METHODS:
        fit = network_fit(run, recipe.method, job.readings, picture)
        if fit.doubtful:
            warn(fit.warning)
    return run.flatten(picture)


def video_pictures(
    run: Run,
    recipe: Recipe,
    *,
    used: int | None = None,
    solver: Solver | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """One image for each frame."""
    solver = solver or Solver()
    stack = np.empty((run.frame_count, *run.planned_patterns.image_shape), np.float32)
    for index in range(len(stack)):
        if progress:
            progress(index, len(stack))
        frame = run.frame(index)
        measured = np.isfinite(frame.readings[:used]).any()
        stack[index] = run_picture(frame, recipe, used=used, solver=solver) if measured else np.nan
    return stack


def frame_text(run: Run) -> str:
    """For a caption: which frame of a video the readings are of, ending in a comma."""
    index = run.last_whole_frame if run.frame_index is None else run.frame_index
    return f"frame {index + 1}, " if run.frame_count > 1 else ""
