"""A `Worker` for widgets: it waits for a pause in typing, and reports on the GUI thread."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial
from operator import call
from typing import Any

from PySide6.QtCore import QObject, QTimer

from ....common.progress import Progress
from ....common.worker import Worker
from .background import run_into, when_done

_TYPING_PAUSE_MILLISECONDS = 120


class Newest(QObject):
    """Runs one job at a time. A new request cancels the one under way and drops its result.

    Example:
        self.previewing = Newest(self, self.show_picture, self.show_error)
        self.previewing.request(lambda progress: make_picture(options, progress))
    """

    def __init__(
        self,
        parent: QObject,
        done: Callable[[Any], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        super().__init__(parent)
        self._done, self._failed = done, failed
        self._wanted: Callable[[Progress], Any] | None = None
        self._worker = Worker[Callable[[], None]]("newest", call, holds_exit=True)
        self._outcome: Future[Any] = Future()
        self._pause = QTimer(self, interval=_TYPING_PAUSE_MILLISECONDS, singleShot=True)
        self._pause.timeout.connect(self._start)

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def request(self, work: Callable[[Progress], Any] | None) -> None:
        """Run `work(progress)` after a short pause. None only cancels."""
        self._wanted = work
        self._pause.start()

    def _start(self) -> None:
        work, future = self._wanted, Future[Any]()
        if work is None:
            return

        def progress(done: int, total: int) -> None:
            if self._wanted is not work:
                raise CancelledError

        def finish(report: Callable[[Any], object], outcome: object) -> None:
            if self._wanted is work and self._outcome is future:
                self._wanted = None
                report(outcome)

        self._outcome.cancel()  # The worker will skip it, if it has not begun.
        self._outcome = future
        self._worker.submit(partial(run_into, future, partial(work, progress)))
        when_done(self, future, partial(finish, self._done), partial(finish, self._failed))
