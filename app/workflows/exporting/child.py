"""Long work in a process of its own, so that neither it nor torch slows the window's scans."""

import multiprocessing
import signal
from collections.abc import Callable
from concurrent.futures import CancelledError, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

T = TypeVar("T")
_DONE, _TOTAL, _CANCELLED = range(3)
_shared: Any = None


def in_child(work: Callable[..., T], progress: Callable[[int, int], None]) -> T:
    """Run `work(progress=...)` and wait for it. If `progress` raises, the work cleans up first."""
    context = multiprocessing.get_context("spawn")
    shared = context.RawArray("q", 3)
    with ProcessPoolExecutor(1, context, _prepare, (shared,)) as pool:
        future = pool.submit(work, progress=_report)
        try:
            while not wait([future], timeout=0.05).done:
                progress(shared[_DONE], shared[_TOTAL])
            return future.result()
        except BrokenProcessPool:
            raise OSError(
                "The work ended abruptly, perhaps for lack of memory; try fewer samples or methods."
            ) from None
        finally:
            shared[_CANCELLED] = True


def _prepare(shared: Any) -> None:
    global _shared
    _shared = shared
    # Ctrl-C reaches both processes; the parent decides.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _report(done: int, total: int) -> None:
    if _shared[_CANCELLED]:
        raise CancelledError
    _shared[_DONE], _shared[_TOTAL] = done, total
