"""The dark theme, which is the default because the lab is dark, and the light one."""

import pyqtgraph as pg
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from .widgets import ACCENT, INK

_Role = QPalette.ColorRole


# Fusion outlines a check box darker than the window, which hides it in the dark theme.
_STYLE_SHEET = """
QCheckBox::indicator:unchecked, QRadioButton::indicator:unchecked {
    border: 1px solid #7d828b; background: palette(base);
}
QRadioButton::indicator:unchecked { width: 12px; height: 12px; border-radius: 7px; }
"""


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
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    # Setting it again also makes styled widgets take up the new palette.
    application.setStyleSheet(_STYLE_SHEET)
    pg.setConfigOption("background", window)
    for widget in application.allWidgets():
        if isinstance(widget, pg.GraphicsView):
            widget.setBackground(window)
