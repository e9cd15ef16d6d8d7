"""What all projectors do alike: place patterns, stay dark while off, and clean up."""

from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from ...common.progress import Progress
from ..clock import Clock
from ..errors import InstrumentError, retry
from ..protocols import Region
from .geometry import Geometry, GeometrySettings, Panel
from .mosaic import Mosaic


class MirrorProjector(ABC):
    """A subclass connects to its device and holds one picture of mirror states on it."""

    frame_period = 0.0
    has_light = False
    emulator: Any = None

    def __init__(self, panel: Panel, settings: GeometrySettings, clock: Clock | None) -> None:
        self.geometry = Geometry(panel, settings)
        self._clock = clock or Clock()
        self._identity: dict[str, Any] = {}
        self._opened: ExitStack | None = None
        self._lit = False
        self._wanted: Mosaic | None = None

    def open(self) -> None:
        self.close()
        self._lit, self._wanted = False, None
        self._opened = ExitStack()
        try:
            self._connect(self._opened)
            self._refresh()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        opened, self._opened = self._opened, None
        self._lit = False
        if opened:
            with suppress(InstrumentError):
                opened.close()

    def describe(self) -> dict[str, Any]:
        settings = self.geometry.settings.model_dump(mode="json")
        return settings | {"mirrors": list(self.geometry.panel.shape)} | self._identity

    def field(self, shape: tuple[int, int], region: Region | None = None) -> Region:
        return self.geometry.field(shape, region)

    def show(self, pattern: np.ndarray, region: Region | None = None) -> None:
        self._wanted = self.geometry.mirrors(pattern, region)
        self._refresh()

    def set_light(self, on: bool) -> None:
        self._lit = on
        self._refresh()

    @abstractmethod
    def check_shown(self) -> None:
        """Ask the device whether it still holds its picture."""

    @abstractmethod
    def _connect(self, cleanup: ExitStack) -> None:
        """Open the device, and put on `cleanup` whatever makes it safe and frees it."""

    @abstractmethod
    def _hold(self, mirrors: Mosaic) -> None:
        """Show these mirror states until further notice. May be repeated after a failure."""

    def _refresh(self) -> None:
        self._check_open()
        mirrors = self._wanted if self._lit and self._wanted else self.geometry.dark()
        retry(lambda: self._hold(mirrors))

    def _batch_mirrors(self, patterns: np.ndarray, region: Region | None) -> Mosaic:
        """As with `show`, a projector that is off stays dark."""
        return self.geometry.mirrors(patterns if self._lit else np.zeros_like(patterns), region)

    def _resize(self, panel: Panel) -> None:
        self.geometry = Geometry(panel, self.geometry.settings)

    def _check_open(self) -> None:
        if self._opened is None:
            raise InstrumentError("The projector is not connected; connect the bench first.")

    def _check_batch(self, patterns: np.ndarray, most: int) -> None:
        self._check_open()
        if np.ndim(patterns) != 3 or not 0 < len(patterns) <= most:
            raise ValueError(
                f"A batch is a stack of 1 to {most} patterns, not of shape {np.shape(patterns)}."
            )


def report(progress: Progress | None, done: int, total: int) -> None:
    if progress:
        progress(done, total)
