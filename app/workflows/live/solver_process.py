"""Solves in a child process, so that neither the window nor a scan waits for a solver."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ....analysis.pictures import Job, Progress, Solver
from ....common.child import Child
from ....reconstruction import PatternSet, edges_of_image


class ProcessSolver(Solver):
    """Solves like `Solver`. Close it when done."""

    def __init__(self, with_networks: bool = False) -> None:
        super().__init__()
        self.seconds = 0.0
        """What the last solve took, without any wait for the process to start."""
        self._child = Child(partial(_Remote, with_networks), low_priority=True)
        self._sent: tuple[PatternSet | None, int] = None, 0

    def solve(self, patterns: PatternSet, job: Job, progress: Progress | None = None) -> np.ndarray:
        sent, generation = self._sent
        has_patterns = patterns is sent and generation == self._child.generation
        has_image = job.recipe.needs_image and job.image is not None
        if not (has_patterns or has_image):
            self._sent = None, 0
            self._child.call(_Remote.take_patterns, patterns.to_stored())
            self._sent = patterns, self._child.generation
        picture, self.seconds = self._child.call(_Remote.solve, job, progress=progress)
        return picture

    def start(self) -> None:
        """Loading torch takes seconds, so it can be done before the first picture is wanted."""
        self._child.start()

    def close(self) -> None:
        self._child.close()


class _Remote:
    def __init__(self, with_networks: bool) -> None:
        self._solver = Solver()
        self._patterns: Any = None
        if with_networks:
            with suppress(ValueError):
                edges_of_image(np.eye(64), "hed")

    def take_patterns(self, stored: Any) -> None:
        self._patterns = PatternSet.from_stored(*stored)

    def solve(self, job: Job, progress: Progress | None = None) -> tuple[np.ndarray, float]:
        began = time.perf_counter()
        return self._solver.solve(self._patterns, job, progress), time.perf_counter() - began
