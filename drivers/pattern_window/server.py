"""Answers the parent's requests, and notices when the screen is no longer ours."""

import os
import pickle
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Any

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtGui import QGuiApplication, QScreen

from ..projectors.mosaic import Mosaic
from .window import Window, make_window, pixel_shape

_EXPOSE_TIMEOUT = 10.0
# Going dark takes one frame, unless the graphics driver hangs.
_SECONDS_TO_GO_DARK = 3.0


class Server(QObject):
    """The parent calls `screens`, `cover`, `present`, `read_back` and `unplug` by name."""

    _requested = Signal(object)
    _orphaned = Signal()

    def __init__(self, application: QGuiApplication, replies: IO[bytes]) -> None:
        super().__init__()
        self._application = application
        self._replies = replies
        self._window: Window | None = None
        self._screen: QScreen | None = None
        self._dark = Mosaic.uniform(0, (1, 1))
        self._requested.connect(self._answer)
        self._orphaned.connect(self._finish)
        application.screenRemoved.connect(self._leave_screen)

    def listen(self, requests: IO[bytes]) -> None:
        """Runs on its own thread until the parent closes the pipe or dies."""
        try:
            while True:
                self._requested.emit(pickle.load(requests))
        except EOFError, OSError, pickle.UnpicklingError:
            self._orphaned.emit()
        time.sleep(_SECONDS_TO_GO_DARK)
        os._exit(1)

    @Slot(object)
    def _answer(self, request: tuple[str, tuple[Any, ...]]) -> None:
        method, arguments = request
        try:
            reply = getattr(self, method)(*arguments)
        except Exception as error:
            reply = OSError(str(error))
        try:
            self._replies.write(pickle.dumps(reply))
            self._replies.flush()
        except OSError:
            self._finish()

    def _by_name(self) -> dict[str, QScreen]:
        """Screens by name. Windows gives two monitors of one model the same name."""
        seen: Counter[str] = Counter()
        screens = {}
        for screen in sorted(self._application.screens(), key=_position):
            name = screen.name() or "screen"
            seen[name] += 1
            screens[name if seen[name] == 1 else f"{name} #{seen[name]}"] = screen
        return screens

    def screens(self) -> list[tuple[str, int, int, float, bool]]:
        primary = self._application.primaryScreen()
        return [
            (name, *pixel_shape(screen), screen.refreshRate(), screen == primary)
            for name, screen in self._by_name().items()
        ]

    def cover(self, name: str, shape: tuple[int, int], dark: int) -> bool:
        self._screen = self._by_name().get(name)
        if self._screen is None:
            raise OSError(f"The screen {name} has gone; check its cable and power.")
        self._dark = Mosaic.uniform(dark, shape)
        self._window = make_window(self._screen, self._dark)
        self._window.showFullScreen()
        deadline = time.monotonic() + _EXPOSE_TIMEOUT
        while self._fault() and time.monotonic() < deadline:
            self._application.processEvents()
            time.sleep(0.002)
        self.present([self._dark])
        return self._window.has_opengl

    def present(self, frames: Sequence[Mosaic]) -> list[float]:
        return [time.perf_counter() for _ in self._showing(frames)]

    def read_back(self, frames: Sequence[Mosaic]) -> list[Mosaic]:
        """Present the frames, and return what each one put on the screen."""
        return [window.drawn() for window in self._showing(frames)]

    def unplug(self) -> None:
        """For emulated benches, which have no cable to pull."""
        self._application.screenRemoved.emit(self._screen)

    def _showing(self, frames: Sequence[Mosaic]) -> Iterator[Window]:
        if fault := self._fault():
            raise OSError(fault)
        assert self._window
        for frame in frames:
            self._window.present(frame)
            yield self._window

    def _fault(self) -> str:
        window, screen = self._window, self._screen
        if window is None or screen is None:
            return "The projector's screen has gone; check its video cable and power."
        if pixel_shape(screen) != self._dark.shape:
            return "The projector's screen changed its resolution; connect the bench again."
        if not window.isExposed():
            return "The pattern window was closed or hidden; connect the bench again."
        if window.screen() != screen or window.size() != screen.size():
            return (
                "The pattern window does not fill the projector's screen; remove any panel or "
                "window rule from that screen, then connect the bench again."
            )
        return ""

    @Slot(QScreen)
    def _leave_screen(self, screen: QScreen) -> None:
        """The system would move the window, and its flashing, onto the user's own screen."""
        if self._window and screen == self._screen:
            self._window.hide()
            self._screen = None

    @Slot()
    def _finish(self) -> None:
        try:
            if not self._fault():
                self.present([self._dark])
        finally:
            self._application.exit()


def _position(screen: QScreen) -> tuple[int, int]:
    return screen.geometry().x(), screen.geometry().y()
