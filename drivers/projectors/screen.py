"""Any second screen as the projector: an office projector, an LCD or an SLM."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Self

import numpy as np

from ...common.settings import setting
from ..clock import Clock
from ..pattern_window.client import WHITE, PatternWindow, choose_screen
from ..pattern_window.process import NoDisplay
from ..protocols import Found
from .base import MirrorProjector
from .geometry import GeometrySettings, Panel
from .mosaic import Mosaic

if TYPE_CHECKING:
    from ..simulation import Optics

USUAL_PANEL = Panel(800, 1280)
"""Stands in for the screen's size until it is connected."""


class ScreenSettings(GeometrySettings):
    screen: str | None = setting(
        None, "Screen", "Its name. Automatic takes the only screen besides the main one."
    )
    on_level: int = setting(
        255,
        "Level of on",
        "Grey level of a pixel that is on; for an SLM, the level that passes most light.",
        advanced=True,
        ge=1,
        le=255,
    )


class Screen(MirrorProjector):
    Settings = ScreenSettings
    frame_period = 1 / 60
    settling_time = 0.25
    goes_dark_by_itself = True
    """The pattern window ends with the program."""

    def __init__(
        self,
        settings: ScreenSettings,
        window: PatternWindow | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(USUAL_PANEL, settings, clock)
        self.settings = settings
        self._window = window or PatternWindow()
        self._on = np.uint32(WHITE // 255 * settings.on_level)

    @classmethod
    def emulated(cls, settings: ScreenSettings, optics: Optics) -> Self:
        from ..emulators.screen import ScreenEmulator

        emulator = ScreenEmulator(
            optics, settings, settings.screen, USUAL_PANEL.shape, settings.on_level
        )
        driver = cls(settings, emulator.window, optics.clock)
        driver.emulator = emulator
        return driver

    @staticmethod
    def discover() -> list[Found]:
        """Every screen but the main one. Without a desktop there is none."""
        with closing(PatternWindow()) as window:
            try:
                screens = window.screens()
            except NoDisplay:
                return []
        return [Found(f"Screen {one}", {"screen": one.name}) for one in screens if not one.primary]

    def identity(self) -> str:
        return f"the screen {self.settings.screen or 'besides the main one'}"

    def check_shown(self) -> None:
        self._window.check()

    def _connect(self, cleanup: ExitStack) -> None:
        cleanup.callback(self._window.close)
        screen = choose_screen(self._window.screens(), self.settings.screen)
        self._window.cover(screen, int(self._on) * self.settings.inverted)
        self._resize(Panel(screen.rows, screen.columns))
        self.frame_period = screen.frame_period
        self._identity = {
            "model": f"Screen {screen}",
            "screen": screen.name,
            "refresh_rate": screen.refresh_rate,
            "waits_for_refresh": self._window.waits_for_refresh(self.frame_period),
        }

    def _hold(self, mirrors: Mosaic) -> None:
        self._window.present([mirrors.with_cells(mirrors.cells * self._on)])
