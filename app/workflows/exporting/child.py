"""Long work in a process of its own, so that neither it nor torch slows the window's scans."""

import multiprocessing
import signal
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any, TypeVar

from ....drivers.orphans import end_with_parent

T = TypeVar("T")
_POLL_SECONDS = 0.05
# Work reports its progress several times a second. If it is stuck, the next write clears its files.
_SECONDS_TO_CLEAN_UP = 3


def in_child(work: Callable[..., T], progress: Callable[[int, int], None]) -> T:
    """Run `work(progress=...)` and wait for it. If `progress` raises, the work cleans up first."""
    context = multiprocessing.get_context("spawn")
    counts = context.RawArray("q", 2)
    pipe, far_end = context.Pipe()
    process = context.Process(target=_child, args=(work, counts, far_end))
    process.start()
    far_end.close()
    try:
        while not pipe.poll(_POLL_SECONDS):
            progress(*counts)
        outcome = pipe.recv()
    except (EOFError, ConnectionError):
        raise OSError(
            "The work ended abruptly, perhaps for lack of memory; try fewer samples or methods."
        ) from None
    finally:
        pipe.close()
        process.join()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _child(work: Callable[..., object], counts: Any, pipe: Any) -> None:
    end_with_parent(_SECONDS_TO_CLEAN_UP)
    # Ctrl-C reaches both processes; the parent decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def report(done: int, total: int) -> None:
        counts[:] = done, total
        # The pipe closes on cancel, and equally if the parent dies. Windows then raises.
        with suppress(ConnectionError):
            if not pipe.poll():
                return
        raise CancelledError

    try:
        outcome = work(progress=report)
    except Exception as error:
        error.add_note(traceback.format_exc())  # For the log; a traceback cannot be pickled.
        outcome = error
    with suppress(OSError):
        pipe.send(outcome)
