"""Ends a child process whose parent was killed, which no system does by itself."""

import multiprocessing
import os
import threading
import time
from typing import NoReturn


def end_with_parent(grace_seconds: float = 0.0) -> None:
    """Call this first in a child of `multiprocessing`.

    A child that notices by itself, and has something to save or clear, gets `grace_seconds` for it.
    """
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        parent.join()
        exit_after(grace_seconds)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def exit_after(seconds: float) -> NoReturn:
    """For a daemon thread: end the process, whatever its main thread is stuck in."""
    time.sleep(seconds)
    os._exit(1)
