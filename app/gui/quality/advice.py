"""What limits a sound picture, as a line of the Quality panel."""

from PySide6.QtCore import QObject

from ....analysis.limits import find_limits
from ....storage import Run
from ..widgets import in_background, plain_label, show_text
from ..workspace import Workspace
from .watcher import Watcher


class Advice(QObject):
    """`label` is hidden unless the run on show is sound. Nothing is solved during a scan."""

    def __init__(self, workspace: Workspace, watcher: Watcher) -> None:
        super().__init__(watcher)
        self._workspace, self._watcher = workspace, watcher
        self._judged: Run | None = None
        self.label = plain_label()
        self.label.hide()
        watcher.changed.connect(self._follow)
        workspace.scan_changed.connect(self._follow)

    def _follow(self) -> None:
        diagnosis = self._watcher.diagnosis if self._watcher.is_current else None
        is_sound = diagnosis is not None and diagnosis.verdict == "sound"
        run = self._workspace.run if is_sound and not self._workspace.scan else None
        if run is self._judged:
            return
        self._judged = run

        def show(text: str) -> None:
            if run is self._judged:
                show_text(self.label, text)

        show("")
        if run:
            in_background(
                self,
                lambda: find_limits(run),
                lambda limits: show(limits.message if limits else ""),
                self._workspace.report,
            )
