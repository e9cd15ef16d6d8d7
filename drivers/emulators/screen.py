"""A second screen, lit by the pixels that the pattern window really drew."""

import numpy as np

from ..projectors.mosaic import Mosaic
from ..projectors.screen import USUAL_PANEL, ScreenSettings
from ..simulation import Optics
from .mirrors import Mirrors
from .video import FRAME_PERIOD, OffscreenWindow

_LATENCY_FRAMES = 3


class ScreenEmulator:
    def __init__(self, optics: Optics, settings: ScreenSettings) -> None:
        self.mirrors = Mirrors(optics, settings)
        name = settings.screen or "Projector"
        self.window = OffscreenWindow(name, USUAL_PANEL.shape, optics.clock, self._show)
        self.faults = self.window.faults
        self._on_level = settings.on_level

    def _show(self, frame: Mosaic | None) -> None:
        frame = frame or Mosaic.uniform(0, self.window.shape)
        grey = sum(frame.cells.astype(np.uint32) >> shift & 0xFF for shift in (0, 8, 16)) / (
            3 * self._on_level
        )
        light = np.minimum(grey, 1).astype(np.float32)
        self.mirrors.hold(frame.with_cells(light), (1 + _LATENCY_FRAMES) * FRAME_PERIOD)
