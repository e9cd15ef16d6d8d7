"""Plots that read well in both themes."""

import html

import pyqtgraph as pg

from ....common.units import PREFIXED_UNITS
from .colours import INK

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
        # Switching prefixes off leaves the last one's factor on the ticks.
        axis.autoSIPrefixScale = 1.0
        # pyqtgraph draws labels as HTML, and an imported unit is the user's text.
        axis.setLabel("" if prefixed else html.escape(unit), units=unit if prefixed else "")


def show_axes(plot: pg.PlotWidget, shown: bool) -> None:
    """Hide an empty plot's axes, whose ticks mean nothing, without changing the layout."""
    for side in ("left", "bottom"):
        plot.getAxis(side).setOpacity(shown)
