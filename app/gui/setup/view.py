"""Lays out the Set-up tab, and keeps it off the bench while a scan has it."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from ..widgets import plain_label, scrolling
from ..workspace import Workspace
from .access import BenchAccess
from .live import LivePanel
from .tools import ToolsPanel


class SetupView(QWidget):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self.access = BenchAccess(workspace)
        self.live = LivePanel(workspace, self.access)
        self.tools = ToolsPanel(workspace, self.access)
        self._scanning = plain_label("A scan has the bench. Stop it to use these tools.", "muted")
        layout = QGridLayout(self)
        layout.setHorizontalSpacing(16)
        layout.addWidget(self._scanning, 0, 0, 1, 2)
        layout.addWidget(self.access, 1, 0, 1, 2)
        layout.addWidget(self.live, 2, 0)
        tools = scrolling(self.tools)
        tools.setFixedWidth(290)
        layout.addWidget(tools, 2, 1)
        layout.setRowStretch(2, 1)
        workspace.scan_changed.connect(self._follow_bench)
        workspace.bench_changed.connect(self._follow_bench)
        self._follow_bench()

    def hideEvent(self, event: QHideEvent) -> None:
        # A minimised window goes on: the user may be aligning by the light itself.
        if not event.spontaneous():
            self.live.stop()

    def _follow_bench(self) -> None:
        scanning = self._workspace.scan is not None
        self.live.stop()
        self._scanning.setVisible(scanning)
        self.live.setEnabled(not scanning)
        self.tools.setEnabled(not scanning)
