"""The dark theme, which is the default because the lab is dark, and the light one."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from .widgets import ACCENT, INK

_Role = QPalette.ColorRole


def apply_theme(dark: bool = True) -> None:
    window, base, face, text = (
        ("#1f2227", "#15171a", "#30343b", "#dcdfe4")
        if dark
        else ("#f2f3f5", "#ffffff", "#e8eaed", "#1c1e21")
    )
    palette = QPalette(QColor(face), QColor(window))
    for colour, roles in {
        base: (_Role.Base, _Role.ToolTipBase),
        window: (_Role.AlternateBase,),
        text: (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
        ACCENT: (_Role.Highlight, _Role.Link, _Role.Accent),
        "#ffffff": (_Role.HighlightedText,),
        INK if dark else "#666b73": (_Role.PlaceholderText,),
    }.items():
        for role in roles:
            palette.setColor(role, QColor(colour))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#7d828b"))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if application.style().name() != "fusion":
        application.setStyle("Fusion")
    application.setPalette(palette)
    # Fusion outlines a box darker than its window, which would hide it in the dark theme.
    palette.setColor(_Role.Window, QColor("#b0b6c2"))
    for kind in ("QCheckBox", "QRadioButton"):
        application.setPalette(palette, kind)  # pyright: ignore[reportArgumentType]
    pg.setConfigOption("background", window)
    for widget in application.allWidgets():
        if isinstance(widget, pg.GraphicsView):
            widget.setBackground(window)
        elif sheet := widget.styleSheet():
            # A styled widget takes up the new palette only when its style is set again.
            widget.setStyleSheet(sheet)
