"""A training's loss curves, validation pictures and time left."""

import numpy as np
from PySide6.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from ....training import Report
from ...workflows.messages import format_duration
from ..widgets import ACCENT, ImageView, make_plot, plain_label


class TrainingProgress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = plain_label()
        self.bar = QProgressBar(maximum=1000)
        self.pictures = ImageView(
            "Objects it does not train on (top), and its output",
            "Pictures appear once training has begun.",
        )
        plot = make_plot("Step", "Loss")
        plot.setLogMode(y=True)
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.addLegend(offset=(-10, 10))
        self.training = plot.plot(pen=ACCENT, name="training", connect="finite")
        self.validation = plot.plot(pen="#d9a521", name="validation")
        layout = QVBoxLayout(self)
        layout.addWidget(plot, 1)
        layout.addWidget(self.pictures, 1)
        layout.addWidget(self.bar)
        layout.addWidget(self.text)
        self._shown: Report | None = None

    def show_report(self, report: Report) -> None:
        if report is self._shown:
            return
        self._shown = report
        steps, training, validation = np.array(report.history, float).reshape(-1, 3).T
        self.training.setData(steps, training)
        self.validation.setData(steps, validation)
        self.bar.setValue(round(1000 * report.fraction))
        left = f", {format_duration(report.seconds_left)} left" if report.seconds_left else ""
        self.text.setText(report.message + left)
        if report.pictures is None:
            self.pictures.clear()
        else:
            framed = np.pad(report.pictures, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=0.3)
            self.pictures.set_image(np.block([list(row) for row in framed.swapaxes(0, 1)]), (0, 1))
