"""Plots that read well in both themes."""

import html

import pyqtgraph as pg

from .text import PREFIXED_UNITS

ACCENT = "#3d9be9"
WARNING = "#e5684f"
INK = "#8a8f98"

pg.setConfigOptions(imageAxisOrder="row-major", foreground=INK)


def make_plot(x_label: str, y_label: str, y_unit: str = "") -> pg.PlotWidget:
    plot = pg.PlotWidget(enableMenu=False)
    plot.setLabel("bottom", x_label)
    plot.setLabel("left", y_label, units=y_unit or None)
    plot.getAxis("left").setStyle(hideOverlappingLabels=True)
    return plot


def set_unit(plot: pg.PlotWidget, unit: str) -> None:
    """Label the vertical axis; only an SI unit takes a prefix."""
    axis, prefixed = plot.getAxis("left"), unit in PREFIXED_UNITS
    if (axis.labelText or axis.labelUnits) != unit:
        axis.enableAutoSIPrefix(prefixed)
        # pyqtgraph draws labels as HTML, and an imported unit is the user's text.
        axis.setLabel("" if prefixed else html.escape(unit), units=unit if prefixed else "")
