"""The area in which a picture is zoomed and pointed at."""

from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from .text import plain_label

_PADDING = 0.01
_INSET, _CLEARANCE = 4, 24


class Zoom(NamedTuple):
    """The same part of any picture, whatever its pixels and the size of its pane."""

    x: float
    y: float
    """The centre, as fractions of the width and the height."""
    magnification: float


class Canvas(pg.GraphicsView):
    """In `box`, pixel [r, c] spans c..c+1, r..r+1. Two labels float over the picture."""

    zoomed = Signal(object)
    """By the user: the new `Zoom`, or None for the whole picture."""
    pointed = Signal()
    """`pixel` has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.pixel: tuple[int, int] | None = None
        """The row and column under the cursor."""
        self._shape, self._zoom, self._cursor_height = (1, 1), None, 0.0
        self.box = pg.ViewBox(
            lockAspect=True, invertY=True, enableMenu=False, defaultPadding=_PADDING
        )
        self.setCentralItem(self.box)
        self.setMinimumSize(64, 64)
        # A wrapping caption would otherwise make layouts insist on pyqtgraph's 600 x 480.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.badge, self.readout = self._floating_label(), self._floating_label()
        self.box.sigRangeChangedManually.connect(self._note_zoom)

    def set_shape(self, shape: tuple[int, ...]) -> None:
        """Say how many rows and columns the picture has."""
        if shape != self._shape:
            self._shape, self.pixel = shape, None
            self.set_zoom(self._zoom)

    def set_zoom(self, zoom: Zoom | None) -> None:
        self._zoom, (rows, columns) = zoom, self._shape
        x, y, magnification = zoom or Zoom(0.5, 0.5, 1)
        width, height = columns / magnification, rows / magnification
        shown = QRectF(x * columns - width / 2, y * rows - height / 2, width, height)
        self.box.setRange(shown, padding=0 if zoom else _PADDING)

    def float_text(self, label: QLabel, text: str) -> None:
        """Show `text` in the `badge` or the `readout`; hide it if empty."""
        if text != label.text():
            label.setText(text)
            label.setVisible(bool(text))
            self._place_labels()

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        super().mouseMoveEvent(ev)
        self._cursor_height = ev.position().y()
        point = self.box.mapSceneToView(self.mapToScene(ev.position().toPoint()))
        is_inside = 0 <= point.y() < self._shape[0] and 0 <= point.x() < self._shape[1]
        self._point_at((int(point.y()), int(point.x())) if is_inside else None)

    def leaveEvent(self, ev: QEvent) -> None:
        super().leaveEvent(ev)
        self._point_at(None)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.set_zoom(None)
            self.zoomed.emit(None)

    def resizeEvent(self, ev: QResizeEvent | None) -> None:
        super().resizeEvent(ev)
        # pyqtgraph also calls this, with no event, while it is being built.
        if ev:
            self.set_zoom(self._zoom)
            self._place_labels()

    def _point_at(self, pixel: tuple[int, int] | None) -> None:
        if pixel != self.pixel:
            self.pixel = pixel
            self.pointed.emit()

    def _note_zoom(self) -> None:
        shown, (rows, columns) = self.box.viewRect(), self._shape
        magnification = max(columns / shown.width(), rows / shown.height())
        self._zoom = Zoom(shown.center().x() / columns, shown.center().y() / rows, magnification)
        self.zoomed.emit(self._zoom)

    def _floating_label(self) -> QLabel:
        label = plain_label(wrap=False)
        label.setParent(self)
        label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        label.setStyleSheet("QLabel { color: white; background: #c0202020; padding: 2px 5px; }")
        label.hide()
        return label

    def _place_labels(self) -> None:
        self.badge.adjustSize()
        self.readout.adjustSize()
        self.badge.move((self.width() - self.badge.width()) // 2, _INSET)
        left = max((self.width() - self.readout.width()) // 2, 0)
        foot = self.height() - self.readout.height() - _INSET
        # It gets out of the way of the cursor.
        self.readout.move(left, _INSET if self._cursor_height > foot - _CLEARANCE else foot)
