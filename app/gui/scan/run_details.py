"""How the run on show was taken, as `ghostbench info` prints it."""

from PySide6.QtGui import QFontDatabase, QShowEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from ....analysis import info
from ....analysis.runs import same_scan
from ....storage import Run
from ..dialogs import Dialog
from ..widgets import column, in_background, plain_label, row
from ..workspace import Workspace
from .pixel_size import PixelSizeEditor


class RunDetailsDialog(Dialog):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__("Run details", workspace, parent, (640, 520))
        self.report = QPlainTextEdit(readOnly=True)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.pixel_size = PixelSizeEditor(workspace)
        self.close_button.setAutoDefault(False)  # Enter keeps the pixel size.
        hint = plain_label("The Runs tab edits a run's label and notes.", "muted")
        self.setLayout(column(self.report, hint, row(self.pixel_size, None, self.close_button)))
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
