"""How the run on show was taken, as `ghostbench info` prints it."""

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QVBoxLayout, QWidget

from ....analysis import info
from ....analysis.pictures import same_scan
from ....storage import Run
from ..widgets import in_background, plain_label, resize_within_screen
from ..workspace import Workspace


class RunDetailsDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Run details")
        self._workspace = workspace
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        layout = QVBoxLayout(self)
        layout.addWidget(self.report)
        layout.addWidget(plain_label("The Runs tab edits a run's label and notes.", "muted"))
        resize_within_screen(self, 640, 520)
        self._shown: Run | None = None
        workspace.run_changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._show()

    def _follow(self) -> None:
        """A scan under way is described once, not at every reading."""
        if not (self._workspace.scan and same_scan(self._shown, self._workspace.run)):
            self._show()

    def _show(self) -> None:
        self._shown = self._workspace.run
        if (run := self._workspace.run) and self.isVisible():
            in_background(
                self, lambda: str(info(run)), self.report.setPlainText, self._workspace.report
            )
