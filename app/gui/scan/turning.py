"""Rotates and flips the run on show, and keeps that in its file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from ....analysis.runs import same_scan
from ....common.errors import explain
from ....reconstruction import Orientation
from ....storage import Run
from ....storage.run_file import update_run
from ..widgets import when_done
from ..workspace import Workspace

TURNS = {
    "Rotate &right": (Orientation(90), "Ctrl+]"),
    "Rotate &left": (Orientation(270), "Ctrl+["),
    "Flip left and ri&ght": (Orientation(flip=True), ""),
    "Flip &top and bottom": (Orientation(180, flip=True), ""),
}
"""By their titles in a menu, with their shortcuts."""


class Turning(QObject):
    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.unsaved = 0
        """How many turns are still on their way to the disk."""
        # One thread, so that turns reach a file in order. Python waits for it before it exits.
        self._writer = ThreadPoolExecutor(1, "turning")
        self._turned_in_scan: Run | None = None
        workspace.scan_changed.connect(self._catch_up)

    def turn(self, by: Orientation) -> None:
        """Turn the pictures further, from how they are on screen."""
        if run := self._workspace.run:
            self.set(run.orientation.then(by))

    def set(self, orientation: Orientation) -> None:
        workspace, run = self._workspace, self._workspace.run
        if run is None or run.orientation == orientation:
            return
        workspace.show_run(run := replace(run, orientation=orientation))
        if workspace.scan:
            workspace.scan.turn(orientation)
            self._turned_in_scan = run
        elif run.path:
            self.unsaved += 1
            saving = self._writer.submit(partial(update_run, run.path, orientation=orientation))
            when_done(self, saving, self._saved, self._failed)

    def _catch_up(self) -> None:
        """A scan may have closed its file just before it was turned."""
        turned, self._turned_in_scan = self._turned_in_scan, None
        if turned and same_scan(turned, self._workspace.run):
            self.set(turned.orientation)

    def _saved(self, run: Run) -> None:
        self.unsaved -= 1
        self._workspace.runs_changed.emit()

    def _failed(self, error: BaseException) -> None:
        self.unsaved -= 1
        self._workspace.report(OSError(f"The run is turned on screen only. {explain(error)}"))
