"""One bench on its own thread, shared by scans, alignment and calibration."""

import logging
import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from ..drivers.bench import Bench, BenchConfig
from ..drivers.errors import InstrumentError
from ..drivers.program_end import close_at_end
from .light import STUCK, UNCONTROLLED, rest
from .setup import Setup

_log = logging.getLogger(__name__)


class _Job(NamedTuple):
    work: Callable[[Bench], Any]
    future: Future[Any]
    interrupt: Callable[[], None] | None


class Station:
    """Connects on the first job. The source stays warm between jobs, behind any shutter, and
    goes off after an error, after the bench's idle time and on `close`.
    """

    def __init__(
        self,
        config: BenchConfig | None = None,
        scene: np.ndarray | None = None,
        replaces: Station | None = None,
    ) -> None:
        """The station that this `replaces` may hold the same instruments; it is closed first."""
        self.config = config or BenchConfig()
        self.scene = scene
        """The simulated object. Assign to it; the next job sees the change."""
        self.setup = Setup()
        """What calibration and its like have found, for the next scans."""
        self.connected = False
        self._bench: Bench | None = None
        self._scene_on_bench = scene
        self._jobs: list[_Job] = []
        self._queue: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(
            target=self._serve, args=(replaces,), name="bench", daemon=True
        )
        self._thread.start()
        has_instruments = any(choice.driver != "simulated" for _, choice in self.config.choices())
        self._release = close_at_end(self.close, has_instruments)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    @property
    def light_warning(self) -> str:
        """A sentence if this bench cannot be darkened, or could not be; known once it is used."""
        if self._bench is None:
            return ""
        if not self._bench.controls_light:
            return UNCONTROLLED
        return "" if self.connected or self._bench.closed_dark else STUCK

    @property
    def wanted(self) -> bool:
        """True when an open-ended job, such as alignment, should make way for another."""
        return self._closed or len(self._jobs) > 1

    def submit[T](
        self, work: Callable[[Bench], T], interrupt: Callable[[], None] | None = None
    ) -> Future[T]:
        """Run `work(bench)` after the jobs before it. `close` calls `interrupt` to end it early."""
        job = _Job(work, Future(), interrupt)
        with self._lock:
            if self._closed:
                raise InstrumentError("This bench has been closed; choose it again.")
            self._jobs.append(job)
            self._queue.put(job)
        return job.future

    def close(self) -> None:
        """Ends the running job, drops waiting ones, darkens the bench and frees it."""
        with self._lock:
            # Waiting jobs go first, or one would start the moment that the running job ends.
            begun = [job for job in self._jobs[::-1] if not job.future.cancel()]
            self._closed = True
            self._queue.put(None)
        for job in begun:
            if job.interrupt:
                job.interrupt()
        self._thread.join()
        self._release()

    def _serve(self, replaces: Station | None) -> None:
        if replaces:
            replaces.close()
        idle_time = None
        while True:
            try:
                job = self._queue.get(timeout=idle_time)
            except queue.Empty:
                idle_time = None
                self._guarded(lambda bench: bench.set_light(False))
                continue
            if job is None:
                self._disconnect()
                return
            self._run(job)
            idle_time = self.config.idle_time

    def _run(self, job: _Job) -> None:
        if not job.future.set_running_or_notify_cancel():
            self._jobs.remove(job)
            return
        result = failure = None
        try:
            result = job.work(self._connect())
        except BaseException as error:
            failure = error
        if failure is None or isinstance(failure, CancelledError):
            self._guarded(rest)
        else:
            # Starting afresh is what makes the next job work after a cable was pulled.
            self._disconnect()
        self._jobs.remove(job)
        if failure is None:
            job.future.set_result(result)
        else:
            job.future.set_exception(failure)

    def _connect(self) -> Bench:
        scene = self.scene
        if self._bench is None:
            self._bench = Bench(self.config, scene)
        elif scene is not self._scene_on_bench:
            self._bench.set_scene(scene)
        self._scene_on_bench = scene
        self._bench.open()
        self.connected = True
        return self._bench

    def _guarded(self, action: Callable[[Bench], None]) -> None:
        try:
            if self._bench and self.connected:
                action(self._bench)
        except Exception:
            _log.info("The bench stopped answering between jobs", exc_info=True)
            self._disconnect()

    def _disconnect(self) -> None:
        self.connected = False
        if self._bench:
            # Whatever a driver raises here, the thread has to live on for the next job.
            with suppress(Exception):
                self._bench.close()
