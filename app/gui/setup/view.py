"""Lays out the Set-up tab, and keeps it off the bench while a scan has it."""

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from ..widgets import column, plain_label, row, scrolling
from ..workspace import Workspace
from .access import BenchAccess
from .live import LivePanel
from .tools import ToolsPanel


class SetupView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.access = BenchAccess(workspace)
        self.live = LivePanel(workspace, self.access)
        self.tools = ToolsPanel(workspace, self.access)
        self._scanning = plain_label("A scan has the bench. Stop it to use these tools.", "muted")
        panels = row(self.live, scrolling(self.tools, 290))
        panels.setSpacing(16)
        self.setLayout(column(self._scanning, self.access, panels, grows=panels))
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
