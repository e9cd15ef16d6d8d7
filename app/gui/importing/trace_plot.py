"""The file's values and, for a trace, where it is cut."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ....storage.importing.trace import Cuts
from ..widgets import ACCENT, WARNING, make_plot, row, show_axes

_CLOSE_UP_READINGS = 12


class TracePlot(QWidget):
    """The whole file and, beside it, a trace's first readings. Both have cuts to drag."""

    moved = Signal(int, float)
    """The sample at which the first pattern starts, and the samples per pattern."""

    def __init__(self) -> None:
        super().__init__()
        self._cuts: Cuts | None = None
        self._whole, self._close_up = make_plot("Value", ""), make_plot("Sample", "")
        self._curves = [pg.PlotDataItem(pen=ACCENT, connect="finite") for _ in range(2)]
        self._marks = [pg.PlotCurveItem(pen=pg.mkPen(WARNING, width=3)) for _ in range(2)]
        self.span = pg.LinearRegionItem(brush=(229, 104, 79, 25), pen=WARNING)
        self.start = pg.InfiniteLine(movable=True, pen=pg.mkPen(WARNING, width=2))
        self.span.sigRegionChangeFinished.connect(self._span_dragged)
        self.start.sigPositionChangeFinished.connect(self._start_dragged)
        self.setLayout(row(self._whole, self._close_up, margin=0))
        plots, handles = (self._whole, self._close_up), (self.span, self.start)
        for plot, *items in zip(plots, self._curves, self._marks, handles, strict=True):
            for item in items:
                plot.addItem(item)
            plot.setMouseEnabled(x=True, y=False)
            plot.setAutoVisible(y=True)
        for curve in self._curves:
            curve.setDownsampling(auto=True, method="peak")
            curve.setClipToView(True)
        self._whole.setToolTip(
            "Scroll to zoom. Drag a trace's edges to its first and last pattern."
        )
        self._close_up.setToolTip("Drag the line to the start of the first pattern.")
        self.show_values(np.empty(0), None, False)

    def show_values(self, values: np.ndarray, cuts: Cuts | None, adjustable: bool) -> None:
        self._cuts = None  # Placing the handles below is not a drag.
        values = cuts.trace if cuts else values
        self._curves[0].setData(values)
        show_axes(self._whole, len(values) > 0)
        self._whole.setLabel("bottom", "Sample" if cuts else "Reading")
        self._whole.setXRange(0, max(len(values), 1))
        for shown in (self._close_up, self.span, self._marks[0]):
            shown.setVisible(cuts is not None)
        if cuts is None:
            return
        self._curves[1].setData(values)
        ends, levels = np.column_stack(cuts.spans) - 0.5, np.nan_to_num(cuts.readings)
        for marks in self._marks:
            marks.setData(ends.ravel(), np.repeat(levels, 2), connect="pairs")
        self.span.setRegion((cuts.edges[0], cuts.edges[-1]))
        self.start.setValue(cuts.edges[0])
        for handle in (self.span, self.start):
            handle.setMovable(adjustable)
        self._close_up.setXRange(
            *(cuts.edges[0] + cuts.period * np.array([-2, _CLOSE_UP_READINGS]))
        )
        self._cuts = cuts

    def _span_dragged(self) -> None:
        if self._cuts:
            first, last = np.clip(np.array(self.span.getRegion()), 0, len(self._cuts.trace))
            period = (last - round(first)) / (len(self._cuts.edges) - 1)
            self.moved.emit(round(first), max(1.0, period))

    def _start_dragged(self) -> None:
        if self._cuts:
            self.moved.emit(max(0, round(self.start.x())), self._cuts.period)
