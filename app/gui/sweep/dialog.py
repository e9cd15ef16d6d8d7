"""Set up a sweep, look at its grid and curves, and save them."""

import tempfile
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QRadioButton,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ....analysis.pictures import Progress
from ....analysis.sweeps.plan import SIMULATION_ONLY, SweepPlan
from ....analysis.sweeps.report import problems_of, save_sweep
from ....analysis.sweeps.runner import Sweep, run_sweep
from ...workflows.live import ProcessSolver
from ..widgets import SettingsForm, TaskBar, button, plain_label, resize_within_screen, scrolling
from ..workspace import Workspace


class SweepDialog(QDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Compare methods")
        self._workspace = workspace
        self.sweep: Sweep | None = None
        self.on_run = QRadioButton("The run on show")
        self.simulated = QRadioButton("Simulation")
        self.form = SettingsForm(SweepPlan(object=workspace.object_name))
        self.grid, self.curves = _Figure(), _Figure()
        self.task = TaskBar()
        self.start_button = button("Start", self._start)
        self.save_button = button("Save…", self._save, "Write the grid, the curves and a CSV")
        self._lay_out()
        self.on_run.toggled.connect(self._update)
        self.task.busy_changed.connect(self._update)
        workspace.run_changed.connect(self._update)
        (self.on_run if workspace.run else self.simulated).setChecked(True)
        self._update()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.task.cancel()

    def _lay_out(self) -> None:
        settings = QWidget()
        column = QVBoxLayout(settings)
        for widget in (self.on_run, self.simulated, self.form):
            column.addWidget(widget)
        scroll = scrolling(settings)
        scroll.setFixedWidth(settings.minimumSizeHint().width() + 24)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.grid, "Pictures")
        self.tabs.addTab(self.curves, "Curves")
        sides = QHBoxLayout()
        sides.addWidget(scroll)
        sides.addWidget(self.tabs, 1)
        buttons = QHBoxLayout()
        buttons.addWidget(self.task, 1)
        for widget in (self.start_button, self.save_button, button("Close", self.close)):
            buttons.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.addLayout(sides, 1)
        layout.addLayout(buttons)
        resize_within_screen(self, 1200, 660)

    def _update(self) -> None:
        self.on_run.setEnabled(self._workspace.run is not None)
        if self._workspace.run is None:
            self.simulated.setChecked(True)
        for name in SIMULATION_ONLY:
            self.form.show_row(name, not self.on_run.isChecked())
        self.start_button.setEnabled(not self.task.busy)
        self.save_button.setEnabled(self.sweep is not None and not self.task.busy)

    def _start(self) -> None:
        run = self._workspace.shown_run if self.on_run.isChecked() else None
        try:
            plan = self.form.value()
        except ValueError as error:
            self.task.report(error)
            return
        if run:
            plan = SweepPlan(**plan.model_dump(exclude=set(SIMULATION_ONLY)))

        def work(progress: Progress) -> tuple[Sweep, list[QImage]]:
            with closing(ProcessSolver()) as solver:
                sweep = run_sweep(plan, run, solver, progress)
            with tempfile.TemporaryDirectory() as folder:
                _, *figures = save_sweep(sweep, Path(folder))
                return sweep, [QImage(str(path)) for path in figures]

        self.task.start("Solving…", work, lambda result: self._show(*result))

    def _show(self, sweep: Sweep, images: list[QImage]) -> None:
        self.sweep = sweep
        for view, image in zip((self.grid, self.curves), images, strict=True):
            view.set_image(image)
        self.task.say("\n".join(problems_of(sweep)[:3]))
        self._update()

    def _save(self) -> None:
        sweep, figure_format = self.sweep, self.form.editors["format"].read()
        folder = QFileDialog.getExistingDirectory(self, "Save the sweep in")
        if sweep and folder:
            self.task.start(
                "Saving…",
                lambda _: save_sweep(sweep, Path(folder), figure_format),
                lambda paths: self.task.say(
                    f"Saved {', '.join(p.name for p in paths)} in {folder}."
                ),
            )


class _Figure(QScrollArea):
    """A saved figure, as wide as the view."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.image = QImage()
        self._label = plain_label("Choose what to compare, and press Start.", "muted")
        self._label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self._label)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def set_image(self, image: QImage) -> None:
        self.image = image
        if not image.isNull():
            density = self.devicePixelRatio()
            width = round(self.viewport().width() * density)
            scaled = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            scaled.setDevicePixelRatio(density)
            self._label.setPixmap(QPixmap.fromImage(scaled))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.set_image(self.image)
