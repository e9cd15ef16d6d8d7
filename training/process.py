"""A training in a child process, for a window that must stay responsive and free of torch."""

import math
import os
import threading
import warnings
from concurrent.futures import CancelledError
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..common.child import Child, ChildEnded
from ..reconstruction.picture_warning import PictureWarning
from .outputs import check_output
from .plan import TrainingPlan
from .report import Listener, Report
from .session import resume, train

State = Literal["running", "finished", "cancelled", "failed"]


class TrainingProcess:
    """A training that starts at once, in a child process.

    Poll `state` and `report` from any thread. After "failed", `error` holds the exception.

    Args:
        plan: What to train, or None to resume the unfinished training of `out`.
        out: The file for the weights. A new training never replaces one that exists.

    Example:
        process = TrainingProcess(TrainingPlan(network="hed"), "mine.safetensors")
        process.wait()
    """

    def __init__(self, plan: TrainingPlan | None, out: str | Path) -> None:
        if plan is not None:
            check_output(out)
        self.out = Path(out)
        self.state: State = "running"
        self.report = Report()
        self.error: Exception | None = None
        # No time limit: a cancelled training must be allowed to finish saving its weights.
        self._child = Child(grace_seconds=math.inf)
        self._child.start()
        self._thread = threading.Thread(target=self._follow, args=(plan,), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        """Ask it to save and stop. Returns at once."""
        threading.Thread(target=self._child.close).start()

    def wait(self, timeout: float | None = None) -> State:
        self._thread.join(timeout)
        return self.state

    def _follow(self, plan: TrainingPlan | None) -> None:
        def keep(report: Report) -> None:
            self.report = report

        try:
            with closing(self._child):
                self._child.call(_train, plan, self.out, listener=keep)
            self.state = "finished"
        except CancelledError:
            self.state = "cancelled"
        except ChildEnded as error:
            self.error = OSError(f"{error} Resume it, or use a smaller batch or fewer objects.")
            self.state = "failed"
        except Exception as error:
            self.error, self.state = error, "failed"


def _train(plan: TrainingPlan | None, out: Path, listener: Listener) -> None:
    # A core is left for the scan and the window.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
    with warnings.catch_warnings(record=True) as caught:

        def send(report: Report) -> None:
            messages = (str(w.message) for w in caught if issubclass(w.category, PictureWarning))
            listener(replace(report, warnings=tuple(messages)))

        send(train(plan, out, send) if plan else resume(out, send))
