"""Laying out widgets, and fitting panels and windows on a small screen."""

from typing import TypeVar

from PySide6.QtCore import QMargins, QSize
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

# The window manager has not added its frame yet.
_FRAME = QMargins(2, 32, 2, 2)


Item = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, grows: Item = None) -> QHBoxLayout:
    """Items from left to right. Spare room goes to the item that `grows`, or to a gap at None."""
    return _filled(QHBoxLayout(), items, grows)


def column(*items: Item, grows: Item = None) -> QVBoxLayout:
    """As `row`, from top to bottom."""
    return _filled(QVBoxLayout(), items, grows)


def _filled(box: Box, items: tuple[Item, ...], grows: Item) -> Box:
    for item in items:
        if item is None:
            box.addStretch()
        elif isinstance(item, QWidget):
            box.addWidget(item, int(item is grows))
        else:
            box.addLayout(item, int(item is grows))
    return box


def scrolling(content: QWidget | None = None) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    if content:
        area.setWidget(content)
    return area


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    room = window.screen().availableSize().shrunkBy(_FRAME)
    window.resize(QSize(width, height).boundedTo(room))
