"""Work that runs off the GUI thread and reports back on it."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from ....common.errors import explain
from ....common.progress import Progress
from .placing import column, row
from .text import button, plain_label, show_text

_log = logging.getLogger(__name__)


def when_done[T](
    owner: QObject,
    future: Future[T],
    done: Callable[[T], object],
    failed: Callable[[BaseException], object],
) -> None:
    """Call `done(result)` or `failed(error)` on the GUI thread, unless `owner` is gone by then."""
    # Polling keeps other threads from holding Qt objects; deleting one there would crash.
    timer = QTimer(owner)

    def check() -> None:
        if not future.done():
            return
        timer.stop()
        timer.deleteLater()
        error = CancelledError() if future.cancelled() else future.exception()
        if error is None:
            done(future.result())
            return
        if not isinstance(error, CancelledError):
            _log.warning("Background work failed", exc_info=error)
        failed(error)

    timer.timeout.connect(check)
    timer.start(15)


def run_into[T](future: Future[T], work: Callable[[], T]) -> None:
    """Put the result or the error of `work` into `future`, unless that is cancelled already."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


def in_background[T](
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object],
    failed: Callable[[BaseException], object],
) -> None:
    """Run `work` on a new thread, then `done` or `failed` as for `when_done`.

    `work` must not touch widgets. Quitting waits for it.

    Example:
        in_background(self, lambda: load_run(path), workspace.show_run, workspace.report)
    """
    future: Future[T] = Future()
    threading.Thread(target=run_into, args=(future, work), name="background").start()
    when_done(owner, future, done, failed)


class TaskBar(QWidget):
    """Runs one long job at a time, with its progress, a Cancel button and any error.

    Example:
        task.start("Saving…", lambda progress: save(run, progress), lambda _: task.say("Saved."))
    """

    busy_changed = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.busy = False
        self.message = plain_label()
        self.problem = plain_label(role="problem")
        self._bar = QProgressBar()
        self._cancel_button = button("Cancel", self.cancel)
        self._cancelled = threading.Event()
        self._counts = (0, 0)
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._show_progress)
        running = row(self._bar, self._cancel_button)
        self.setLayout(column(self.message, self.problem, running, margin=0))
        self._set_busy(False)
        self.say("")

    def start[T](self, label: str, work: Callable[[Progress], T], done: Callable[[T], Any]) -> None:
        """Run `work(progress)` in the background, then `done(result)` here. Ignored while busy."""
        if self.busy:
            return
        self._cancelled.clear()
        self._counts = (0, 0)
        self.say(label)
        self._set_busy(True)

        def finish(result: T) -> None:
            self._set_busy(False)
            self.say("")
            done(result)

        in_background(self, lambda: work(self._progress), finish, self._fail)

    def cancel(self) -> None:
        self._cancelled.set()

    def say(self, text: str) -> None:
        show_text(self.message, text)
        show_text(self.problem, "")

    def report(self, error: BaseException) -> None:
        self.say("")
        show_text(self.problem, explain(error))

    def _progress(self, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self._counts = (done, total)

    def _show_progress(self) -> None:
        done, total = self._counts
        self._bar.setMaximum(1000 if total else 0)
        self._bar.setValue(1000 * done // max(total, 1))

    def _fail(self, error: BaseException) -> None:
        self._set_busy(False)
        if isinstance(error, CancelledError):
            self.say("Cancelled.")
        else:
            self.report(error)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self._bar.setVisible(busy)
        self._cancel_button.setVisible(busy)
        self._show_progress()
        if busy:
            self._timer.start()
        else:
            self._timer.stop()
        self.busy_changed.emit(busy)
