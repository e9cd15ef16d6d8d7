"""Takes the spoiled readings of the run on show again, in one click."""

from PySide6.QtWidgets import QPushButton

from ....acquisition.retakes import can_retake, spoiled_patterns
from ..quality.watcher import Watcher
from ..workspace import Workspace
from .controls import ScanControls


class RetakeButton(QPushButton):
    """Hidden unless the diagnosis names readings that a scan could replace."""

    def __init__(self, workspace: Workspace, watcher: Watcher, controls: ScanControls) -> None:
        super().__init__()
        self._workspace, self._watcher, self._controls = workspace, watcher, controls
        self.setToolTip("Read these patterns again. The new readings replace the spoiled ones")
        self.clicked.connect(self._retake)
        for changed in watcher.changed, workspace.run_changed, workspace.scan_changed:
            changed.connect(self._refresh)
        self.hide()

    def _spoiled(self) -> list[int]:
        run, diagnosis = self._workspace.run, self._watcher.diagnosis
        if self._workspace.scan or not (run and diagnosis and self._watcher.is_current):
            return []
        return spoiled_patterns(diagnosis).tolist() if can_retake(run) else []

    def _refresh(self) -> None:
        count = len(self._spoiled())
        self.setText(f"Retake {count:,} spoiled reading{'s' * (count != 1)}")
        self.setVisible(count > 0)

    def _retake(self) -> None:
        run = self._workspace.run
        if run and run.path:
            self._controls.resume(run.path, retake=self._spoiled())
