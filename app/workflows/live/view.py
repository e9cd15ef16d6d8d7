"""Three workers in a row: the signal, then the image, then the network.

Each takes the newest request and skips older ones, so a slow one never holds up those before it.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....analysis.pictures import Picture, Recipe
from ....analysis.runs import same_scan
from ....analysis.solver_process import ProcessSolver
from ....common.errors import explain
from ....common.worker import Worker
from ....storage import Run
from ....storage.channels import choose_channels
from .binning import Binning
from .refitting import Refitting
from .requests import Answer, Request
from .signal import Signal

# A quicker solve needs no progress bar, and is left to finish while a slider is dragged.
_SLOW_SECONDS = 0.4


class _Task(NamedTuple):
    request: Request
    run: Run
    """The frame on show, with its channels binned if there is a `binning`."""
    binning: Binning | None = None
    image: Picture | None = None


class Pane:
    """One worker, with a solver's process of its own. `answer` is replaced, never changed."""

    def __init__(self, name: str, work: Callable[[_Task], None], is_network: bool = False) -> None:
        self.answer: Answer | None = None
        self.solver, self.worker = ProcessSolver(is_network), Worker(name, work)
        self._is_network = is_network
        self._since: float | None = None
        self._outdated_since: float | None = None
        self._progress = (0, 0)

    @property
    def slow_progress(self) -> tuple[int, int] | None:
        """(done, total) of a solve that is taking a while; a total of 0 means unknown."""
        return self._progress if _is_long_ago(self._since) else None

    @property
    def is_outdated(self) -> bool:
        """Whether `answer` has, for more than a moment, been of other readings or settings."""
        return _is_long_ago(self._outdated_since)

    def answers(self, request: Request | None, or_newer: bool = False) -> bool:
        """With `or_newer`, the readings that a scan has added meanwhile make no difference."""
        asked = self.answer and self.answer.request
        if not (asked and request and asked.has_method_of(request, self._is_network)):
            return False
        return asked.has_readings_of(request, or_newer)

    def expect(self, latest: Request | None) -> None:
        """Note what is wanted now. An answer that still holds becomes that of `latest`."""
        if self.answer and latest and self.answers(latest):
            self.answer, self._outdated_since = self.answer._replace(request=latest), None
        elif self.answer is None:
            self._outdated_since = None
        elif self._outdated_since is None:
            self._outdated_since = time.perf_counter()

    def hand_in(self, answer: Answer | None, latest: Request | None) -> None:
        self.answer, self._outdated_since = answer, answer and answer.request.made
        self.expect(latest)

    def solve(self, task: _Task, recipe: Recipe, is_wanted: Callable[[bool], bool]) -> Answer:
        """Raises CancelledError as soon as `is_wanted(whether it is slow)` is false."""
        request, run, _, image = task

        def progress(done: int, total: int) -> None:
            self._progress = (done, total)
            if not is_wanted(self.slow_progress is not None):
                raise CancelledError

        if not np.isfinite(run.total.readings[: request.count]).any():
            return Answer(request, problem="There are no readings yet.")
        self._progress, self._since = (0, 0), time.perf_counter()
        solve = self.solver.solve_growing if run.has_channels else self.solver.solve
        try:
            return Answer(request, solve(run, recipe, request.count, progress, image))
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
        self.image = Pane("image", self._solve_image)
        self.network = Pane("network", self._solve_network, is_network=True)
        self._latest: Request | None = None
        self._binning: Binning | None = None
        self._refitting = Refitting()
        self._solved: Picture | None = None
        """The image as the solver gave it, of the bins if there are any."""
        # Keeps a worker from handing in the last run's picture just after `show` has cleared it.
        self._handing_in = threading.Lock()
        self._signals = Worker("signal", self._follow_signal)
        self._workers = self._signals, self.image.worker, self.network.worker

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self._workers)

    def only_trails(self, pane: Pane) -> bool:
        """Whether the pane's answer lacks nothing but the newest readings of a scan under way."""
        return pane.answers(self._latest, or_newer=True)

    def warm_up(self) -> None:
        self.image.solver.start()
        self.network.solver.start()

    def show(self, request: Request | None) -> None:
        with self._handing_in:
            previous, self._latest = self._latest, request
            if not (request and previous and same_scan(request.run, previous.run)):
                self.signal = self.image.answer = self.network.answer = None
            self.image.expect(request)
            self.network.expect(request)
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
        if latest is None or not request.has_method_of(latest, network):
            return False
        # If a scan's newer readings counted, a slow method would never show a picture.
        return not slow or latest.has_readings_of(request, or_newer=True)

    def _follow_signal(self, request: Request) -> None:
        run = request.run
        if not (request.live and Binning.suits(run)):
            self._binning = None
        elif not self._binning or self._binning.channels != run.channels:
            self._binning = Binning(run.channels)
        run = self._binning.binned(run) if self._binning else run
        run = request.frame_of(self._refitting.corrected(run) if request.live else run)
        signal = Signal.of(run.total, request.raw_signal)
        with self._handing_in:
            if self._is_wanted(request):
                self.signal = signal
                self.image.worker.submit(_Task(request, run, self._binning))

    def _solve_image(self, task: _Task) -> None:
        request, answer, solved = task.request, self.image.answer, self._solved
        # Another band, orientation or network needs no new image.
        if not (answer and answer.picture and self.image.answers(request)):
            if request.live and answer and answer.request.has_method_of(request):
                task = task._replace(image=solved)
            recipe = replace(request.image, channels=_total(task.run))
            answer = self.image.solve(task, recipe, lambda slow: self._is_wanted(request, slow))
            if (solved := answer.picture) and solved.cube and task.binning:
                spread = replace(solved, cube=task.binning.spread(solved.cube))
                answer = answer._replace(picture=spread)
        with self._handing_in:
            if self._is_wanted(request):
                self._solved = solved
                self.image.hand_in(answer, self._latest)
                self.network.worker.submit(task._replace(image=solved))

    def _solve_network(self, task: _Task) -> None:
        request, answer = task.request, None
        if recipe := request.network:
            task = _of_band(task if recipe.shows == "edges" else task._replace(image=None))
            answer = self.network.solve(
                task, recipe, lambda slow: self._is_wanted(request, slow, network=True)
            )
        with self._handing_in:
            if self._is_wanted(request, network=True):
                self.network.hand_in(answer, self._latest)


def _total(run: Run) -> tuple[int, ...] | None:
    return choose_channels(run.channels) if run.has_channels else None


def _of_band(task: _Task) -> _Task:
    """The readings and the image of the chosen channels' sum."""
    request, run, binning, image = task
    chosen = request.channels
    if chosen is None:
        return _Task(request, run.total, image=image and replace(image, cube=None))
    chosen = binning.bins_of(chosen) if binning else chosen
    return _Task(request, run.part(chosen), image=image and image.part(run.channels, chosen))


def _is_long_ago(moment: float | None) -> bool:
    return moment is not None and time.perf_counter() - moment > _SLOW_SECONDS
