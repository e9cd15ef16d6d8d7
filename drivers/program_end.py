"""Closes what is still open when the program ends, so that no light is left on."""

import atexit
import ctypes
import logging
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

_CTRL_CLOSE_EVENT = 2
_closers: list[Callable[[], None]] = []


def close_at_end(close: Callable[[], None], has_instruments: bool) -> Callable[[], None]:
    """Call `close` when the program ends. Returns the function that takes this back."""
    _closers.append(close)
    if sys.platform == "win32":
        _watch_console()
    if has_instruments and threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGBREAK")):
            # Left alone these end Python on the spot. A program's own handlers stay.
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, lambda number, _: sys.exit(128 + number))
    return lambda: _closers.remove(close) if close in _closers else None


@atexit.register
def _close_all() -> None:
    # Oldest first: a station has to stop its scan before the bench under that scan is closed.
    for close in list(_closers):
        try:
            close()
        except Exception:
            logging.getLogger(__name__).exception("Closing failed as the program ended")


def _on_console_event(event: int) -> bool:
    """Runs on a thread of its own. Windows ends the process when it returns, or after 5 s."""
    if event == _CTRL_CLOSE_EVENT:
        _close_all()
    return False


@cache
def _watch_console() -> object:
    """A closed console runs neither Python's signal handlers nor atexit."""
    windows: Any = ctypes
    handler = windows.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(_on_console_event)
    windows.windll.kernel32.SetConsoleCtrlHandler(handler, True)
    return handler  # The cache keeps it alive.
