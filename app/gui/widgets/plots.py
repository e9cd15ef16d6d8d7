"""Plots that read well in both themes."""

import pyqtgraph as pg

ACCENT = "#3d9be9"
WARNING = "#e5684f"
INK = "#8a8f98"

pg.setConfigOptions(imageAxisOrder="row-major", background=None, foreground=INK)


def make_plot(x_label: str, y_label: str, y_unit: str = "") -> pg.PlotWidget:
    plot = pg.PlotWidget(enableMenu=False)
    plot.setLabel("bottom", x_label)
    plot.setLabel("left", y_label, units=y_unit or None)
    return plot
