"""A training's loss curves, validation pictures and time left."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QProgressBar, QWidget

from ....common.units import format_duration
from ....training import Report
from ..widgets import ACCENT, AMBER, ImageView, column, make_plot, plain_label


class TrainingProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = plain_label()
        self.bar = QProgressBar(maximum=1000)
        self.pictures = ImageView(
            "Unseen objects (top), and the output",
            "Pictures appear once training has begun.",
        )
        self._plot = plot = make_plot("Step", "Loss")
        plot.setLogMode(y=True)
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.getAxis("left").logTickStrings = _sparse_log_labels
        # A falling loss leaves the lower left free.
        plot.addLegend(offset=(10, -4))
        self.training = plot.plot(pen=pg.mkPen(ACCENT, width=2), name="training", connect="finite")
        self.validation = plot.plot(pen=pg.mkPen(AMBER, width=2), name="validation")
        self.pictures.caption.hide()
        plot.setSizePolicy(self.pictures.canvas.sizePolicy())
        shares = {plot: 1, self.pictures: 1}
        self.setLayout(column(plot, self.pictures, self.bar, self.text, grows=shares))
        self._shown: Report | None = None
        plot.hide()

    def show_report(self, report: Report) -> None:
        if report is self._shown:
            return
        self._shown = report
        steps, training, validation = np.array(report.history, float).reshape(-1, 3).T
        self._plot.setVisible(len(steps) > 0)
        self.training.setData(steps, training)
        self.validation.setData(steps, validation)
        self.bar.setValue(round(1000 * report.fraction))
        left = f", {format_duration(report.seconds_left)} left" if report.seconds_left else ""
        self.text.setText(report.message + left)
        if report.pictures is None:
            self.pictures.clear()
        else:
            framed = np.pad(report.pictures, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=0.3)
            self.pictures.set_image(
                np.block([list(line) for line in framed.swapaxes(0, 1)]), (0, 1)
            )


def _sparse_log_labels(values: Sequence[float], scale: float, spacing: float | None) -> list[str]:
    """pyqtgraph labels all of 1 to 9, and the upper ones run into each other."""
    numbers = [10**value for value in values]
    few = len(numbers) <= 4
    return [f"{number:.3g}" if few or f"{number:.0e}"[0] in "125" else "" for number in numbers]
