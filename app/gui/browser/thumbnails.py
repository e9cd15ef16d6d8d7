"""Thumbnails, made in the background for the rows that are on screen."""

import time
from collections import deque

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from ....analysis.run_list import Entry, Previews
from ..widgets import in_background
from ..workspace import Workspace

_MOST_WAITING = 60
_MOST_KEPT = 120
"""Thumbnails kept in memory: a few screens full. The folder's index on disk has the rest."""
_ROUND_SECONDS = 0.05


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, workspace: Workspace, side: int, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._side = workspace, side
        self._previews = Previews()
        # Rows that were scrolled past drop out, and are asked for again if they come back.
        self._waiting: deque[Entry] = deque(maxlen=_MOST_WAITING)
        self._made: dict[Entry, QPixmap] = {}
        self._postponed: set[Entry] = set()
        self._busy = False
        self._blank = self._pixmap(None)
        workspace.scan_changed.connect(self._retry)

    def get(self, entry: Entry) -> QPixmap:
        """The run's thumbnail, or a blank until `arrived` signals that it has been made."""
        if entry in self._made:
            return self._made[entry]
        if entry not in self._waiting and entry not in self._postponed:
            self._waiting.append(entry)
            QTimer.singleShot(0, self, self._start_round)
        return self._blank

    def _start_round(self) -> None:
        if self._busy or not self._waiting:
            return
        self._busy = True
        # Solving would take time from a scan's own pictures.
        entries, previews, solve = list(self._waiting), self._previews, not self._workspace.scan
        in_background(
            self,
            lambda: _make(previews, entries, solve),
            lambda made: self._finish_round(made, solve),
            lambda error: self._finish_round(dict.fromkeys(entries), solved=True),
        )

    def _finish_round(self, made: dict[Entry, np.ndarray | None], solved: bool) -> None:
        for entry, pixels in made.items():
            if entry in self._waiting:
                self._waiting.remove(entry)
            if pixels is not None or solved:
                self._made[entry] = self._pixmap(pixels)
            elif self._workspace.scan:
                self._postponed.add(entry)
        while len(self._made) > _MOST_KEPT:
            del self._made[next(iter(self._made))]
        self._busy = False
        self.arrived.emit()
        self._start_round()

    def _retry(self) -> None:
        self._postponed.clear()
        self.arrived.emit()

    def _pixmap(self, pixels: np.ndarray | None) -> QPixmap:
        side = self._side
        pixmap = QPixmap(side, side)
        pixmap.fill(QColor(128, 128, 128, 40))
        if pixels is not None:
            rows, columns = pixels.shape
            content = pixels.tobytes()
            image = QImage(content, columns, rows, columns, QImage.Format.Format_Grayscale8).scaled(
                side,
                side,
                Qt.AspectRatioMode.KeepAspectRatio,
                Qt.TransformationMode.SmoothTransformation,
            )
            with QPainter(pixmap) as painter:
                painter.drawImage((side - image.width()) // 2, (side - image.height()) // 2, image)
        return pixmap


def _make(previews: Previews, entries: list[Entry], solve: bool) -> dict[Entry, np.ndarray | None]:
    made, deadline = {}, time.monotonic() + _ROUND_SECONDS
    for entry in entries:
        try:
            made[entry] = previews.thumbnail(entry, solve)
        except ValueError, OSError:
            made[entry] = None
        if time.monotonic() > deadline:
            break
    return made
