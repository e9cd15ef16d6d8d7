"""Closes what is still open when the program ends or is suspended, so that no light is left on."""

import atexit
import ctypes
import logging
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

_CTRL_CLOSE_EVENT = 2
_closers: dict[Callable[[], None], bool] = {}
"""Each with whether it closes real instruments that are connected."""


def close_at_end(
    close: Callable[[], None], has_instruments: bool, is_connected: bool = False
) -> Callable[[], object]:
    """Call `close` when the program ends. Returns the function that takes this back.

    While any `is_connected`, Ctrl-Z closes everything too.
    """
    _closers[close] = is_connected
    if sys.platform == "win32":
        _watch_console()
    if has_instruments and threading.current_thread() is threading.main_thread():
        handlers = {"SIGTERM": _exit, "SIGHUP": _exit, "SIGBREAK": _exit, "SIGTSTP": _suspend}
        for name, handler in handlers.items():
            # Left alone these stop Python on the spot. A program's own handlers stay.
            if (number := getattr(signal, name, 0)) and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, handler)
    return lambda: _closers.pop(close, None)


def _exit(number: int, _: object) -> None:
    sys.exit(128 + number)


def _suspend(number: int, _: object) -> None:
    """A suspended program keeps its instruments, so no guard could reach them."""
    if any(list(_closers.values())):
        import psutil

        # Ctrl-Z has stopped the pattern window too, which has to answer before the bench closes.
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                child.resume()
        _close_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    signal.signal(number, _suspend)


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
