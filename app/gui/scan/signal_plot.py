"""The bucket signal, as quick to draw at a million readings as at a thousand."""

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtWidgets import QCheckBox, QWidget

from ...workflows.live import Signal, envelope
from ..widgets import (
    ACCENT,
    AMBER,
    WARNING,
    column,
    make_plot,
    plain_label,
    row,
    set_unit,
    show_axes,
)

_MOST_MARKS = 300


class SignalPlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.raw = QCheckBox("Raw")
        self.raw.setToolTip("Every exposure as recorded, with dark, all-on and reference readings")
        self._legend = plain_label(role="problem", wrap=False)
        self._plot = make_plot("", "")
        self._plot.setMinimumHeight(90)
        self._box: pg.ViewBox = self._plot.getViewBox()
        self._box.setMouseEnabled(y=False)
        self.curve = pg.PlotCurveItem(pen=ACCENT, connect="finite")
        self.marks = pg.ScatterPlotItem(size=6, pen=None, brush=WARNING)
        self._cut = pg.InfiniteLine(pen=pg.mkPen(AMBER))
        self._plot.addItem(self.curve)
        self._plot.addItem(self.marks)
        self._box.addItem(self._cut, ignoreBounds=True)
        self._signal: Signal | None = None
        self._suspect = np.empty(0, int)
        self._zoomed = False
        self._box.sigRangeChangedManually.connect(self._zoom)
        self._plot.getPlotItem().hideButtons()  # pyright: ignore[reportOptionalMemberAccess]
        self._box.setLimits(xMin=0)

        title = plain_label("Bucket signal", "heading", wrap=False)
        header = row(title, None, self._legend, self.raw)
        header.addSpacing(12)
        self.setLayout(layout := column(header, self._plot))
        layout.setContentsMargins(4, 4, 4, 0)
        self.show_cut(None)
        self.show_signal(None, 0)

    def show_signal(self, signal: Signal | None, planned: int) -> None:
        """Draw `signal` on an axis that spans `planned` readings, so that it holds still."""
        self._signal = signal
        show_axes(self._plot, signal is not None)
        if signal is None:
            self._zoomed = False
        else:
            set_unit(self._plot, signal.unit)
            length = len(signal.values)
            end = 1 + (planned if length <= planned else length)
            self._box.setLimits(xMax=end)
            if not self._zoomed:
                self._box.setXRange(0, end, padding=0)
        self._draw()

    def mark(self, indices: ArrayLike) -> None:
        """Mark the readings at these indices, which the diagnosis finds suspect."""
        self._suspect = np.asarray(indices, int)
        self._draw()

    def show_cut(self, used: int | None) -> None:
        self._cut.setVisible(used is not None)
        self._cut.setValue(used or 0)

    def _zoom(self) -> None:
        first, last = self._box.viewRange()[0]
        self._zoomed = last - first < 0.999 * self._box.state["limits"]["xLimits"][1]
        self._draw()

    def _draw(self) -> None:
        signal = self._signal
        if signal is None or not np.isfinite(signal.outline[1]).any():
            self.curve.setData([], [])
            self.marks.clear()
            self._legend.clear()
            return
        numbers, values = signal.outline
        if self._zoomed:
            first, last = (max(0, int(edge) - 2) for edge in self._box.viewRange()[0])
            numbers, values = envelope(signal.values[first : last + 4], first)
        self.curve.setData(numbers, values)
        finite = values[np.isfinite(values)]
        if len(finite):
            self._fit_height(float(finite.min()), float(finite.max()))
        suspect = self._suspect[: 0 if self.raw.isChecked() else None]
        flagged = np.union1d(signal.missing, suspect[suspect < len(signal.values)]).astype(int)
        self._legend.setText(f"● {len(flagged):,} flagged" if len(flagged) else "")
        shown = flagged[:: 1 + len(flagged) // _MOST_MARKS]
        floor = np.nanmin(signal.outline[1])
        self.marks.setData(shown + 1, np.nan_to_num(signal.values[shown], nan=floor))

    def _fit_height(self, low: float, high: float) -> None:
        bottom, top = self._box.viewRange()[1]
        if low < bottom or high > top or high - low < 0.6 * (top - bottom):
            self._box.setYRange(low, high, padding=0.12)
