"""Starts the window's process, talks to it, and ends it if it hangs.

This is no `common.child.Child`, whose calls keep the main thread that Qt needs.
"""

import math
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from ..errors import InstrumentError, ReadingFailed

_REPLY_TIMEOUT = 20.0
_SCALING_VARIABLES = ("QT_SCALE_FACTOR", "QT_SCREEN_SCALE_FACTORS")


class ScreenFault(InstrumentError):
    """The window's process is well, but its screen has gone or changed."""


class NoDisplay(InstrumentError):
    """There is no desktop to put a window on."""


class WindowProcess:
    """The window's process. It ends when its input closes, so it cannot outlive this one."""

    def __init__(self, *qt_arguments: str, folder: str | None = None) -> None:
        environment = {k: v for k, v in os.environ.items() if k not in _SCALING_VARIABLES}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in stop)
        self.process = subprocess.Popen(
            # -P keeps files in the user's folder from shadowing modules.
            [sys.executable, "-P", "-m", str(__package__), *qt_arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=folder,
            env=environment | {"QT_ENABLE_HIGHDPI_SCALING": "0"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._deadline = math.inf
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, name="pattern window watchdog", daemon=True).start()

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of the `Server` in the window's process."""
        assert self.process.stdin and self.process.stdout
        self._deadline = time.monotonic() + _REPLY_TIMEOUT
        try:
            self.process.stdin.write(pickle.dumps((method, arguments)))
            self.process.stdin.flush()
            reply = pickle.load(self.process.stdout)
        except OSError, EOFError, ValueError, pickle.UnpicklingError:
            raise self._why_it_ended() from None
        finally:
            self._deadline = math.inf
        if isinstance(reply, Exception):
            raise ScreenFault(str(reply))
        return reply

    def stop(self) -> None:
        self._stopped.set()
        try:
            with suppress(OSError):
                self.process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()
        self._log.close()

    def _watch(self) -> None:
        """Pipes have no timeout on Windows; ending the process is what frees a blocked caller."""
        while not self._stopped.wait(0.25):
            if time.monotonic() > self._deadline:
                self.process.kill()

    def _why_it_ended(self) -> InstrumentError:
        if time.monotonic() > self._deadline:
            return ReadingFailed("The pattern window hangs; check that its screen is unlocked.")
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        if "platform plugin" in log:
            return NoDisplay(
                "The pattern window cannot reach a display; run ghostbench from the desktop that "
                "the projector is attached to (on Linux, with libxcb-cursor0 installed)."
            )
        last_line = "".join(f" ({line})" for line in log.strip().splitlines()[-1:])
        return ReadingFailed(f"The pattern window crashed{last_line}; check the graphics driver.")
