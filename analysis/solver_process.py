"""Solves in a child process, so that no solver can hold up or bring down a scan or the window."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..common.child import Child
from ..common.progress import Progress
from ..reconstruction import PatternSet, edges_of_image, restore_patterns
from ..reconstruction.picture_warning import PictureWarning
from ..storage import Run
from .pictures import Picture, Recipe
from .runs import continues
from .solver import Measured, Solver

_SLAB_BYTES = 2**21
"""Pickling holds up all other threads, so a large table is sent in parts."""


class ProcessSolver(Solver):
    """Solves like `Solver`. Raising from `progress` cancels any method. Close it when done.

    `with_networks` loads torch as the process starts, which takes seconds.
    """

    def __init__(self, with_networks: bool = False) -> None:
        super().__init__()
        self.news = ""
        """The latest warning from the solve under way, such as where a user's method is stuck."""
        self._child = Child(partial(_InChild, with_networks), low_priority=True)
        self._sent: tuple[PatternSet | None, int] = None, 0
        self._sent_rows: tuple[np.ndarray | None, int] = None, 0

    def solve_stack(
        self,
        patterns: PatternSet,
        scans: Sequence[Measured],
        recipe: Recipe,
        progress: Progress | None = None,
        image: Picture | None = None,
    ) -> list[Picture]:
        self._send(patterns, progress)
        return self._solve(_InChild.solve, scans, recipe, image, progress=progress)

    def solve_growing(
        self,
        run: Run,
        recipe: Recipe,
        count: int | None = None,
        progress: Progress | None = None,
        image: Picture | None = None,
    ) -> Picture:
        """As `solve`, but the child keeps the table and corrects it. It is sent only new rows."""
        self._send(run.planned_patterns, progress)
        self._send_rows(run.raw, progress)
        bare = replace(run, planned_patterns=None, raw=run.raw[:0], truth=None, scene=None)
        return self._solve(_InChild.solve_table, bare, recipe, count, image, progress=progress)

    def call[T](
        self, function: Callable[[Run], T], run: Run, progress: Progress | None = None
    ) -> T:
        """`function(run)` in the child, which gets the patterns only when they change."""
        self._send(run.planned_patterns, progress)
        bare = replace(run, planned_patterns=None)
        return self._child.call(_InChild.call, function, bare, progress=progress)

    def start(self) -> None:
        """Start the process before the first picture is wanted."""
        self._child.start()

    def close(self) -> None:
        self._child.close()

    def _solve[T](
        self, function: Callable[..., T], *arguments: Any, progress: Progress | None
    ) -> T:
        try:
            hear = partial(setattr, self, "news")
            return self._child.call(function, *arguments, progress=progress, listener=hear)
        finally:
            self.news = ""

    def _send_rows(self, table: np.ndarray, progress: Progress | None) -> None:
        sent, generation = self._sent_rows
        is_kept = sent is not None and generation == self._child.generation
        first = len(sent) if sent is not None and is_kept and continues(sent, table) else 0
        step = max(_SLAB_BYTES // table.itemsize, 1)
        for start in range(first, len(table), step):
            self._sent_rows = None, 0
            rows = table[start : start + step]
            self._child.call(_InChild.take_rows, start, rows, progress=progress)
            self._sent_rows = table[: start + step], self._child.generation

    def _send(self, patterns: PatternSet, progress: Progress | None) -> None:
        sent, generation = self._sent
        if patterns is not sent or generation != self._child.generation:
            self._sent = None, 0
            self._child.call(_InChild.take_patterns, patterns.to_stored(), progress=progress)
            self._sent = patterns, self._child.generation


class _InChild:
    def __init__(self, with_networks: bool) -> None:
        self._solver = Solver()
        self._patterns: Any = None
        self._table, self._rows = np.empty(0), 0
        if with_networks:
            with suppress(ValueError):
                edges_of_image(np.eye(64), "hed")

    def take_patterns(self, stored: Any, progress: Progress | None = None) -> None:
        self._patterns = restore_patterns(*stored)

    def take_rows(self, start: int, rows: np.ndarray, progress: Progress | None = None) -> None:
        self._rows = start + len(rows)
        if not start:
            self._table = rows
            return
        if self._rows > len(self._table):
            table, self._table = self._table, np.empty(2 * self._rows, rows.dtype)
            self._table[:start] = table[:start]
        self._table[start : self._rows] = rows

    def solve_table(
        self,
        bare: Run,
        recipe: Recipe,
        count: int | None,
        image: Picture | None,
        listener: Callable[[str], object],
        progress: Progress | None = None,
    ) -> Picture:
        run = replace(bare, planned_patterns=self._patterns, raw=self._table[: self._rows])
        return self.solve([Measured.of(run, count)], recipe, image, listener, progress)[0]

    def solve(
        self,
        scans: Sequence[Measured],
        recipe: Recipe,
        image: Picture | None,
        listener: Callable[[str], object],
        progress: Progress | None = None,
    ) -> list[Picture]:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("always", PictureWarning)
            warnings.showwarning = lambda message, *_: listener(str(message))
            return self._solver.solve_stack(self._patterns, scans, recipe, progress, image)

    def call[T](
        self, function: Callable[[Run], T], run: Run, progress: Progress | None = None
    ) -> T:
        return function(replace(run, planned_patterns=self._patterns))
