"""Starts the window, or says what this computer lacks to show one."""

import ctypes
import logging
import os
import sys
from logging.handlers import RotatingFileHandler
from pathlib import Path

from ...storage.home import home, log_path

_HEADLESS = "`ghostbench scan` and the other commands work without a window."


def launch(run: Path | None) -> int:
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise OSError(f"There is no display (DISPLAY is not set). {_HEADLESS}")
    # By default BLAS uses every core, which would starve the scan and the window.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max(1, (os.cpu_count() or 2) // 2)))
    try:
        from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise OSError(_missing_library(error)) from None
    _start_log()

    def log_qt_message(kind: QtMsgType, context: QMessageLogContext, text: str) -> None:
        logging.getLogger("qt").warning(text)
        # Qt aborts the process after this, with a message that does not name the cause.
        if kind == QtMsgType.QtFatalMsg and "platform plugin" in text:
            print(f"ghostbench: {_why_no_platform()}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(log_qt_message)
    application = QApplication(["ghostbench"])

    from .application import run_window

    return run_window(application, run)


def _start_log() -> None:
    handler: logging.Handler
    try:
        home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), maxBytes=2**21, backupCount=1, encoding="utf-8")
    except OSError:
        handler = logging.StreamHandler()
    line = "%(asctime)s %(levelname)s %(name)s: %(message)s"
    logging.basicConfig(level=logging.INFO, format=line, handlers=[handler])
    logging.captureWarnings(True)


def _missing_library(error: Exception) -> str:
    library = str(error).split(":")[0]
    return (
        f"The window needs the system library {library}, which is missing; the README lists the "
        f"packages to install. {_HEADLESS}"
    )


def _why_no_platform() -> str:
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms/libqxcb.so")
    try:
        if plugin.exists():
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return _missing_library(error)
    display = os.environ.get("DISPLAY") or os.environ.get("QT_QPA_PLATFORM", "")
    return f"The display {display} cannot be opened. {_HEADLESS}"
