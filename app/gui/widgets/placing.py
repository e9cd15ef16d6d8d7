"""Fitting panels and windows on a small screen."""

from PySide6.QtCore import QMargins, QSize
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

# The window manager has not added its frame yet.
_FRAME = QMargins(2, 32, 2, 2)


def scrolling(content: QWidget | None = None) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    if content:
        area.setWidget(content)
    return area


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    room = window.screen().availableSize().shrunkBy(_FRAME)
    window.resize(QSize(width, height).boundedTo(room))
