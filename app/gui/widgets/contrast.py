"""A histogram to drag a picture's limits on, with its gamma and its colour map."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QFrame, QLineEdit, QSlider

from ....analysis.display import COLOUR_MAPS
from ....common.units import format_quantity, parse_quantity
from ....storage.images import display_range
from .colours import ACCENT, INK
from .image_view import ImageView
from .placing import column, row
from .text import button, plain_label, show_text

_BINS = 96
_MARGIN = 0.15
"""Of the histogram's span, on each side, so that a limit can be dragged past the values."""
_GAMMA_STEPS = 10
"""Of the slider, for each factor of two."""


class ContrastPopup(QFrame):
    """Opens under a view's colour bar, and closes at a click elsewhere.

    Example:
        view.bar.clicked.connect(lambda: ContrastPopup(view).open())
    """

    def __init__(self, view: ImageView) -> None:
        super().__init__(view, Qt.WindowType.Popup)
        self._view = view
        self.setStyleSheet(f"ContrastPopup {{ border: 1px solid {INK}; }}")
        self._box = pg.ViewBox(enableMouse=False, enableMenu=False)
        self.histogram = pg.PlotCurveItem(pen=INK, brush=INK + "80", fillLevel=0)
        self.band = pg.LinearRegionItem(brush=ACCENT + "30", pen=pg.mkPen(ACCENT, width=3))
        self._box.addItem(self.histogram)
        self._box.addItem(self.band, ignoreBounds=True)
        self.plot = pg.GraphicsView()
        self.plot.setCentralItem(self._box)
        self.plot.setFixedHeight(84)
        self.plot.setToolTip("How many pixels have each value, on a logarithmic scale")

        self.low, self.high = QLineEdit(), QLineEdit()
        self.automatic = button("Automatic", lambda: view.lock(False), "Follow the picture")
        self.gamma = QSlider(Qt.Orientation.Horizontal)
        self.gamma.setRange(-2 * _GAMMA_STEPS, 2 * _GAMMA_STEPS)
        self.gamma.setToolTip("Below 1 it brightens the dim parts")
        self._gamma_text = plain_label(wrap=False)
        self._gamma_text.setMinimumWidth(self.fontMetrics().horizontalAdvance("Gamma 0.88"))
        self.colour_map = QComboBox()
        self.colour_map.addItems(COLOUR_MAPS)
        self.locked = QCheckBox("Lock the scale between scans")
        self.problem = plain_label(role="problem")
        self.problem.hide()
        limits = row(self.low, plain_label("to", wrap=False), self.high, self.automatic)
        shape = row(self._gamma_text, self.gamma, self.colour_map, grows=self.gamma)
        self.setLayout(column(self.plot, limits, self.problem, shape, self.locked, margin=8))

        self.band.sigRegionChanged.connect(self._drag)
        self.band.sigRegionChangeFinished.connect(lambda: self._refresh())
        for box in (self.low, self.high):
            box.editingFinished.connect(self._type)
        self.gamma.valueChanged.connect(lambda step: view.adjust(gamma=2 ** (step / _GAMMA_STEPS)))
        self.colour_map.textActivated.connect(lambda name: view.adjust(colour_map=name))
        self.locked.clicked.connect(view.lock)
        view.drawn.connect(self._refresh)

    def open(self) -> None:
        if self._view.image is None:
            return
        self.resize(max(self._view.width(), 340), self.sizeHint().height())
        room, corner = self.screen().availableGeometry(), self._view.bar.geometry().bottomLeft()
        corner = self._view.mapToGlobal(corner + QPoint(0, 3))
        self.move(
            min(corner.x(), room.right() - self.width()),
            min(corner.y(), room.bottom() - self.height()),
        )
        self.show()
        self._refresh()

    def _refresh(self) -> None:
        view, values = self._view, self._view.values
        if not self.isVisible() or values is None:
            return
        for box, limit in zip((self.low, self.high), view.limits, strict=True):
            if not box.isModified():
                box.setText(format_quantity(limit, view.unit))
        self._gamma_text.setText(f"Gamma {view.display.gamma:.2g}")
        self.colour_map.setCurrentText(view.display.colour_map)
        self.colour_map.setEnabled(view.colour is None)
        self.locked.setChecked(view.is_locked)
        self.automatic.setEnabled(view.display.limits is not None)
        with QSignalBlocker(self.gamma):
            self.gamma.setValue(round(_GAMMA_STEPS * math.log2(view.display.gamma)))
        if not (self.band.moving or any(line.moving for line in self.band.lines)):
            self._draw_histogram(values)

    def _draw_histogram(self, values: np.ndarray) -> None:
        ends = *display_range(values), *self._view.limits
        margin = _MARGIN * (max(ends) - min(ends))
        span = min(ends) - margin, max(ends) + margin
        counts, edges = np.histogram(values[np.isfinite(values)].astype(float), _BINS, span)
        self.histogram.setData(edges, np.log1p(counts), stepMode="center")
        self._box.setRange(xRange=span, yRange=(0, math.log1p(counts.max()) + 0.5), padding=0)
        with QSignalBlocker(self.band):
            self.band.setRegion(self._view.limits)

    def _drag(self) -> None:
        low, high = np.array(self.band.getRegion()).tolist()
        if low < high:
            self._view.adjust(limits=(low, high))

    def _type(self) -> None:
        boxes, limits = (self.low, self.high), list(self._view.limits)
        try:
            for end, box in enumerate(boxes):
                if box.isModified():
                    limits[end] = parse_quantity(box.text(), self._view.unit)
            if tuple(limits) != self._view.limits:
                self._view.adjust(limits=tuple(limits))
        except ValueError as error:
            show_text(self.problem, str(error))
            return
        self.problem.hide()
        for box in boxes:
            box.setModified(False)
        self._refresh()
