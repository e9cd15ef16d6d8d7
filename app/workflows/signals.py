"""The signals that ask the program to end, which has to leave the bench dark first."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def handling_signals(handler: Callable[[int, Any], object]) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in _STOP_SIGNALS):
                # Under nohup a hang-up is ignored, and has to stay so.
                if number and (number.name, signal.getsignal(number)) != ("SIGHUP", signal.SIG_IGN):
                    restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
