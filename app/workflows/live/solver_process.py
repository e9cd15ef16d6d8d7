"""Solves in a child process. In the window's own, importing torch holds the GIL for long enough to
freeze it, and a solver's many short holds delay every reading of a scan.
"""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np
import psutil

from ....analysis.pictures import Job, Progress, Solver
from ....common.errors import explain
from ....drivers.orphans import end_with_parent
from ....reconstruction import PatternSet, edges_of_image

_PROGRESS_INTERVAL = 0.1


@dataclass(frozen=True)
class _Solved:
    picture: np.ndarray
    seconds: float


class ProcessSolver(Solver):
    """Solves like `Solver`. Close it when done."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds = 0.0
        """What the last solve took, without any wait for the process to start."""
        self._process: BaseProcess | None = None
        self._pipe: Any = None
        self._patterns_sent: PatternSet | None = None
        self._lock = threading.Lock()
        self._closed = False

    def solve(self, patterns: PatternSet, job: Job, progress: Progress | None = None) -> np.ndarray:
        self.start()
        has_image = job.recipe.needs_image and job.image is not None
        if patterns is self._patterns_sent or has_image:
            answer = self._ask((None, job))
        else:
            self._patterns_sent = patterns
            answer = self._ask((patterns.to_stored(), job))
        while isinstance(answer, tuple):
            try:
                if progress:
                    progress(*answer)
            except BaseException:
                self._ask(False)
                raise
            answer = self._ask(True)
        if isinstance(answer, str):
            raise ValueError(answer)
        self.seconds = answer.seconds
        return answer.picture

    def start(self, with_networks: bool = False) -> None:
        """Loading torch takes seconds, so it can be done before the first picture is wanted."""
        with self._lock:
            if self._process or self._closed:
                return
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(
                target=_serve, args=(far_end, with_networks), daemon=True
            )
            self._process.start()
            far_end.close()

    def close(self) -> None:
        self._closed = True
        self._end()

    def _ask(self, message: object) -> Any:
        """The answer is `_Solved`, an error's text, or progress that wants a yes to go on."""
        if self._closed:
            raise CancelledError
        try:
            self._pipe.send(message)
            return self._pipe.recv()
        except (EOFError, OSError):
            self._end()
            raise OSError("The solver's process ended, perhaps for lack of memory.") from None

    def _end(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process.join()
            self._process = self._patterns_sent = None


def _serve(pipe: Any, with_networks: bool) -> None:
    end_with_parent()
    # Ctrl-C is the parent's to handle, and its scan comes first where cores are few.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 2) // 2)))
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    if with_networks:
        with suppress(ValueError):
            edges_of_image(np.eye(64), "hed")
    solver = Solver()
    patterns: Any = None
    with suppress(EOFError, OSError):
        while True:
            stored, job = pipe.recv()
            try:
                patterns = PatternSet.from_stored(*stored) if stored else patterns
                began = time.perf_counter()
                picture = solver.solve(patterns, job, _reporting_to(pipe))
                answer = _Solved(picture, time.perf_counter() - began)
            except Exception as error:
                answer = explain(error)
            pipe.send(answer)


def _reporting_to(pipe: Any) -> Progress:
    reported = time.perf_counter()

    def progress(done: int, total: int) -> None:
        nonlocal reported
        if time.perf_counter() - reported > _PROGRESS_INTERVAL:
            pipe.send((done, total))
            if not pipe.recv():
                raise CancelledError
            reported = time.perf_counter()

    return progress
