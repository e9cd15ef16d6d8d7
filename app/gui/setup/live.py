"""Alignment patterns on single keys, with a reading that can be seen across the table."""

import math
from concurrent.futures import Future
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from ....acquisition.alignment import FOCUS, LiveMeter, alignment_pattern, focus_patterns
from ....common.units import format_quantity
from ..widgets import (
    ACCENT,
    ImageView,
    button,
    column,
    make_plot,
    plain_label,
    row,
    scrolling,
    set_unit,
)
from ..workspace import Workspace
from .access import BenchAccess

CHOICES = {
    "all-on": ("All on", "1"),
    "all-off": ("All off", "0"),
    "cross": ("Cross", "X"),
    "letter-f": ("Letter F", "F"),
    "border": ("Border", "B"),
    "checkerboard": ("Checkerboard", "C"),
    "outline": ("Digit outline", "D"),
    FOCUS: ("Focus", "S"),
}
_TREND_SECONDS = 30
_WIDEST_READING = "-888.8 mW "


class LivePanel(QWidget):
    def __init__(self, workspace: Workspace, access: BenchAccess) -> None:
        super().__init__()
        self._workspace, self._access = workspace, access
        self._meter: LiveMeter | None = None
        self._job: Future[None] | None = None
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        self._started_with: object = None

        self.buttons: dict[str, QPushButton] = {}
        for name, (title, key) in CHOICES.items():
            self.buttons[name] = choice = button(f"{title}  ({key})", partial(self.choose, name))
            choice.setShortcut(key)
            choice.setCheckable(True)
            choice.setStyleSheet(f":checked {{ background: {ACCENT}; color: white; }}")
        self.buttons[FOCUS].setToolTip("Turn the lens until this sharpness score is highest.")
        self.buttons["outline"].setToolTip("The box that the preset's network expects a digit in.")
        self.stop_button = button("Stop  (Esc)", self.stop)
        self.stop_button.setShortcut("Esc")
        self.preview = ImageView("Pattern", "Mirrors off")
        self.preview.caption.hide()
        keys = plain_label("Align and focus", "heading"), *self.buttons.values(), self.stop_button
        side = QWidget()
        side.setLayout(column(*keys, self.preview, grows=self.preview, margin=0))

        self.reading = plain_label("—", wrap=False)
        self.reading.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.reading.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.caption = plain_label(role="muted")
        self.caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._plot = make_plot("Seconds ago", "")
        self._plot.setMouseEnabled(False, False)
        self._plot.setXRange(0, _TREND_SECONDS)
        self._plot.invertX(True)
        self.trend = self._plot.plot(pen=pg.mkPen(ACCENT, width=4), connect="finite")

        shares = {self.reading: 2, self._plot: 3}
        meter = column(self.reading, self.caption, self._plot, grows=shares)
        self.setLayout(row(scrolling(side, 170), meter, grows=meter, margin=0))
        self._show_choice(None)
        workspace.preset_changed.connect(self._offer_outline)
        self._offer_outline()

    def choose(self, name: str) -> None:
        if self._meter:
            self._meter.choice = name
            self._show_choice(name)
        else:
            self._show_choice(None)
            self._access.when_allowed(partial(self._start, name))

    def stop(self) -> None:
        self._access.withdraw()
        self._end_meter()

    def _offer_outline(self) -> None:
        self.buttons["outline"].setVisible(self._workspace.preset.outline is not None)

    def _end_meter(self) -> None:
        if self._meter:
            self._meter.stop()
        self._meter = None
        self._timer.stop()
        self._show_choice(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        font = self.reading.font()
        font.setBold(True)
        font.setPixelSize(100)
        across = 100 * self.reading.width() // QFontMetrics(font).horizontalAdvance(_WIDEST_READING)
        pixels = max(min(across, int(0.7 * self.reading.height())), 12)
        # A font set directly would be lost when the theme changes.
        self.reading.setStyleSheet(f"QLabel {{ font-size: {pixels}px; font-weight: bold; }}")

    def _start(self, name: str) -> None:
        station = self._workspace.station
        plan = station.setup.apply(self._workspace.plan)
        self._started_with = self._geometry_wanted()
        self._meter = meter = LiveMeter(plan, name, self._workspace.preset.outline)
        work = partial(meter.run, make_way=lambda: station.wanted)
        self._job = self._access.submit(work, lambda _: None, meter.stop)
        self._timer.start()
        self._show_choice(name)

    def _geometry_wanted(self) -> object:
        """What the patterns depend on. When it changes, the meter stops: they would mislead."""
        plan = self._workspace.plan
        return plan.size, plan.region, self._workspace.preset.outline

    def _show_choice(self, name: str | None) -> None:
        for other, choice in self.buttons.items():
            choice.setChecked(other == name)
        self.stop_button.setEnabled(name is not None)
        self.reading.setText("—")
        size, outline = self._workspace.plan.size, self._workspace.preset.outline
        if name is None:
            self.preview.clear()
            warning = self._workspace.station.light_warning
            self.caption.setText(f"Choose a pattern to start reading. {warning}".strip())
        elif name == FOCUS:
            self.preview.set_image(focus_patterns(size)[0], (0, 1))
        else:
            self.preview.set_image(alignment_pattern(name, size, outline), (0, 1))

    def _refresh(self) -> None:
        meter = self._meter
        outdated = self._started_with != self._geometry_wanted()
        if meter is None or outdated or (self._job and self._job.done()):
            # Not `stop`, which would also withdraw the request of a tool that took the bench.
            self._end_meter()
            return
        points, focusing = list(meter.trend), meter.choice == FOCUS
        if not points or points[-1][0] != meter.choice:
            return
        # Sharpness and power have different units, so they never share the plot.
        alike = [point for point in points if (point[0] == FOCUS) == focusing]
        times, values = np.array([point[1:] for point in alike]).T
        ages, unit = times[-1] - times, "%" if focusing else meter.unit
        recent = ages <= _TREND_SECONDS
        self.trend.setData(ages[recent], np.where(np.isinf(values), np.nan, values)[recent])
        set_unit(self._plot, "Sharpness (%)" if focusing else unit)
        over_range = math.isinf(values[-1])
        self.reading.setText("Too bright" if over_range else format_quantity(values[-1], unit))
        best = max(value for name, _, value in points if name == meter.choice)
        self.caption.setText(f"Highest lately: {format_quantity(best, unit)}")
