"""Labels, buttons and quantities with SI prefixes."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import pyqtgraph as pg
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QPushButton

from ...workflows.fields import with_decimal_point
from .colours import MUTED, WARNING

PREFIXED_UNITS = {"s", "W", "V", "A", "Hz", "m"}
_PREFIXES = {"p": 1e-12, "n": 1e-9, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
_PREFIXES |= dict.fromkeys("uµμ", 1e-6)
_STYLES = {
    "normal": "",
    "muted": f"color: {MUTED};",
    "heading": "font-weight: bold;",
    "problem": f"color: {WARNING};",
}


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


def show_text(label: QLabel, text: str) -> None:
    """A label with no text takes no room."""
    label.setText(text)
    label.setVisible(bool(text))


def reveal(path: Path) -> None:
    """Open a file or a folder in the desktop's own program."""
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: action())
    return widget


def format_quantity(value: float, unit: str, digits: int = 4) -> str:
    """`format_quantity(2.5e-5, "W")` is "25 µW"."""
    if not math.isfinite(value):
        return "—"
    if unit in PREFIXED_UNITS:
        return pg.siFormat(value, precision=digits, suffix=unit)
    return f"{value:.{digits}g} {unit}".strip()


def parse_quantity(text: str, unit: str) -> float:
    """Reads "10 ms", "10m", "0.01" and "0,01" alike."""
    number, scale = text.strip().removesuffix(unit).strip(), 1.0
    if unit in PREFIXED_UNITS and number[-1:] in _PREFIXES:
        number, scale = number[:-1].strip(), _PREFIXES[number[-1]]
    number = with_decimal_point(number)
    try:
        return float(number) * scale
    except ValueError:
        raise ValueError(f"{text!r} is not a number{unit and ' in ' + unit}.") from None
