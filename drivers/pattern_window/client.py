"""The pattern window as drivers use it: choose a screen, cover it, and show frames."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import InstrumentError, retry
from ..projectors.mosaic import Mosaic
from .process import ScreenFault, WindowProcess

WHITE = 0xFFFFFF
_CUT_RATES = (23, 29, 59, 119)
_TIMED_SWAPS = 60
_SWAP_TOLERANCE = 0.1


class ScreenInfo(NamedTuple):
    """A screen, measured in its own pixels."""

    name: str
    rows: int
    columns: int
    refresh_rate: float
    primary: bool

    def __str__(self) -> str:
        return f"{self.name} ({self.columns} x {self.rows}{', main' if self.primary else ''})"

    @property
    def frame_period(self) -> float:
        """Windows may cut 59.94 Hz to 59, and an exposure that long would outlast its frame."""
        rate = self.refresh_rate
        return 1.001 / (rate + 1) if rate in _CUT_RATES else 1 / rate


def choose_screen(
    screens: list[ScreenInfo], name: str | None, shape: tuple[int, int] | None = None
) -> ScreenInfo:
    """The screen of that name; without a name, the only one of that shape or besides the main."""
    listed = ", ".join(map(str, screens))
    if name:
        screens = [screen for screen in screens if screen.name == name]
        if not screens:
            raise InstrumentError(
                f"There is no screen {name!r}; check its cable, or choose from {listed}."
            )
    elif not shape:
        screens = [screen for screen in screens if not screen.primary]
    screens = [screen for screen in screens if shape in (None, (screen.rows, screen.columns))]
    if len(screens) > 1:
        raise InstrumentError(f"Several screens fit; set screen to one of {listed}.")
    if not screens:
        resolution = f" at {shape[1]} x {shape[0]}" if shape else ""
        raise InstrumentError(
            f"The projector is not among the screens ({listed}); connect its video cable and "
            f"extend the desktop onto it{resolution}."
        )
    return screens[0]


class PatternWindow:
    """Frames are mosaics of 0xRRGGBB words, as large as the screen."""

    def __init__(self) -> None:
        self.has_opengl = False
        self._child: WindowProcess | None = None
        self._cover: tuple[str, tuple[int, int], int] | None = None

    def screens(self) -> list[ScreenInfo]:
        return [ScreenInfo(*screen) for screen in retry(lambda: self._ask("screens"))]

    def cover(self, screen: ScreenInfo, dark: int) -> None:
        """Fill the screen with the colour `dark`, which is also the window's last frame."""
        cover = screen.name, (screen.rows, screen.columns), dark
        self.has_opengl = retry(lambda: self._ask("cover", *cover))
        self._cover = cover

    def waits_for_refresh(self, frame_period: float) -> bool:
        """Time a second of dark frames. Software OpenGL, which Qt falls back on, never waits."""
        if not (self.has_opengl and self._cover):
            return False
        _, shape, colour = self._cover
        dark = Mosaic.uniform(colour, shape)
        times = retry(lambda: self.present([dark] * _TIMED_SWAPS))
        return bool(abs(np.median(np.diff(times)) / frame_period - 1) < _SWAP_TOLERANCE)

    def present(self, frames: Sequence[Mosaic]) -> list[float]:
        """Show one frame per refresh. Returns the times at which they were swapped.

        Raises ReadingFailed if the process hung or crashed; the next call starts another.
        """
        return self._ask("present", frames)

    def check(self) -> None:
        """Raises as `present` does if the last frame may no longer be on the screen."""
        self.present([])

    def close(self) -> None:
        self._cover = None
        self._stop()

    def _start(self) -> WindowProcess:
        return WindowProcess()

    def _stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop()

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            if self._child is None:
                self._child = self._start()
                if self._cover:
                    self._child.call("cover", *self._cover)
            return self._child.call(method, *arguments)
        except ScreenFault:
            raise
        except BaseException:
            self._stop()  # An interrupted call would leave its reply for the next one.
            raise
