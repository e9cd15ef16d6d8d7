"""Labels and buttons."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QPushButton

from ....common.messages import for_window
from ....common.settings import Settings
from .colours import MUTED, WARNING

_STYLES = {
    "normal": "",
    "muted": f"color: {MUTED};",
    "heading": "font-weight: bold;",
    "problem": f"color: {WARNING};",
}
_PROMINENT = (
    "QPushButton:enabled { background: #2274b8; color: white; font-weight: bold; "
    "border: none; border-radius: 3px; padding: 4px 6px; } "
    "QPushButton:hover { background: #2f87d0; }"
)


def plain_label(
    text: str = "",
    role: Literal["normal", "muted", "heading", "problem"] = "normal",
    wrap: bool = True,
) -> QLabel:
    """A label that never reads its text as HTML, so that it may show what users wrote."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    label.setStyleSheet(f"QLabel {{ {_STYLES[role]} }}" if _STYLES[role] else "")
    return label


def show_text(label: QLabel, text: str, form: type[Settings] | None = None) -> None:
    """Set the text, or hide the label if it is empty. Settings get their titles in `form`."""
    label.setText(for_window(text, form))
    label.setVisible(bool(text))


def reveal(path: Path) -> None:
    """Open a file or a folder in the desktop's own program."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def make_prominent(widget: QPushButton, prominent: bool = True) -> None:
    """Colour the one button that does what the view is for."""
    widget.setStyleSheet(_PROMINENT if prominent else "")


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    """A button that calls `action()`, and that Enter in a dialog's form does not press."""
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action())
    return widget
