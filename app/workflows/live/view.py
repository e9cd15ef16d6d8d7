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

from ....analysis.pictures import Picture, Recipe
from ....analysis.runs import same_scan
from ....analysis.solver_process import ProcessSolver
from ....common.errors import explain
from ....common.worker import Worker
from ....storage import Run
from .signal import Signal

# A quicker solve needs no progress bar, and is left to finish while a slider is dragged.
_SLOW_SECONDS = 0.4


@dataclass(frozen=True, eq=False)
class Request:
    run: Run
    image: Recipe
    network: Recipe | None = None
    count: int | None = None
    """How many readings to use; all by default."""
    frame: int | None = None
    live: bool = False
    """Start from the last image. Otherwise solve afresh, as for a picture to keep."""
    raw_signal: bool = False
    edits: int = 0
    """How often the files of the user's own methods have changed."""
    made: float = field(default_factory=time.perf_counter)

    @property
    def shown_run(self) -> Run:
        """The run, or its frame that is on show; of several channels, their total."""
        run = self.run.total
        return run if self.frame is None else run.frame(min(self.frame, run.frame_count - 1))

    def has_readings_of(self, other: "Request") -> bool:
        """A scan's newer readings do not count, or a slow method would never show a picture."""
        same_run = self.run is other.run or (self.live and other.live)
        return same_run and (self.count, self.frame) == (other.count, other.frame)


class Answer(NamedTuple):
    """A picture, or the problem that kept it from being made."""

    request: Request
    picture: Picture | None = None
    problem: str = ""


class _Task(NamedTuple):
    request: Request
    run: Run
    """`request.shown_run`, cut out once."""
    image: Picture | None = None


class Pane:
    """One worker, with a solver's process of its own. `answer` is replaced, never changed."""

    def __init__(self, name: str, work: Callable[[_Task], None], solver: ProcessSolver) -> None:
        self.answer: Answer | None = None
        self.solver, self.worker = solver, Worker(name, work)
        self._since: float | None = None
        self._progress = (0, 0)

    @property
    def slow_progress(self) -> tuple[int, int] | None:
        """(done, total) of a solve that is taking a while; a total of 0 means unknown."""
        since = self._since
        return self._progress if since and time.perf_counter() - since > _SLOW_SECONDS else None

    def solve(self, task: _Task, recipe: Recipe, is_wanted: Callable[[bool], bool]) -> Answer:
        """Raises CancelledError as soon as `is_wanted(whether it is slow)` is false."""
        request, run, image = task

        def progress(done: int, total: int) -> None:
            self._progress = (done, total)
            if not is_wanted(self.slow_progress is not None):
                raise CancelledError

        if not np.isfinite(run.readings[: request.count]).any():
            return Answer(request, problem="There are no readings yet.")
        self._progress, self._since = (0, 0), time.perf_counter()
        try:
            return Answer(request, self.solver.solve(run, recipe, request.count, progress, image))
        except CancelledError:
            raise
        except Exception as error:
            return Answer(request, problem=explain(error))
        finally:
            self._since = None


class LiveView:
    """Call `show`, and poll `signal` and the answers of the panes `image` and `network`."""

    def __init__(self) -> None:
        self.signal: Signal | None = None
        self.image = Pane("image", self._solve_image, ProcessSolver())
        self.network = Pane("network", self._solve_network, ProcessSolver(with_networks=True))
        self._latest: Request | None = None
        # Keeps a worker from handing in the last run's picture just after `show` has cleared it.
        self._handing_in = threading.Lock()
        self._signals = Worker("signal", self._follow_signal)
        self._workers = self._signals, self.image.worker, self.network.worker

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self._workers)

    def warm_up(self) -> None:
        self.image.solver.start()
        self.network.solver.start()

    def show(self, request: Request | None) -> None:
        with self._handing_in:
            previous, self._latest = self._latest, request
            if not (request and previous and same_scan(request.run, previous.run)):
                self.signal = self.image.answer = self.network.answer = None
        if request:
            self._signals.submit(request)

    def close(self) -> None:
        self._latest = None
        for worker in self._workers:
            worker.close()
        self.image.solver.close()
        self.network.solver.close()
        for worker in self._workers:
            worker.join(timeout=2)

    def _is_wanted(self, request: Request, slow: bool = False, network: bool = False) -> bool:
        latest = self._latest
        if latest is None or not _same_image(request, latest):
            return False
        if network and request.network != latest.network:
            return False
        return not slow or latest.has_readings_of(request)

    def _follow_signal(self, request: Request) -> None:
        run = request.shown_run
        signal = Signal.of(run, request.raw_signal)
        with self._handing_in:
            if self._is_wanted(request):
                self.signal = signal
                self.image.worker.submit(_Task(request, run))

    def _solve_image(self, task: _Task) -> None:
        request, earlier = task.request, self.image.answer
        if request.live and earlier and _same_image(earlier.request, request):
            task = task._replace(image=earlier.picture)
        answer = self.image.solve(task, request.image, lambda slow: self._is_wanted(request, slow))
        with self._handing_in:
            if self._is_wanted(request):
                self.image.answer = answer
                self.network.worker.submit(task._replace(image=answer.picture))

    def _solve_network(self, task: _Task) -> None:
        request, answer = task.request, None
        if recipe := request.network:
            task = task if recipe.shows == "edges" else task._replace(image=None)
            answer = self.network.solve(
                task, recipe, lambda slow: self._is_wanted(request, slow, network=True)
            )
        with self._handing_in:
            if self._is_wanted(request, network=True):
                self.network.answer = answer


def _same_image(one: Request, other: Request) -> bool:
    return same_scan(one.run, other.run) and (one.image, one.edits) == (other.image, other.edits)
