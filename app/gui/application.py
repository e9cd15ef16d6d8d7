"""The process around the main window: signals, stray errors and memory."""

import ctypes
import gc
import logging
import platform
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from ..workflows.signals import handling_signals
from .main_window import MainWindow

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE_BLOCK = 2**23
"""In bytes. Pattern sets are larger; a projector's frame, made for every reading, is smaller."""
_LIBRARY_MODULES = 50
"""So many new modules are a large library: numba has 250, with what it needs."""


def run_window(application: QApplication, run: Path | None) -> int:
    window = MainWindow()

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        logging.getLogger(__name__).error("Uncaught error", exc_info=error)
        window.workspace.report(error)

    sys.excepthook = report
    share_the_interpreter(window)
    window.show()
    QTimer.singleShot(0, lambda: window.greet(run))
    with handling_signals(lambda *_: window.quit_now()):
        return application.exec()


def share_the_interpreter(window: MainWindow) -> None:
    """Tune Python's thread switching and memory for a window that runs beside a scan."""
    # The scan thread waits this long for the GIL after every reading; Python's 5 ms adds up.
    sys.setswitchinterval(2e-4)
    # A collection on another thread would delete Qt objects there, which crashes. What exists
    # by now lives as long as the window, and leaving it out keeps collections short.
    gc.freeze()
    gc.disable()
    modules = len(sys.modules)

    def collect() -> None:
        nonlocal modules
        gc.collect(2 if gc.get_count()[2] >= 10 else 1)
        # So does a library that loads later. numba would add 45 ms to every full collection.
        if len(sys.modules) > modules + _LIBRARY_MODULES:
            modules = len(sys.modules)
            gc.freeze()

    timer = QTimer(window)
    timer.timeout.connect(collect)
    timer.start(500)
    _give_back_large_blocks()


def _give_back_large_blocks() -> None:
    """Stop glibc from keeping freed blocks of up to 32 MB, which pile up from scan to scan."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK)
        libc.mallopt(_M_TRIM_THRESHOLD, _LARGE_BLOCK)
