"""Three workers in a row: the signal, then the image, then the network.

Each takes the newest request and skips older ones, so a slow one never holds up those before it.
"""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....models.cards import BOUND_NETWORKS, read_card
from ....reconstruction.catalog import NETWORK_METHODS
from ....reconstruction.networks import find_network
from ....reconstruction.scores import explained
from ....storage import Run
from ..messages import explain
from ..pictures import Job, Recipe
from .signal import Signal
from .solver_process import ProcessSolver
from .worker import Worker

_MODEL_ERROR = 0.04
"""The share of the variance that defocus and uneven light may leave unexplained."""
_USUAL_NOISE = 0.01
"""Of the mean reading, for a run that does not reveal its noise."""


@dataclass(frozen=True, eq=False)
class Request:
    run: Run
    image: Recipe
    network: Recipe | None = None
    used: int | None = None
    """How many readings to use; all by default."""
    frame: int | None = None
    live: bool = False
    """Start from the last image. Otherwise solve afresh, as for a picture to keep."""
    raw_signal: bool = False
    made: float = field(default_factory=time.perf_counter)


class Picture(NamedTuple):
    request: Request
    recipe: Recipe
    values: np.ndarray | None
    readings: int
    seconds: float = 0.0
    fit: float | None = None
    """The share of the readings' variance that a network's image explains."""
    doubtful: bool = False
    """It explains much less than the noise allows."""
    expects: str = ""
    """The kind of object that a network bound to its patterns was trained on."""
    problem: str = ""


class _Stage(NamedTuple):
    request: Request
    run: Run
    """The frame of `request.run` that is on show."""
    image: np.ndarray | None = None


class LiveView:
    """Call `show`, and poll `signal`, `image` and `network`, which are replaced, never changed."""

    def __init__(self) -> None:
        self.signal: Signal | None = None
        self.image: Picture | None = None
        self.network: Picture | None = None
        self._solving_since: float | None = None
        self._progress = (0, 0)
        self._latest: Request | None = None
        self._warm_start: tuple[Request, np.ndarray] | None = None
        self._image_solver, self._network_solver = ProcessSolver(), ProcessSolver()
        self._workers = (
            Worker("signal", self._follow_signal),
            Worker("reconstruction", self._solve_image),
            Worker("network", self._solve_network),
        )

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self._workers)

    @property
    def slow_progress(self) -> tuple[int, int] | None:
        """(done, total) of an image that is taking a while; a total of 0 means unknown."""
        since = self._solving_since
        return self._progress if since and time.perf_counter() - since > 0.4 else None

    def warm_up(self) -> None:
        self._image_solver.start()
        self._network_solver.start(with_networks=True)

    def show(self, request: Request | None) -> None:
        previous, self._latest = self._latest, request
        if not (request and previous and _same_scan(request, previous)):
            self.signal = self.image = self.network = None
        if request:
            self._workers[0].submit(request)

    def close(self) -> None:
        self._latest = None
        for worker in self._workers:
            worker.close()
        self._image_solver.close()
        self._network_solver.close()
        for worker in self._workers:
            worker.join(timeout=2)

    def _wanted(self, request: Request) -> bool:
        latest = self._latest
        return latest is not None and _same_scan(request, latest) and request.image == latest.image

    def _follow_signal(self, request: Request) -> None:
        run = request.run
        if request.frame is not None:
            run = run.frame(min(request.frame, run.frame_count - 1))
        signal = Signal.of(run, request.raw_signal)
        if self._wanted(request):
            self.signal = signal
            self._workers[1].submit(_Stage(request, run))

    def _solve_image(self, stage: _Stage) -> None:
        request, run, _ = stage

        def progress(done: int, total: int) -> None:
            self._progress = (done, total)
            if not self._wanted(request):
                raise CancelledError

        def solve() -> np.ndarray:
            earlier, start = self._warm_start or (request, None)
            warm = request.live and _same_scan(earlier, request) and earlier.image == request.image
            job = Job.of(run, request.image, request.used, start if warm else None)
            image = self._image_solver.solve(run.planned_patterns, job, progress)
            self._warm_start = (request, image)
            return image

        self._progress, self._solving_since = (0, 0), time.perf_counter()
        picture = _attempt(stage, request.image, solve)
        self._solving_since = None
        if self._wanted(request):
            self.image = picture
            self._workers[2].submit(stage._replace(image=picture.values))

    def _solve_network(self, stage: _Stage) -> None:
        request, run, image = stage
        recipe = request.network
        if recipe is None:
            self.network = None
            return
        job = Job.of(run, recipe, request.used, image if recipe.needs_image else None)
        picture = _attempt(
            stage, recipe, lambda: self._network_solver.solve(run.planned_patterns, job)
        )
        if self._wanted(request):
            self.network = picture


def _same_scan(one: Request, other: Request) -> bool:
    return (one.run.path, one.run.started) == (other.run.path, other.run.started)


def _attempt(stage: _Stage, recipe: Recipe, solve: Callable[[], np.ndarray]) -> Picture:
    request, run, image = stage
    readings = run.readings[: request.used]
    if not np.isfinite(readings).any():
        return Picture(request, recipe, None, len(readings), problem="There are no readings yet.")
    if recipe.needs_image and image is None:
        return Picture(
            request, recipe, None, len(readings), problem="There is no image to look at."
        )
    began = time.perf_counter()
    try:
        values = solve()
    except Exception as error:
        return Picture(request, recipe, None, len(readings), problem=explain(error))
    seconds, fit = time.perf_counter() - began, None
    if recipe.shows == "image":
        if recipe.method in NETWORK_METHODS:
            fit = explained(run.planned_patterns[: len(readings)], readings, values, run.dark)
        values = run.flatten(values)
    picture = Picture(request, recipe, values, len(readings), seconds)
    if recipe.method in BOUND_NETWORKS:
        weights = find_network(recipe.method, run.planned_patterns, recipe.weights)
        picture = picture._replace(expects=read_card(weights).expects)
    if fit is None or np.isnan(fit):
        return picture
    doubtful = 1 - fit > _MODEL_ERROR + 1.5 * _noise_share(readings, run.noise)
    return picture._replace(fit=fit, doubtful=doubtful)


def _noise_share(readings: np.ndarray, noise: float | None) -> float:
    """The part of the readings' variance that no picture could explain."""
    noise = noise or _USUAL_NOISE * float(np.nanmean(readings))
    return float(noise**2 / np.nanvar(readings))
