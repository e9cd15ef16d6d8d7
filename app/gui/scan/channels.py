"""For a run with channels: its spectrum, and which colours or band the pictures show."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from ....analysis.colour import balanced, brightest, colour_weights
from ....analysis.measuring import Box, pixels_inside
from ....drivers.protocols import Channel
from ....drivers.simulation.spectrum import simulated_channels
from ....reconstruction.channels import Cube
from ..widgets import (
    ACCENT,
    AMBER,
    GOOD,
    ImageView,
    PictureMenu,
    column,
    make_plot,
    plain_label,
    row,
    set_unit,
)

_MOST_LISTED = 8
"""More channels than this are chosen as a band on the spectrum, not by name."""
_FIRST_BAND = 0.45, 0.55
_COLOUR, _TOTAL, _BAND = "Colour", "Total", "Band"
_NEAR = 1
"""Pixels on each side that are averaged with the one that is picked as white."""


class ChannelPanel(QWidget):
    """Hidden for a run of one channel. The spectrum is of the cursor or the box on `view`."""

    changed = Signal()
    """`chosen` or the colours have changed."""

    def __init__(self, view: ImageView) -> None:
        super().__init__()
        self._view = view
        self.channels: tuple[Channel, ...] = ()
        self._places = np.empty(0)
        """Where each channel lies on the plot."""
        self._weights: np.ndarray | None = None
        self._cube: Cube | None = None
        self._white: np.ndarray | None = None

        self.choice = QComboBox()
        self.choice.setToolTip("What the pictures show")
        self.choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.white_balance = QCheckBox("White balance")
        self.white_balance.setToolTip(
            "Take the brightest parts for white, or right-click a white part of the picture"
        )
        self.use_box = QCheckBox("Box")
        self.use_box.setToolTip("Show the mean spectrum of a box on the image")
        self.box = pg.RectROI((0, 0), (1, 1), pen=pg.mkPen(GOOD, width=2))
        self.box.hide()
        view.box.addItem(self.box, ignoreBounds=True)
        self.where = plain_label(role="muted", wrap=False)
        self.where.setMinimumWidth(1)

        self.plot = make_plot("", "")
        self.plot.setMinimumHeight(90)
        self.plot.setMouseEnabled(y=False)
        self.plot.getPlotItem().hideButtons()  # pyright: ignore[reportOptionalMemberAccess]
        self.curve = self.plot.plot(pen=ACCENT, connect="finite", symbolBrush=ACCENT, symbolSize=7)
        # It keeps zero in view, so that noise on a flat spectrum does not fill the plot.
        self.plot.addItem(pg.InfiniteLine(0, angle=0, pen=pg.mkPen(None)))
        self.band = pg.LinearRegionItem(brush=AMBER + "40", pen=pg.mkPen(AMBER, width=2))
        self.band.setToolTip("Drag the band or its edges to see only these channels")
        self.plot.getViewBox().addItem(self.band, ignoreBounds=True)

        self._title = plain_label("", "heading", wrap=False)
        header = row(self._title, self.where, self.use_box, grows=self.where)
        controls = row(plain_label("Show", wrap=False), self.choice, None, self.white_balance)
        self.setLayout(layout := column(header, self.plot, controls))
        layout.setContentsMargins(4, 4, 4, 0)
        self.hide()

        self.choice.currentIndexChanged.connect(lambda: self._choose())
        self.band.sigRegionChanged.connect(self._drag_band)
        self.white_balance.clicked.connect(lambda: self.take_for_white(None))
        self.use_box.toggled.connect(lambda: self._place_box())
        self.box.sigRegionChanged.connect(lambda: self._draw())
        view.canvas.pointed.connect(self._draw)

    @property
    def chosen(self) -> tuple[int, ...] | None:
        """The indices of the channels on show; None for all of them."""
        choice = self.choice.currentData()
        if choice != _BAND:
            return (choice,) if isinstance(choice, int) else None
        low, high = np.array(self.band.getRegion())
        inside = np.flatnonzero((self._places >= low) & (self._places <= high)).tolist()
        return tuple(inside) or (int(np.abs(self._places - (low + high) / 2).argmin()),)

    @property
    def weights(self) -> np.ndarray | None:
        """Of red, green and blue, if the pictures are in colour."""
        return self._weights if self.choice.currentData() == _COLOUR else None

    def set_channels(self, channels: tuple[Channel, ...]) -> None:
        """The choices stay for as long as the channels do. This does not emit `changed`."""
        if channels == self.channels:
            return
        self.channels, self._weights = channels, colour_weights(channels)
        self._cube = self._white = None
        self.setVisible(len(channels) > 1)
        self.use_box.setChecked(False)
        self.white_balance.setChecked(False)
        with QSignalBlocker(self):
            self.choice.clear()
            if len(channels) > 1:
                self._offer_choices()

    def show_cube(self, cube: Cube | None, has_unit: bool = True) -> None:
        resized = cube and self._cube and cube.shape != self._cube.shape
        self._cube = cube
        units = {channel.unit for channel in self.channels}
        set_unit(self.plot, units.pop() if has_unit and len(units) == 1 else "")
        if resized:
            self._place_box()
        self._draw()

    def colours_of(self, cube: Cube | None) -> np.ndarray | None:
        """Red, green and blue planes, if the pictures are in colour."""
        if cube is None or self.weights is None:
            return None
        planes = cube.mix(self.weights)
        if not self.white_balance.isChecked():
            return planes
        return balanced(planes, brightest(planes) if self._white is None else self._white)

    def view_of_truth(self, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The mean of the planes on show, and their colours. A scene has planes of its own."""
        if truth.ndim == 2:
            return truth, None
        if len(truth) == len(self.channels):
            chosen, weights = self.chosen, self.weights
        else:
            chosen, weights = None, colour_weights(simulated_channels(len(truth)))
        shares = np.bincount(chosen or range(len(truth)), minlength=len(truth))
        mixes = np.vstack([shares / shares.sum(), *([] if weights is None else weights)])
        planes = np.tensordot(mixes.astype(np.result_type(truth, np.float32)), truth, 1)
        return planes[0], None if weights is None else planes[1:]

    def offer_white(self, menu: PictureMenu) -> None:
        """Let a right click on the colour picture say what is white."""
        action = menu.addAction("Take this for &white", lambda: self.take_for_white(menu.pixel))
        menu.aboutToShow.connect(
            lambda: action.setVisible(bool(menu.pixel) and self.weights is not None)
        )

    def take_for_white(self, pixel: tuple[int, int] | None) -> None:
        """Balance the colours on a row and a column of the image, or else on its brightest."""
        self._white = None
        if pixel and self._cube and self._weights is not None:
            near = (slice(max(index - _NEAR, 0), index + _NEAR + 1) for index in pixel)
            self._white = self._weights @ np.nan_to_num(self._cube.spectrum(*near))
            self.white_balance.setChecked(True)
        self.changed.emit()

    def _offer_choices(self) -> None:
        channels, is_few = self.channels, len(self.channels) <= _MOST_LISTED
        wavelengths = np.array([channel.wavelength for channel in channels], float)
        by_wavelength = not is_few and bool(np.isfinite(wavelengths).all())
        self._places = wavelengths if by_wavelength else np.arange(len(channels))
        names = list(enumerate(channel.name for channel in channels))
        axis = self.plot.getAxis("bottom")
        axis.setTicks([names] if is_few else None)
        self.curve.setSymbol("o" if is_few else None)
        ends = self._places.min() - 0.5, self._places.max() + 0.5
        self.plot.setLimits(xMin=ends[0], xMax=ends[1])
        self.plot.getViewBox().setXRange(ends[0], ends[1], padding=0)
        self._title.setText("Spectrum (nm)" if by_wavelength else "Channels")
        self.band.setVisible(not is_few)
        with QSignalBlocker(self.band):
            self.band.setBounds(ends)
            self.band.setRegion(np.interp(_FIRST_BAND, (0, 1), ends))
        for choice in [_COLOUR] * (self._weights is not None) + [_TOTAL] + [_BAND] * (not is_few):
            self.choice.addItem(choice, choice)
        for index, name in names if is_few else ():
            self.choice.addItem(name, index)

    def _choose(self) -> None:
        self.white_balance.setVisible(self.weights is not None)
        self.band.setOpacity(1 if self.choice.currentData() == _BAND else 0.35)
        self.changed.emit()

    def _drag_band(self) -> None:
        with QSignalBlocker(self.choice):
            self.choice.setCurrentIndex(self.choice.findData(_BAND))
        self._choose()

    def _place_box(self) -> None:
        self.box.setVisible(self.use_box.isChecked())
        rows, columns = self._cube.shape[1:] if self._cube else (8, 8)
        self.box.setPos(3 * columns // 8, 3 * rows // 8)
        self.box.setSize((max(columns // 4, 1), max(rows // 4, 1)))
        self._draw()

    def _draw(self) -> None:
        if self._cube is None:
            self.curve.setData([], [])
            self.where.clear()
            return
        box, where = self._pixels(self._cube.shape[1:])
        self.curve.setData(self._places, self._cube.spectrum(*box))
        self.where.setText(where)

    def _pixels(self, shape: tuple[int, ...]) -> tuple[Box, str]:
        if self.use_box.isChecked():
            corner, size = self.box.pos(), self.box.size()
            box = pixels_inside(shape, (corner.x(), corner.y()), (size.x(), size.y()))
            return box, "mean of the green box"
        if pixel := self._view.canvas.pixel:
            return pixels_inside(shape, (pixel[1], pixel[0]), (1, 1)), "under the cursor"
        return (slice(None), slice(None)), "mean of the image"
