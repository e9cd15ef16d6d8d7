"""A thread that always works on the newest request."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError

_log = logging.getLogger(__name__)


class Worker[T]:
    """Calls `work(request)` off the caller's thread, and skips requests that it has no time for.

    Its thread, called `name`, runs only while there is work. To give way to a newer request,
    `work` raises CancelledError when `superseded` is true. With `holds_exit`, Python waits for
    the work before it exits.

    >>> worker = Worker("printer", print)
    >>> worker.submit("frame 1"); worker.join(timeout=5)
    frame 1
    """

    def __init__(self, name: str, work: Callable[[T], object], holds_exit: bool = False) -> None:
        self._name, self._work, self._daemon = name, work, not holds_exit
        self._waiting: T | None = None
        self._closed = False
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return self._thread is not None

    @property
    def superseded(self) -> bool:
        """Whether a newer request is waiting, or the worker has been closed."""
        return self._closed or self._waiting is not None

    def submit(self, request: T) -> None:
        """Takes the place of a request that has not been started."""
        with self._lock:
            self._waiting = request
            if not self._thread:
                self._thread = threading.Thread(
                    target=self._serve, name=self._name, daemon=self._daemon
                )
                self._thread.start()

    def close(self) -> None:
        """Start no more work. Returns at once."""
        self._closed = True

    def join(self, timeout: float | None = None) -> None:
        """Wait until there is no work left."""
        if thread := self._thread:
            thread.join(timeout)

    def _serve(self) -> None:
        while (request := self._take()) is not None:
            try:
                self._work(request)
            except CancelledError:
                pass
            except Exception:
                _log.exception("The %s worker failed", self._name)

    def _take(self) -> T | None:
        with self._lock:
            request, self._waiting = None if self._closed else self._waiting, None
            if request is None:
                self._thread = None
            return request
