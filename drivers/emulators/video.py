"""A video cable: the real pattern window runs off screen, and what it drew comes out here."""

import json
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from ..clock import Clock
from ..pattern_window.client import PatternWindow, ScreenInfo
from ..pattern_window.process import WindowProcess
from ..projectors.mosaic import Mosaic
from .faults import Faults

FRAME_PERIOD = 1 / 60
_SOFTWARE_SWAP = 0.004
_DESKTOP = "Emulated desktop"
Glitch = Literal["drop", "repeat", "late", "replace"]


class OffscreenWindow(PatternWindow):
    """Gives `receive` one frame per refresh, and None when the signal ends.

    Of its `faults`, an unplug removes the screen; the others end the window's process.
    """

    def __init__(
        self,
        name: str,
        shape: tuple[int, int],
        clock: Clock,
        receive: Callable[[Mosaic | None], None],
    ) -> None:
        super().__init__()
        self.name, self.shape = name, shape
        self.scale = 1.0
        """The desktop's display scaling, from the next connection on."""
        self.vsync = True
        """False is software OpenGL, whose swaps do not wait for the screen."""
        self.faults = Faults()
        self._clock = clock
        self._receive = receive
        self._glitches: dict[int, Glitch] = {}
        self._frames = 0
        self._last: Mosaic | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def glitch(self, kind: Glitch, after: int = 0) -> None:
        """Spoil the frame that follows `after` good ones.

        It is dropped, repeated, or replaced by the one before, none of which the window notices;
        or it is late, which repeats the one before and shows in the swap times.
        """
        self._glitches[self._frames + after] = kind

    def screens(self) -> list[ScreenInfo]:
        """Off screen, Qt makes any of them the main one."""
        return [one._replace(primary=one.name == _DESKTOP) for one in super().screens()]

    def cover(self, screen: ScreenInfo, dark: int) -> None:
        super().cover(screen, dark)
        self.has_opengl = True
        self._refresh(Mosaic.uniform(dark, self.shape))

    def present(self, frames: Sequence[Mosaic]) -> list[float]:
        fault = self.faults.next()
        if fault == "unplug":
            self._ask("unplug")
            self._receive(None)
        elif fault:
            self._child = self._child or self._start()
            self._child.process.kill()
            self._child.process.wait()
        times, drawn = [], self._draw(frames)
        if not self.vsync:
            # Each is drawn over before the screen comes to show it, except the last.
            for _ in drawn[:-1]:
                self._clock.sleep(_SOFTWARE_SWAP)
                times.append(self._clock.now())
            drawn = drawn[-1:]
        for frame in drawn:
            glitch = self._glitches.pop(self._frames, None)
            self._frames += 1
            if glitch in ("late", "replace"):
                self._refresh(self._last)
            if glitch not in ("drop", "replace"):
                self._refresh(frame)
            times.append(self._clock.now())
            if glitch == "repeat":
                self._refresh(frame)
                times = [time + FRAME_PERIOD for time in times]
        return times

    def _draw(self, frames: Sequence[Mosaic]) -> list[Mosaic]:
        """Reading a screen back is slow, so a frame that is sent many times is drawn once."""
        distinct = {id(frame): frame for frame in frames}
        drawn = self._ask("read_back", list(distinct.values()))
        by_id = dict(zip(distinct, drawn, strict=True))
        return [by_id[id(frame)] for frame in frames]

    def _refresh(self, frame: Mosaic | None) -> None:
        due = self._clock.now() + FRAME_PERIOD
        self._last = frame
        self._receive(frame)
        self._clock.sleep(due - self._clock.now())

    def _start(self) -> WindowProcess:
        rows, columns = self.shape
        screens = [{"name": _DESKTOP, "width": 640, "height": 480}]
        if not self.faults.unplugged:
            screens.append({"name": self.name, "x": 640, "width": columns, "height": rows})
        dpi = {"logicalBaseDpi": 96, "logicalDpi": round(96 * self.scale)}
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        layout = json.dumps({"screens": [screen | dpi for screen in screens]})
        Path(self._folder.name, "screens.json").write_text(layout, encoding="utf-8")
        self.faults.handles += 1
        # Qt splits this argument at colons, so the path cannot have a Windows drive in it.
        return WindowProcess(
            "-platform", "offscreen:configfile=screens.json", folder=self._folder.name
        )

    def _stop(self) -> None:
        super()._stop()
        folder, self._folder = self._folder, None
        if folder:
            folder.cleanup()
            self.faults.handles -= 1
