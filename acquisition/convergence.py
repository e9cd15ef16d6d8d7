"""Tells a scan when its image has stopped improving. The solving is done on another thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from .control import Control

if TYPE_CHECKING:
    from ..storage import Run

_FIRST_LOOK = 64
_GROWTH = 1.2
_TOLERANCE = 0.05
_QUIET_LOOKS = 3
"""Hadamard orders pass through plateaus that last two."""
_log = logging.getLogger(__name__)


class Convergence:
    """The image is done once a fifth more readings has barely changed it, time after time."""

    def __init__(self) -> None:
        self._next_look = _FIRST_LOOK
        self._solver = None
        self._image: np.ndarray | None = None
        self._quiet_looks = 0

    def is_reached(self, run: "Run") -> bool:
        from ..reconstruction import Reconstructor
        from ..reconstruction.diagnosis.coverage import find_incomplete

        readings = len(run.pattern_rows)
        if readings < self._next_look:
            return False
        self._next_look = _GROWTH * readings
        if find_incomplete(run.patterns):
            return False  # A wrong picture can stop changing too.
        self._solver = self._solver or Reconstructor(run.planned_patterns)
        before, image = self._image, self._solver.solve(run.readings, run.dark, noise=run.noise)
        self._image = image
        quiet = before is not None and np.std(image - before) < _TOLERANCE * np.std(image)
        self._quiet_looks = self._quiet_looks + 1 if quiet else 0
        return self._quiet_looks >= _QUIET_LOOKS


@contextmanager
def watching(snapshot: Callable[[], "Run"], control: Control) -> Iterator[None]:
    ended = threading.Event()

    def watch() -> None:
        convergence = Convergence()
        try:
            while not control.good_enough and not ended.wait(0.02):
                control.good_enough = convergence.is_reached(snapshot())
        except (ValueError, MemoryError):
            _log.warning("Cannot tell when the image is done; the scan goes on", exc_info=True)

    # It is not joined: the end of a scan must not wait for a solver either.
    threading.Thread(target=watch, name="convergence", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
