"""Set up a sweep, look at its grid and curves, and save them."""

from contextlib import closing
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFileDialog, QRadioButton, QScrollArea, QTabWidget, QWidget

from ... import analysis
from ...analysis.solver_process import ProcessSolver
from ...analysis.sweeps.plan import SIMULATION_ONLY, SweepPlan
from ...analysis.sweeps.report import Sweep
from ...common.progress import Progress
from .dialogs import TaskDialog
from .method_choices import listed_methods, own_methods
from .widgets import SettingsForm, button, column, plain_label, row, scrolling
from .workspace import Workspace


class SweepDialog(TaskDialog):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Compare methods", workspace, parent, (1200, 660))
        self.sweep: Sweep | None = None
        self.on_run = QRadioButton("The run on show")
        self.simulated = QRadioButton("Simulation")
        methods = {"methods": listed_methods("image"), "edges": listed_methods("edges")}
        self.form = SettingsForm(SweepPlan(object=workspace.object_name), suggestions=methods)
        self.grid, self.curves = _Figure(), _Figure()
        self.start_button = button("Start", self._start)
        self.save_button = button("Save…", self._save, "Write the grid, the curves and a CSV")
        self._lay_out()
        self.on_run.toggled.connect(self._update)
        self.task.busy_changed.connect(self._update)
        workspace.run_changed.connect(self._update)
        (self.on_run if workspace.run else self.simulated).setChecked(True)
        self._update()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.form.editors["methods"].offer(own_methods("image"))
        self.form.editors["edges"].offer(own_methods("edges"))

    def _lay_out(self) -> None:
        settings = QWidget()
        settings.setLayout(column(self.on_run, self.simulated, self.form))
        scroll = scrolling(settings)
        scroll.setFixedWidth(settings.minimumSizeHint().width() + 24)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.grid, "Pictures")
        self.tabs.addTab(self.curves, "Curves")
        sides = row(scroll, self.tabs, grows=self.tabs)
        buttons = self.start_button, self.save_button, self.close_button
        self.setLayout(column(sides, row(self.task, *buttons, grows=self.task), grows=sides))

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

        def work(progress: Progress) -> tuple[Sweep, list[bytes]]:
            with closing(ProcessSolver()) as solver:
                done = analysis.sweep(run, solver=solver, progress=progress, **settings)
            return done, done.as_png()

        with self.reporting_mistakes():
            settings = self.form.value().model_dump(exclude=set(SIMULATION_ONLY if run else ()))
            self.task.start("Solving…", work, lambda result: self._show(*result))

    def _show(self, sweep: Sweep, figures: list[bytes]) -> None:
        self.sweep = sweep
        for view, png in zip((self.grid, self.curves), figures, strict=True):
            view.set_image(QImage.fromData(png))
        self.task.say("\n".join([*sweep.warnings[:3], *sweep.problems[:3]]))
        self._update()

    def _save(self) -> None:
        sweep, figure_format = self.sweep, self.form.editors["format"].read()
        folder = QFileDialog.getExistingDirectory(self, "Save the sweep in")

        def saved(paths: list[Path]) -> None:
            self.task.say(f"Saved {', '.join(path.name for path in paths)} in {folder}.")

        if sweep and folder:
            self.task.start("Saving…", lambda _: sweep.save(folder, figure_format), saved)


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
