"""Tells a scan when its image has stopped improving. The solving is done in another process."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np

from .control import Control

if TYPE_CHECKING:
    from ..analysis.solver import Solver
    from ..storage import Run

_FIRST_LOOK = 64
_GROWTH = 1.2
_TOLERANCE = 0.05
_QUIET_LOOKS = 3
"""Hadamard orders pass through plateaus that last two."""
_log = logging.getLogger(__name__)


class Convergence:
    """The image is done once a fifth more readings has barely changed it, time after time."""

    def __init__(self, solver: Solver) -> None:
        self._next_look = _FIRST_LOOK
        self._solver = solver
        self._image: np.ndarray | None = None
        self._quiet_looks = 0

    def is_reached(self, run: Run) -> bool:
        from ..analysis.pictures import Recipe
        from ..reconstruction.bench_model.coverage import find_incomplete

        readings = len(run.pattern_rows)
        if readings < self._next_look:
            return False
        self._next_look = _GROWTH * readings
        if find_incomplete(run.patterns):
            return False  # A wrong picture can stop changing too.
        before, image = self._image, self._solver.solve(run.total, Recipe()).values
        self._image = image
        quiet = before is not None and np.std(image - before) < _TOLERANCE * np.std(image)
        self._quiet_looks = self._quiet_looks + 1 if quiet else 0
        return self._quiet_looks >= _QUIET_LOOKS


@contextmanager
def watching(snapshot: Callable[[], Run], control: Control) -> Iterator[None]:
    from ..analysis.solver_process import ProcessSolver

    ended, solver = threading.Event(), ProcessSolver()

    def watch() -> None:
        convergence = Convergence(solver)
        try:
            with closing(solver), suppress(CancelledError):
                solver.start()
                while not control.good_enough and not ended.wait(0.02):
                    control.good_enough = convergence.is_reached(snapshot())
        except ValueError, OSError, MemoryError:
            _log.warning("Cannot tell when the image is done; the scan goes on", exc_info=True)

    # It is not joined: the end of a scan must not wait for a solver either.
    threading.Thread(target=watch, name="convergence", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
