"""Chooses what to train, runs it in a child process, and hands the result to the live view."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog, QGridLayout, QLineEdit, QWidget

from ....common.errors import explain
from ....storage.files import safe_name
from ....storage.home import folder
from ....training import PRESETS, TrainingPlan, TrainingProcess, can_resume
from ....training.report import NO_GAIN
from ...workflows.training import free_weights_path, with_default_source
from ..widgets import (
    SettingsForm,
    button,
    column,
    compact_combo,
    plain_label,
    row,
    scrolling,
    show_text,
)
from ..workspace import Workspace
from .progress import TrainingProgress

_OWN_PLAN = "Your own settings"
_PATTERN_ROWS = ("patterns", "patterns_from", "size", "count", "ratio", "pairs")


class TrainPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.process: TrainingProcess | None = None
        self.preset = compact_combo()
        self.preset.addItems([_OWN_PLAN, *PRESETS])
        self.name = QLineEdit(placeholderText="automatic")
        self.form = SettingsForm(TrainingPlan())
        self.form.rows.insertRow(0, "Recipe", self.preset)
        self.form.rows.insertRow(1, "Name", self.name)
        self.about = plain_label(role="muted")
        self.problem = plain_label(role="problem")
        self.warning = plain_label(role="problem")
        self.progress = TrainingProgress()
        self.run_button = button(
            "For this run", self._fit_to_run, "Train for the patterns of the run on show"
        )
        self.train_button = button("Train", self.train)
        self.cancel_button = button(
            "Cancel", self.cancel, "Stop, and keep what is needed to resume"
        )
        self.resume_button = button("Resume…", self._pick_and_resume, "Go on with a training")
        self.use_button = button("Use in the live view", self._use, "Show the best weights so far")
        self._lay_out()
        self._poll = QTimer(self, interval=200)
        self._poll.timeout.connect(self._follow)
        self.preset.activated.connect(self._use_preset)
        workspace.run_changed.connect(self._enable_buttons)
        self.form.changed.connect(self._show_rows)
        self._use_preset()
        show_text(self.warning, "")
        self._report(None)
        self._enable_buttons()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.state == "running"

    def train(self) -> None:
        def begin() -> TrainingProcess:
            plan = with_default_source(self.form.value())
            name = safe_name(self.name.text()) or f"my-{plan.network}"
            return TrainingProcess(plan, free_weights_path(name))

        self._start(begin)

    def resume(self, path: Path) -> None:
        self._start(lambda: TrainingProcess(None, path))

    def cancel(self) -> None:
        if self.process:
            self.process.cancel()

    def _lay_out(self) -> None:
        buttons = QGridLayout()
        buttons.addWidget(self.train_button, 0, 0)
        buttons.addWidget(self.cancel_button, 0, 1)
        buttons.addWidget(self.resume_button, 0, 2)
        buttons.addWidget(self.run_button, 1, 0)
        buttons.addWidget(self.use_button, 1, 1, 1, 2)
        form = scrolling(self.form)
        left = column(form, self.about, self.warning, self.problem, buttons, grows=form)
        self.setLayout(row(left, self.progress, grows={left: 1, self.progress: 2}))

    def _start(self, begin: Callable[[], TrainingProcess]) -> None:
        self._report(None)
        try:
            self.process = begin()
        except (ValueError, OSError) as error:
            self._report(error)
            return
        self._poll.start()
        self._follow()

    def _follow(self) -> None:
        process = self.process
        assert process
        running = self.running
        self.progress.show_report(process.report)
        show_text(self.warning, " ".join(process.report.warnings))
        self._enable_buttons()
        if running:
            return
        self._poll.stop()
        if process.error:
            self._report(process.error)
        # After an error, a file of that name may be one from before.
        is_saved = process.out.exists() and not process.error
        kept = f" The network is in {process.out}." if is_saved else ""
        if process.report.message == NO_GAIN:
            show_text(self.problem, NO_GAIN)
        self.progress.text.setText(f"Training {process.state}.{kept}")

    def _report(self, error: Exception | None) -> None:
        show_text(self.problem, explain(error) if error else "", TrainingPlan)

    def _enable_buttons(self) -> None:
        run = self._workspace.run
        for widget in (self.form, self.train_button, self.resume_button):
            widget.setEnabled(not self.running)
        self.run_button.setEnabled(not self.running and bool(run and run.path))
        self.cancel_button.setEnabled(self.running)
        self.use_button.setEnabled(bool(self.process and self.process.out.exists()))

    def _use_preset(self) -> None:
        preset = PRESETS.get(self.preset.currentText())
        self.form.set_value(preset.plan if preset else TrainingPlan())
        show_text(self.about, preset.description if preset else "")
        self._show_rows()

    def _show_rows(self) -> None:
        """Show the settings that apply to the chosen data, and any other that is filled in."""
        editors = self.form.editors
        data = editors["data"].read()
        applies = dict.fromkeys(_PATTERN_ROWS, data not in ("dataset", "runs"))
        applies |= {"source": data != "scenes", "download": data == "mnist"}
        for name, needed in applies.items():
            try:
                shown = needed or bool(editors[name].read())
            except ValueError:
                shown = True
            self.form.show_row(name, shown)

    def _fit_to_run(self) -> None:
        if run := self._workspace.run:
            self.form.enter(
                patterns_from=run.path, patterns=None, size=None, count=None, ratio=None
            )

    def _pick_and_resume(self) -> None:
        if self.process and self.process.state == "cancelled" and can_resume(self.process.out):
            self.resume(self.process.out)
            return
        start, files = str(folder("networks")), "Networks (*.safetensors)"
        if name := QFileDialog.getOpenFileName(self, "Resume a training", start, files)[0]:
            self.resume(Path(name))

    def _use(self) -> None:
        if self.process:
            self._workspace.weights_chosen.emit(self.process.out)
