"""Runs networks in a child process: importing torch holds the GIL for long enough to freeze a
window and to delay a scan.
"""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any

import numpy as np
import psutil

from ....reconstruction import PatternSet, edges_of_image
from ....reconstruction.catalog import NETWORK_METHODS
from ..messages import explain
from ..pictures import Job, Progress, Solver


class ProcessSolver(Solver):
    """Solves like `Solver`, but hands the network methods to its process."""

    def __init__(self) -> None:
        super().__init__()
        self._process: BaseProcess | None = None
        self._pipe: Any = None
        self._patterns_sent: PatternSet | None = None
        self._lock = threading.Lock()
        self._closed = False

    def solve(self, patterns: PatternSet, job: Job, progress: Progress | None = None) -> np.ndarray:
        if job.recipe.method not in NETWORK_METHODS:
            return super().solve(patterns, job, progress)
        self.start()
        is_new = patterns is not self._patterns_sent and not job.recipe.needs_image
        try:
            self._pipe.send((patterns.to_stored() if is_new else None, job))
            answer = self._pipe.recv()
        except (EOFError, OSError):
            self._end()
            raise OSError("The network's process ended, perhaps for lack of memory.") from None
        if is_new:
            self._patterns_sent = patterns
        if isinstance(answer, str):
            raise ValueError(answer)
        return answer

    def start(self) -> None:
        """Loading torch takes seconds, so begin before the first picture is wanted."""
        with self._lock:
            if self._process or self._closed:
                return
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
            self._process.start()
            far_end.close()

    def close(self) -> None:
        self._closed = True
        self._end()

    def _end(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process.join()
            self._process = self._patterns_sent = None


def _serve(pipe: Any) -> None:
    # Ctrl-C is the parent's to handle, and half of the cores stay free for it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 2) // 2)))
    # Where cores are few, the scan comes first.
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    with suppress(ValueError):
        edges_of_image(np.eye(64), "hed")
    solver = Solver()
    patterns: Any = None
    with suppress(EOFError, OSError):
        while True:
            stored, job = pipe.recv()
            try:
                patterns = PatternSet.from_stored(*stored) if stored else patterns
                answer = solver.solve(patterns, job)
            except Exception as error:
                answer = explain(error)
            pipe.send(answer)
