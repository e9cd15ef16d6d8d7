"""The sliders under the signal: readings used, video frame, and smoothing."""

import math

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QSlider, QWidget

from ..widgets import plain_label


class _Slider(QWidget):
    changed = Signal()

    def __init__(self, title: str, tip: str, widest: str) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMinimumWidth(40)
        self.readout = plain_label(role="muted", wrap=False)
        self.readout.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest))
        self.setToolTip(tip)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 0, 4, 0)
        row.addWidget(plain_label(title, wrap=False))
        row.addWidget(self.slider, 1)
        row.addWidget(self.readout)
        self.slider.valueChanged.connect(lambda: self.changed.emit())


class ReplaySlider(_Slider):
    """Counts from 1. At its right end it follows a growing run."""

    def __init__(self, title: str, tip: str) -> None:
        super().__init__(title, tip, "8888 / 8888")
        self.slider.valueChanged.connect(self._show)
        self.reset()

    @property
    def value(self) -> int | None:
        """None at the end."""
        return None if self.slider.value() == self.slider.maximum() else self.slider.value()

    def reset(self) -> None:
        with QSignalBlocker(self.slider):
            self.slider.setRange(1, 1)
        self.readout.clear()
        self.setEnabled(False)

    def set_total(self, total: int) -> None:
        following = self.value is None
        with QSignalBlocker(self.slider):
            self.slider.setRange(1, max(total, 1))
            if following:
                self.slider.setValue(total)
        self.setEnabled(True)
        self._show()

    def _show(self) -> None:
        self.readout.setText(f"{self.slider.value()} / {self.slider.maximum()}")


class SmoothingSlider(_Slider):
    def __init__(self) -> None:
        tip = "For TV, TVAL3 and Linear. The middle is the weight that the measured noise calls for"
        super().__init__("Sharper", tip, "Smoother ×0.18")
        self.slider.setRange(-8, 8)
        self.slider.setPageStep(1)
        self.slider.valueChanged.connect(self._show)
        self._show()

    @property
    def value(self) -> float:
        return 2 ** (self.slider.value() / 2)

    def set_value(self, smoothing: float) -> None:
        self.slider.setValue(round(2 * math.log2(smoothing)) if smoothing > 0 else 0)

    def _show(self) -> None:
        self.readout.setText("Smoother " + (f"×{self.value:.2g}" if self.value != 1 else "(auto)"))
