"""The colour scale under a picture. A click on it opens the contrast controls."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton

_GAP = 5
_USUAL_LABEL = "-8.88 mW"
"""The ramp keeps this much room for each label, so that it holds still during a scan."""


class ColourBar(QAbstractButton):
    """Painted directly: pyqtgraph's own redraws an axis for every frame."""

    def __init__(self) -> None:
        super().__init__()
        self.ends: list[str] = []
        self._colours = np.zeros((1, 3), np.uint8)
        self.setFixedHeight(self.fontMetrics().height())
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click to set the contrast and the colours")

    def show_scale(self, colours: np.ndarray, low: str, high: str) -> None:
        """`colours` is uint8 (steps, 3), from the end labelled `low` to that labelled `high`."""
        self._colours, self.ends = np.ascontiguousarray(colours), [low, high]
        self.update()

    def clear(self) -> None:
        self.ends = []
        self.update()

    def parts(self) -> tuple[QRectF, QRectF, QRectF]:
        """Where the low label, the ramp and the high label lie."""
        width = self.fontMetrics().horizontalAdvance
        low, high = (max(width(text), width(_USUAL_LABEL)) + 1 for text in self.ends)
        whole = QRectF(self.rect())
        return (
            QRectF(0, 0, low, whole.height()),
            whole.adjusted(low + _GAP, 4, -high - _GAP, -4),
            QRectF(whole.width() - high, 0, high, whole.height()),
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.ends:
            return
        before, ramp, after = self.parts()
        colours = QImage(self._colours.data, len(self._colours), 1, QImage.Format.Format_RGB888)
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            if ramp.isValid():
                painter.drawImage(ramp, colours)
                painter.drawRect(ramp)
            painter.drawText(before, Qt.AlignmentFlag.AlignRight, self.ends[0])
            painter.drawText(after, Qt.AlignmentFlag.AlignLeft, self.ends[1])
