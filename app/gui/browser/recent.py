"""The latest runs as thumbnails, for the side bar. A click opens one."""

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QListView

from ..workspace import Workspace
from .model import RunsModel

_SIDE = 56
_NEWEST = 30


class RecentRuns(QListView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.runs = RunsModel(workspace, _SIDE, self, _NEWEST)
        self.setModel(self.runs)
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setGridSize(QSize(_SIDE + 26, _SIDE + self.fontMetrics().height() + 10))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setMinimumHeight(self.gridSize().height() + 6)
        self.clicked.connect(self._open)
        self.activated.connect(self._open)
        self.runs.thumbnails.arrived.connect(self.viewport().update)
        workspace.runs_changed.connect(self.runs.refresh)

    def sizeHint(self) -> QSize:
        return QSize(280, self.minimumHeight())

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.runs.refresh()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.runs.shown and not self.runs.listing:
            with QPainter(self.viewport()) as painter:
                painter.setPen(self.palette().placeholderText().color())
                area = self.viewport().rect()
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, "Your scans will appear here.")

    def _open(self, index: QModelIndex) -> None:
        self._workspace.open_run(self.runs.shown[index.row()].path)
