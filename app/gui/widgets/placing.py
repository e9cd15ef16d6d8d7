"""Laying out widgets, and fitting panels and windows on a small screen."""

from collections.abc import Mapping
from typing import Any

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
Grows = Item | Mapping[Any, int]


def row(*items: Item, grows: Grows = None, margin: int | None = None) -> QHBoxLayout:
    """Items from left to right. Spare room goes to the item that `grows`, or to a gap at None.

    Several items share the room if `grows` gives each a number, as in `{plot: 3, side: 2}`.

    Example:
        self.setLayout(row(self.search, self.open_button, grows=self.search, margin=0))
    """
    return _filled(QHBoxLayout(), items, grows, margin)


def column(*items: Item, grows: Grows = None, margin: int | None = None) -> QVBoxLayout:
    """As `row`, from top to bottom."""
    return _filled(QVBoxLayout(), items, grows, margin)


def _filled[Box: QBoxLayout](
    box: Box, items: tuple[Item, ...], grows: Grows, margin: int | None
) -> Box:
    if margin is not None:
        box.setContentsMargins(margin, margin, margin, margin)
    shares = grows if isinstance(grows, Mapping) else {grows: 1}
    for item in items:
        if item is None:
            box.addStretch()
        elif isinstance(item, QWidget):
            box.addWidget(item, shares.get(item, 0))
        else:
            box.addLayout(item, shares.get(item, 0))
    return box


def scrolling(content: QWidget | None = None, width: int | None = None) -> QScrollArea:
    """A frameless area that scrolls `content` where it does not fit; `width` fixes its width."""
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    if content:
        area.setWidget(content)
    if width:
        area.setFixedWidth(width)
    return area


def resize_within_screen(window: QWidget, width: int, height: int) -> None:
    room = window.screen().availableSize().shrunkBy(_FRAME)
    window.resize(QSize(width, height).boundedTo(room))
