"""Work in a child process, where it cannot hold up a scan or the window.

A thread would not do: importing torch holds Python's interpreter lock for seconds, a solver's many
short holds delay every reading, and a thread that hangs cannot be stopped.
"""

import atexit
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from types import ModuleType
from typing import Any, NoReturn

from .progress import Progress

_POLL_SECONDS = 0.05
# The longest that a child may outlive its parent: enough for a training to validate and save.
_ORPHAN_SECONDS = 20.0
# Places in the memory that parent and child share.
_DONE, _TOTAL, _CANCELLED = range(3)
_starting = threading.Lock()


class ChildEnded(OSError):
    """The child process crashed, or the system ended it."""


class ChildHung(TimeoutError):
    """A call ran out of time, and its process was killed."""


class Child:
    """A process that keeps one object between calls. It never outlives this process for long.

    The process starts at the first call, and again after it has ended. Any thread may call or
    close; calls take turns. All that goes to the child or comes back must pickle.

    Args:
        make: Makes the object, in the child. Without it the calls get no object.
        grace_seconds: How long a cancelled call has to stop by itself before it is killed.
        low_priority: Leave the processor to a scan where cores are few.

    >>> with closing(Child(list)) as child:
    ...     child.call(list.append, "kept")
    ...     child.call(list.copy)
    ['kept']
    """

    def __init__(
        self,
        make: Callable[[], object] | None = None,
        *,
        grace_seconds: float = 1.0,
        low_priority: bool = False,
    ) -> None:
        self.generation = 0
        """Goes up whenever the process ends, and the object with it."""
        self._make, self._grace_seconds, self._low_priority = make, grace_seconds, low_priority
        self._process: Any = None
        self._ready = self._closed = False
        self._turn = threading.RLock()

    def start(self) -> None:
        """Start the process ahead of the first call, without waiting for it."""
        if self._process:
            return
        with self._turn:
            if self._process or self._closed:
                return
            context = multiprocessing.get_context("spawn")
            self._pipe, far_end = context.Pipe()
            self._shared = context.RawArray("q", 3)
            grace_seconds = min(self._grace_seconds, _ORPHAN_SECONDS)
            arguments = far_end, self._shared, self._make, grace_seconds, self._low_priority
            # Not a daemon, because those may not start processes of their own.
            process = context.Process(target=_serve, args=arguments)
            with far_end, _without_main_script():
                process.start()
            self._process = process
            atexit.register(self.close)

    def call[T](
        self,
        function: Callable[..., T],
        *arguments: Any,
        progress: Progress | None = None,
        listener: Callable[[Any], object] | None = None,
        timeout: float | None = None,
    ) -> T:
        """Return `function(the object, *arguments)` from the child, or raise what it raises.

        Args:
            progress: Called every 50 ms with the latest counts, (0, 0) at first. Raise from it
                to cancel. If it is given, `function` gets a keyword `progress` to report to.
            listener: Hears whatever `function` passes to its keyword `listener`.
            timeout: Seconds after which the call is killed and `ChildHung` is raised.

        Raises `ChildEnded` if the process dies, and `CancelledError` once it is closed.
        """
        callbacks = [name for name, f in (("progress", progress), ("listener", listener)) if f]
        request = pickle.dumps((function, arguments, callbacks))

        def wait(deadline: float = math.inf) -> tuple[str, Any]:
            while time.monotonic() < deadline:
                if self._closed:
                    raise CancelledError
                if progress:
                    progress(self._shared[_DONE], self._shared[_TOTAL])
                match self._receive():
                    case ("news", news) if listener:
                        listener(news)
                    case (kind, value):
                        return kind, value
            return "hung", None

        with self._turn:
            self.start()
            if not self._process:
                raise CancelledError
            self._shared[:] = 0, 0, 0
            if not self._ready:
                kind, value = wait()
                if kind == "error":
                    self._end()
                    raise value
                self._ready = True
            try:
                with suppress(OSError):  # If the child is dead, `wait` says so.
                    self._pipe.send_bytes(request)
                kind, value = wait(time.monotonic() + timeout if timeout else math.inf)
            except BaseException:
                self._cancel()
                raise
            if kind == "hung":
                self._end()
                raise ChildHung(f"The work did not finish in {timeout:g} s, and was stopped.")
        if kind == "error":
            raise value
        return value

    def close(self) -> None:
        """Cancel the call under way, if any, and end the process for good."""
        self._closed = True
        with self._turn:
            self._end()

    def _receive(self) -> tuple[str, Any] | None:
        try:
            if not self._pipe.poll(_POLL_SECONDS):
                return None
            message = self._pipe.recv_bytes()
        except EOFError, OSError:
            self._end()
            raise ChildEnded("The work's process ended, perhaps for lack of memory.") from None
        try:
            return pickle.loads(message)
        except Exception as error:
            return "error", error

    def _cancel(self) -> None:
        """Wait for the call under way to stop, and kill it if it does not."""
        self._shared[_CANCELLED] = 1
        deadline = time.monotonic() + self._grace_seconds
        stopped = False
        try:
            with suppress(ChildEnded):
                while self._process and not stopped and time.monotonic() < deadline:
                    message = self._receive()
                    stopped = message is not None and message[0] in ("result", "error")
        finally:
            if not stopped:
                self._end()

    def _end(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process, self._ready = None, False
            self.generation += 1
            atexit.unregister(self.close)


def in_child[T](work: Callable[..., T], progress: Progress) -> T:
    """Return `work(progress=...)` from a process of its own. Cancelled work has time to clean up.

    For example, `in_child(partial(simulate, campaign), progress)`.
    """
    with closing(Child(grace_seconds=_ORPHAN_SECONDS)) as child:
        return child.call(work, progress=progress)


def follow_parent(before_ending: Callable[[], object] = lambda: None) -> None:
    """Make a child of `multiprocessing` leave Ctrl-C to its parent, and end if that is killed.

    `before_ending` is called on another thread once the parent has gone. For example,
    `ProcessPoolExecutor(initializer=follow_parent)`.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> NoReturn:
        parent.join()
        before_ending()
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


@contextmanager
def _without_main_script() -> Iterator[None]:
    """A spawned child first runs its parent's script again, which might start a second scan."""
    with _starting:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _serve(
    pipe: Any,
    shared: Any,
    make: Callable[[], object] | None,
    grace_seconds: float,
    low_priority: bool,
) -> None:
    """The child's main function."""

    def cancel_and_wait() -> None:
        shared[_CANCELLED] = 1
        time.sleep(grace_seconds)

    follow_parent(cancel_and_wait)
    if low_priority:
        _lower_priority()
    kept: list[object] = []
    with suppress(EOFError, OSError):
        pipe.send_bytes(_outcome(lambda: kept.append(make()) if make else None))
        while True:
            pipe.send_bytes(_outcome(_run, pipe.recv_bytes(), kept, pipe, shared))


def _run(request: bytes, kept: list[object], pipe: Any, shared: Any) -> object:
    function, arguments, callbacks = pickle.loads(request)

    def progress(done: int, total: int) -> None:
        shared[_DONE], shared[_TOTAL] = done, total
        if shared[_CANCELLED]:
            raise CancelledError

    def listener(news: object) -> None:
        if shared[_CANCELLED]:
            raise CancelledError
        pipe.send(("news", news))

    keywords = {f.__name__: f for f in (progress, listener) if f.__name__ in callbacks}
    return function(*kept, *arguments, **keywords)


def _outcome(function: Callable[..., object], *arguments: Any) -> bytes:
    """The pickled result of a call, or its error with the traceback as a note for the log."""
    try:
        return pickle.dumps(("result", function(*arguments)))
    except Exception as error:
        try:
            portable = pickle.loads(pickle.dumps(error))
        except Exception:
            portable = RuntimeError(f"{type(error).__name__}: {error}")
        portable.add_note("".join(traceback.format_exception(error)))
        return pickle.dumps(("error", portable))


def _lower_priority() -> None:
    import psutil

    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 2) // 2)))
    with suppress(psutil.AccessDenied):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
