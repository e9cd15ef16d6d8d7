"""Keeps a diagnosis of the run on show up to date, without slowing a scan."""

import time
from concurrent.futures import CancelledError
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer, Signal

from ....analysis.diagnosis import diagnose
from ....analysis.runs import same_scan
from ....analysis.solver_process import ProcessSolver
from ....common.errors import explain
from ....reconstruction.diagnosis import Diagnosis
from ....storage import Run
from ..widgets import in_background
from ..workspace import Workspace

_SHORTEST_REST = 0.7  # seconds between diagnoses of a scan under way
_REST_PER_WORK = 8


class Watcher(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.diagnosis: Diagnosis | None = None
        self.problem = ""
        self._diagnosed: Run | None = None
        self._working = False
        self.process = ProcessSolver()
        """Where a scan under way is diagnosed. Close it with the window."""
        self._rest = QTimer(self, singleShot=True)
        self._rest.timeout.connect(self._follow)
        workspace.run_changed.connect(self._follow)
        workspace.scan_changed.connect(self._follow)
        self._follow()

    @property
    def is_current(self) -> bool:
        """The diagnosis is of exactly the run on show, not of an earlier snapshot."""
        return self._diagnosed is self._workspace.run

    def _follow(self) -> None:
        run, scanning = self._workspace.run, self._workspace.scan is not None
        if self._diagnosed and not _still_holds(self._diagnosed, run):
            self._diagnosed, self.diagnosis, self.problem = None, None, ""
            self.changed.emit()
        if run is None or self.is_current or self._working or (scanning and self._rest.isActive()):
            return
        self._working, began = True, time.monotonic()

        def finish(diagnosis: Diagnosis | None, problem: str = "") -> None:
            self._working = False
            if (diagnosis or problem) and _still_holds(run, self._workspace.run):
                self._diagnosed, self.diagnosis, self.problem = run, diagnosis, problem
                self.changed.emit()
            rest = max(_SHORTEST_REST, _REST_PER_WORK * (time.monotonic() - began))
            self._rest.start(round(1000 * rest))
            self._follow()

        def while_scanning(done: int, total: int) -> None:
            if self._workspace.scan is None:
                raise CancelledError

        def work() -> Diagnosis | None:
            with suppress(CancelledError):
                return (
                    self.process.call(diagnose, run.total, while_scanning)
                    if scanning
                    else diagnose(run)
                )

        in_background(self, work, finish, lambda e: finish(None, explain(e)))
        self.changed.emit()


def _still_holds(one: Run, other: Run | None) -> bool:
    """Whether what was found in `one` still holds, perhaps for only a part of `other`."""
    return other is not None and same_scan(one, other) and one.repairs == other.repairs
