"""A second screen, lit by the pixels that the pattern window really drew."""

import numpy as np

from ..projectors.geometry import GeometrySettings
from ..projectors.mosaic import Mosaic
from ..simulation import Optics
from .mirrors import Mirrors
from .video import FRAME_PERIOD, OffscreenWindow

_LATENCY_FRAMES = 3


class ScreenEmulator:
    def __init__(
        self,
        optics: Optics,
        geometry: GeometrySettings,
        name: str | None,
        shape: tuple[int, int],
        on_level: int,
    ) -> None:
        self.mirrors = Mirrors(optics, geometry)
        self.window = OffscreenWindow(name or "Projector", shape, optics.clock, self._show)
        self.faults = self.window.faults
        self._on_level = on_level

    def _show(self, frame: Mosaic | None) -> None:
        frame = frame or Mosaic.uniform(0, self.window.shape)
        grey = sum(frame.cells.astype(np.uint32) >> shift & 0xFF for shift in (0, 8, 16)) / (
            3 * self._on_level
        )
        light = np.minimum(grey, 1).astype(np.float32)
        self.mirrors.hold(frame.with_cells(light), (1 + _LATENCY_FRAMES) * FRAME_PERIOD)
