"""A training in a child process, for a window that must stay responsive and free of torch."""

import atexit
import contextlib
import multiprocessing
import os
import signal
import threading
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from ..drivers.orphans import end_with_parent
from ..reconstruction.picture_warning import PictureWarning
from .plan import TrainingPlan
from .report import Report
from .session import check_output, resume, train

State = Literal["running", "finished", "cancelled", "failed"]
# A training whose parent dies ends its step, validates and saves, if it can in this time.
_SECONDS_TO_SAVE = 20


class TrainingProcess:
    """Starts at once; with no plan it resumes the training of `out`.

    Poll `state` and `report` from any thread. After "failed", `error` holds the exception.
    """

    def __init__(self, plan: TrainingPlan | None, out: str | Path, force: bool = False) -> None:
        if plan is not None:
            check_output(out, force)
        self.out = Path(out)
        self.state: State = "running"
        self.report = Report()
        self.error: Exception | None = None
        context = multiprocessing.get_context("spawn")
        self._inbox, outbox = context.Pipe(duplex=False)
        orders, self._orders = context.Pipe(duplex=False)
        # Not a daemon, because it starts workers of its own to make its data.
        self._process = context.Process(target=_child, args=(plan, self.out, force, outbox, orders))
        self._process.start()
        outbox.close()
        orders.close()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        atexit.register(self.cancel)

    def cancel(self) -> None:
        """Ask it to save and stop. Returns at once."""
        self._orders.close()

    def wait(self, timeout: float | None = None) -> State:
        self._listener.join(timeout)
        return self.state

    def _listen(self) -> None:
        outcome: Any = OSError(
            "The training process ended suddenly, perhaps for lack of memory; "
            "resume it, or use a smaller batch or fewer objects."
        )
        with self._inbox, contextlib.suppress(EOFError, OSError):
            while True:
                message = self._inbox.recv()
                if isinstance(message, Report):
                    self.report = message
                else:
                    outcome = message
        self._process.join()
        atexit.unregister(self.cancel)
        if isinstance(outcome, Exception):
            self.error, outcome = outcome, "failed"
        self.state = outcome


class _Cancelled(Exception):
    pass


def _keep_picture_warnings() -> list[str]:
    """A list that collects them from now on, in place of printing them."""
    heard: list[str] = []
    show = warnings.showwarning

    def keep(message: Warning | str, category: type[Warning], *place: Any) -> None:
        if issubclass(category, PictureWarning):
            heard.append(str(message))
        else:
            show(message, category, *place)

    warnings.showwarning = keep
    return heard


def _child(plan: TrainingPlan | None, out: Path, force: bool, outbox: Any, orders: Any) -> None:
    end_with_parent(_SECONDS_TO_SAVE)
    # A core is left for the scan and the window, and Ctrl-C is the parent's to act on.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    heard = _keep_picture_warnings()

    def send(report: Report) -> None:
        outbox.send(replace(report, warnings=tuple(heard)))

    def listener(report: Report) -> None:
        # The pipe closes on cancel, and equally if the parent dies.
        try:
            if not orders.poll():
                return send(report)
        except BrokenPipeError:
            pass
        raise _Cancelled

    outcome: Any = "finished"
    try:
        send(train(plan, out, listener, force) if plan else resume(out, listener))
    except _Cancelled:
        outcome = "cancelled"
    except Exception as error:
        outcome = error
    with contextlib.suppress(BrokenPipeError):
        outbox.send(outcome)
