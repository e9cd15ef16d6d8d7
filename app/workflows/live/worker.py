"""A thread that always works on the newest request."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Worker(Generic[T]):
    def __init__(self, name: str, work: Callable[[T], None]) -> None:
        self._waiting: T | None = None
        self._closed = False
        self._work = work
        self._working = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        with self._changed:
            return self._working or self._waiting is not None

    def submit(self, request: T) -> None:
        """Takes the place of a request that has not been started."""
        with self._changed:
            self._waiting = request
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def join(self, timeout: float) -> None:
        self._thread.join(timeout)

    def _serve(self) -> None:
        while (request := self._take()) is not None:
            try:
                self._work(request)
            except Exception:
                _log.exception("The %s worker failed", self._thread.name)

    def _take(self) -> T | None:
        with self._changed:
            self._working = False
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            request, self._waiting = self._waiting, None
            self._working = not self._closed
            return None if self._closed else request
