"""TI's LightCrafter 4500: set up over USB, with its pixels sent over HDMI."""

from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import model_validator

from ...common.progress import Progress
from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, retry
from ..pattern_window.client import WHITE, PatternWindow, choose_screen
from ..protocols import Found, Region
from .base import MirrorProjector, report
from .dlp_usb import LED_BITS, DlpLink
from .dlpc350 import (
    BOARD,
    HELD_PLANE,
    PANEL,
    PLANE_BITS,
    PLANES,
    SHORTEST_EXPOSURE,
    TRIGGER_GAP,
    Dlpc350,
    pad_to_frame,
)
from .frame_markers import MARKER, MarkerReader, check_swap_times
from .geometry import GeometrySettings
from .mosaic import Mosaic

if TYPE_CHECKING:
    from ..simulation import Optics

# The factory levels. White lights all three, and at level 64 they draw the 4.3 A allowed in all.
_HIGHEST_LEVEL = {"red": 104, "green": 135, "blue": 130, "white": 64, "none": 0}
_ONE_PLANE, _ALL_PLANES = range(HELD_PLANE, HELD_PLANE + 1), range(PLANES)
_BATCH_FRAMES = 60
_LEAD_FRAMES, _TAIL_FRAMES = 2, 6
"""Dark frames around a batch; the tail pushes it through the compositor and the board's buffer."""
_SPARE_FRAMES = 12
"""For the sequencer's run before the first frame and after the last."""


class LightCrafter4500Settings(GeometrySettings):
    led: Literal["green", "red", "blue", "white", "none"] = setting(
        "green", "LED", "Which LED lights the patterns; none with an external source."
    )
    led_level: int | None = setting(
        None, "LED level", "Current, in the board's steps. Automatic is the limit.", ge=0, le=255
    )
    fast: bool = setting(
        False, "24 patterns per frame", "Needs a triggered detector and a bit-exact video path."
    )
    screen: str | None = setting(
        None, "Screen", "Its name. Automatic finds the 912 x 1140 one.", advanced=True
    )
    board: int | None = setting(
        None, "Board", "Which board, where several are plugged in.", advanced=True, ge=1
    )

    @model_validator(mode="after")
    def _check_current(self) -> Self:
        if self.led != "none" and self.level > _HIGHEST_LEVEL[self.led]:
            raise ValueError(
                f"led_level {self.level} is too much current for {self.led} light; "
                f"use {_HIGHEST_LEVEL[self.led]} or less."
            )
        return self

    @property
    def level(self) -> int:
        return _HIGHEST_LEVEL[self.led] if self.led_level is None else self.led_level


class LightCrafter4500(MirrorProjector):
    Settings = LightCrafter4500Settings
    frame_period = 1 / 60
    settling_time = 0.1

    def __init__(
        self,
        settings: LightCrafter4500Settings,
        hid: Any = None,
        window: PatternWindow | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(PANEL, settings, clock)
        self.settings = settings
        self.has_light = settings.led != "none"
        self._link = DlpLink(BOARD, hid)
        self._board = Dlpc350(self._link, self._clock)
        self._window = window or PatternWindow()
        self._planes: range | None = None
        self._frames: list[Mosaic] = []
        self._count = 0
        self._markers = MarkerReader()

    @classmethod
    def emulated(cls, settings: LightCrafter4500Settings, optics: Optics) -> Self:
        from ..emulators.dlpc350 import Dlpc350Emulator

        emulator = Dlpc350Emulator(
            optics, settings, settings.screen, external_source=settings.led == "none"
        )
        driver = cls(settings, emulator, emulator.window, optics.clock)
        driver.emulator = emulator
        return driver

    @staticmethod
    def discover() -> list[Found]:
        return DlpLink(BOARD).discover()

    def identity(self) -> str:
        return f"the {BOARD.name} number {self.settings.board or 1}"

    def set_light(self, on: bool) -> None:
        self._check_open()
        if on:
            super().set_light(True)
            retry(lambda: self._board.enable_leds(self.has_light))
        elif self.has_light:
            retry(lambda: self._board.enable_leds(False))
            with suppress(InstrumentError):  # The light is out, even if the screen has gone.
                super().set_light(False)
        else:
            super().set_light(False)

    def darken(self) -> None:
        """In place of `open`, for a board that was left on. This needs no screen."""
        with closing(self._link):
            self._link.open(self.settings.board)
            retry(self._board.shut_down)

    def check_shown(self) -> None:
        self._window.check()
        retry(self._board.check_running)

    def batch_size(self, shape: tuple[int, int]) -> int:
        return _BATCH_FRAMES * PLANES if self.settings.fast else 0

    def widen_trigger_gap(self, seconds: float) -> float:
        """The patterns fill the video frame, so the gap between pulses stays as it is."""
        return TRIGGER_GAP

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Progress | None = None,
    ) -> tuple[int, float]:
        """The video frame sets the period, whatever is asked."""
        self._check_batch(patterns, _BATCH_FRAMES * PLANES)
        marker = np.broadcast_to(MARKER[:, None, None], (PLANES, *patterns.shape[1:]))
        frames = []
        for start in range(0, len(patterns), PLANES):
            report(progress, start, len(patterns))
            frames.append(self._frame(patterns[start : start + PLANES], region))
        ends, dark = [self._frame(marker, region)], [_all_planes(self.geometry.dark())]
        self._frames = dark * _LEAD_FRAMES + ends + frames + ends + dark * _TAIL_FRAMES
        self._count = len(patterns)
        retry(self._prepare_batch)
        report(progress, len(patterns), len(patterns))
        return (len(self._frames) + _SPARE_FRAMES) * PLANES, self._exposure(_ALL_PLANES) * 1e-6

    def play(self) -> None:
        self._check_open()
        if self._planes != _ALL_PLANES:
            raise InstrumentError("No batch is loaded; load one before playing.")
        retry(self._board.resume)
        try:
            times = self._window.present(self._frames)
            self._board.check_running()
        finally:
            retry(self._board.pause)
        check_swap_times(times[_LEAD_FRAMES : 1 - _TAIL_FRAMES], self.frame_period)

    def match(self, values: np.ndarray) -> np.ndarray:
        frames = self._markers.frames(values, -(-self._count // PLANES))
        return frames.reshape(-1, *values.shape[1:])[: self._count]

    def _connect(self, cleanup: ExitStack) -> None:
        settings, board = self.settings, self._board
        # Undone in reverse: the LED goes out before the window uncovers the desktop.
        cleanup.callback(self._window.close)
        cleanup.callback(self._link.close)
        self._link.open(settings.board)
        cleanup.callback(retry, board.shut_down)
        self._planes = None
        firmware = retry(board.wake)
        levels = tuple(settings.level * (LED_BITS[settings.led] >> led & 1) for led in range(3))
        retry(lambda: board.set_led_levels(levels))
        screen = choose_screen(self._window.screens(), settings.screen, PANEL.shape)
        self._window.cover(screen, WHITE * settings.inverted)
        video_rate = retry(board.check_video) if int(firmware.split(".")[0]) >= 2 else 0
        self.frame_period = _frame_period(screen.frame_period, video_rate)
        synchronised = self._window.waits_for_refresh(self.frame_period)
        if settings.fast:
            self._check_speed(synchronised)
        self._identity = {
            "model": BOARD.name,
            "firmware": firmware,
            "screen": screen.name,
            "refresh_rate": screen.refresh_rate,
            "video_rate": video_rate or None,
            "waits_for_refresh": synchronised,
            "led_levels": list(levels),
        }

    def _check_speed(self, synchronised: bool) -> None:
        if not synchronised:
            raise InstrumentError(
                "24 patterns per frame need OpenGL that keeps in step with the screen; install "
                "the graphics driver and turn its vertical sync on, or turn the setting fast off."
            )
        if self._exposure(_ALL_PLANES) < SHORTEST_EXPOSURE:
            raise InstrumentError("24 patterns do not fit in a frame; set the screen to 120 Hz.")

    def _hold(self, mirrors: Mosaic) -> None:
        if self._planes == _ONE_PLANE:
            # Asked before the new frame, so that it cannot disturb that frame's reading.
            self._board.check_running()
        self._window.present([_all_planes(mirrors)])
        if self._planes != _ONE_PLANE:
            self._load_sequence(_ONE_PLANE, self._board.start)

    def _prepare_batch(self) -> None:
        if self._planes != _ALL_PLANES:
            self._window.present([_all_planes(self.geometry.dark())])
            # The first start is the slow one, so it is made before the detector listens.
            self._load_sequence(_ALL_PLANES, self._board.start, self._board.pause)

    def _load_sequence(self, planes: range, *then: Callable[[], None]) -> None:
        self._planes = None
        self._board.load_sequence(planes, LED_BITS[self.settings.led], self._exposure(planes))
        for step in then:
            step()
        self._planes = planes

    def _exposure(self, planes: range) -> int:
        return int(1e6 * self.frame_period / len(planes))

    def _frame(self, patterns: np.ndarray, region: Region | None) -> Mosaic:
        return self._batch_mirrors(pad_to_frame(patterns), region).packed(PLANE_BITS)


def _frame_period(nominal: float, video_rate: float) -> float:
    """The board's own measurement wins. Where the two nearly agree, the shorter one is safe."""
    if not video_rate:
        return nominal
    return min(nominal, 1 / video_rate) if nominal * video_rate > 0.99 else 1 / video_rate


def _all_planes(mirrors: Mosaic) -> Mosaic:
    return mirrors.with_cells(mirrors.cells * np.uint32(WHITE))
