"""Background work of which only the newest request matters."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from PySide6.QtCore import QObject, QTimer

from .background import Progress, in_background

_TYPING_PAUSE_MILLISECONDS = 120


class Newest(QObject):
    """Runs one job at a time. A new request cancels the one under way and hides its result."""

    def __init__(
        self,
        parent: QObject,
        done: Callable[[Any], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        super().__init__(parent)
        self._done, self._failed = done, failed
        self._wanted: Callable[[Progress], Any] | None = None
        self._running = False
        self._pause = QTimer(self, interval=_TYPING_PAUSE_MILLISECONDS, singleShot=True)
        self._pause.timeout.connect(self._start)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def request(self, work: Callable[[Progress], Any] | None) -> None:
        self._wanted = work
        self._pause.start()

    def _start(self) -> None:
        work = self._wanted
        if self._running or work is None:
            return

        def progress(done: int, total: int) -> None:
            if self._wanted is not work:
                raise CancelledError

        def finish(report: Callable[[Any], object], outcome: object) -> None:
            self._running = False
            if self._wanted is work:
                self._wanted = None
                report(outcome)
            else:
                self._start()

        self._running = True
        in_background(
            self,
            lambda: work(progress),
            lambda result: finish(self._done, result),
            lambda error: finish(self._failed, error),
        )
