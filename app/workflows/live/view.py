"""Three workers in a row: the signal, then the image, then the network.

Each takes the newest request and skips older ones, so a slow one never holds up those before it.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....analysis.doubt import Fit, network_fit
from ....analysis.pictures import Job, Recipe, same_scan
from ....common.errors import explain
from ....common.worker import Worker
from ....models.cards import BOUND_NETWORKS, read_card
from ....reconstruction.catalog import NETWORK_METHODS
from ....reconstruction.networks import find_network
from ....storage import Run
from .signal import Signal
from .solver_process import ProcessSolver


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

    @property
    def shown_run(self) -> Run:
        """The run, or its frame that is on show."""
        run = self.run
        return run if self.frame is None else run.frame(min(self.frame, run.frame_count - 1))


class Picture(NamedTuple):
    request: Request
    recipe: Recipe
    values: np.ndarray | None
    readings: int
    seconds: float = 0.0
    fit: Fit = Fit()
    """Of a network's image."""
    expects: str = ""
    """The kind of object that a network bound to its patterns was trained on."""
    problem: str = ""


class _Stage(NamedTuple):
    request: Request
    run: Run
    """`request.shown_run`, cut out once."""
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
        # Keeps a worker from handing in the last run's picture just after `show` has cleared it.
        self._handing_in = threading.Lock()
        self._warm_start: tuple[Request, np.ndarray] | None = None
        self._image_solver, self._network_solver = (
            ProcessSolver(),
            ProcessSolver(with_networks=True),
        )
        self._signals = Worker("signal", self._follow_signal)
        self._images = Worker("reconstruction", self._solve_image)
        self._networks = Worker("network", self._solve_network)
        self._workers = self._signals, self._images, self._networks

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
        self._network_solver.start()

    def show(self, request: Request | None) -> None:
        with self._handing_in:
            previous, self._latest = self._latest, request
            if not (request and previous and same_scan(request.run, previous.run)):
                self.signal = self.image = self.network = None
        if request:
            self._signals.submit(request)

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
        return latest is not None and _same_image(request, latest)

    def _follow_signal(self, request: Request) -> None:
        run = request.shown_run
        signal = Signal.of(run, request.raw_signal)
        with self._handing_in:
            if self._wanted(request):
                self.signal = signal
                self._images.submit(_Stage(request, run))

    def _solve_image(self, stage: _Stage) -> None:
        request, run, _ = stage

        def progress(done: int, total: int) -> None:
            self._progress = (done, total)
            if not self._wanted(request):
                raise CancelledError

        def solve() -> np.ndarray:
            earlier, start = self._warm_start or (request, None)
            warm = request.live and _same_image(earlier, request)
            job = Job.of(run, request.image, request.used, start if warm else None)
            image = self._image_solver.solve(job.patterns_of(run), job, progress)
            self._warm_start = (request, image)
            return image

        self._progress, self._solving_since = (0, 0), time.perf_counter()
        picture = _attempt(stage, request.image, solve)._replace(seconds=self._image_solver.seconds)
        self._solving_since = None
        with self._handing_in:
            if self._wanted(request):
                self.image = picture
                self._networks.submit(stage._replace(image=picture.values))

    def _solve_network(self, stage: _Stage) -> None:
        request, run, image = stage
        recipe = request.network
        if recipe is None:
            self.network = None
            return
        job = Job.of(run, recipe, request.used, image if recipe.needs_image else None)
        picture = _attempt(
            stage, recipe, lambda: self._network_solver.solve(job.patterns_of(run), job)
        )
        with self._handing_in:
            if self._wanted(request):
                self.network = picture._replace(seconds=self._network_solver.seconds)


def _same_image(one: Request, other: Request) -> bool:
    return same_scan(one.run, other.run) and one.image == other.image


def _attempt(stage: _Stage, recipe: Recipe, solve: Callable[[], np.ndarray]) -> Picture:
    request, run, image = stage
    readings = run.readings[: request.used]
    if not np.isfinite(readings).any():
        return Picture(request, recipe, None, len(readings), problem="There are no readings yet.")
    if recipe.needs_image and image is None:
        return Picture(
            request, recipe, None, len(readings), problem="There is no image to look at."
        )
    try:
        values = solve()
    except Exception as error:
        return Picture(request, recipe, None, len(readings), problem=explain(error))
    fit, expects = Fit(), ""
    if recipe.shows == "image":
        if recipe.method in NETWORK_METHODS:
            fit = network_fit(run, recipe.method, readings, values)
        values = run.flatten(values)
    if recipe.method in BOUND_NETWORKS:
        patterns = Job.of(run, recipe, request.used).patterns_of(run)
        weights = find_network(recipe.method, patterns, recipe.weights)
        expects = read_card(weights).expects
    return Picture(request, recipe, values, len(readings), fit=fit, expects=expects)
