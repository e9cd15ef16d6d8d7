"""Chooses what to train, runs it in a child process, and hands the result to the live view."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QFileDialog, QGridLayout, QLineEdit, QWidget

from ....analysis.network_score import score_network
from ....common.child import in_child
from ....common.errors import explain
from ....models.cards import NETWORKS
from ....storage.files import safe_name
from ....storage.home import folder
from ....training import PRESETS, TrainingPlan, TrainingProcess, can_resume
from ....training.report import NO_GAIN
from ...workflows.training import free_weights_path, with_default_source
from ..method_choices import is_for_papers
from ..widgets import (
    PAPERS,
    SettingsForm,
    TaskBar,
    add_heading,
    button,
    column,
    compact_combo,
    make_prominent,
    papers_last,
    plain_label,
    row,
    scrolling,
    show_text,
)
from ..workspace import Workspace
from .progress import TrainingProgress

_OWN_PLAN = "Your own settings"
_FIRST_PLAN = TrainingPlan(network="unrolled", fine_tune=True)
"""It serves any patterns, and a few minutes on a CPU are too few to start from nothing."""
_PATTERN_ROWS = ("patterns", "patterns_from", "size", "count", "ratio", "pairs")


class TrainPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.process: TrainingProcess | None = None
        self.preset = compact_combo()
        for name in (_OWN_PLAN, *papers_last(PRESETS, _is_paper_recipe)):
            if name is PAPERS:
                add_heading(self.preset, name)
            else:
                self.preset.addItem(name)
        self.name = QLineEdit(placeholderText="automatic")
        self.form = SettingsForm(
            _FIRST_PLAN, suggestions={"network": papers_last(NETWORKS, is_for_papers)}
        )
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
        make_prominent(self.train_button)
        self.score = TaskBar()
        self._dataset: Path | None = None
        """That of the training under way, for its test score."""
        self.cancel_button = button(
            "Cancel", self.cancel, "Stop, and keep what is needed to resume"
        )
        self.resume_button = button("Resume…", self._pick_and_resume, "Go on with a training")
        self.use_button = button("Use in the live view", self._use, "Show the best weights so far")
        self._lay_out()
        self._poll = QTimer(self, interval=200)
        self._poll.timeout.connect(self._follow)
        self.preset.activated.connect(self._use_preset)
        cast(QComboBox, self.form.editors["network"].widget).activated.connect(self._use_network)
        workspace.run_changed.connect(self._enable_buttons)
        self.score.busy_changed.connect(self._enable_buttons)
        workspace.dataset_exported.connect(self._use_dataset)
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
            self._dataset = plan.source if plan.data == "dataset" else None
            name = safe_name(self.name.text()) or f"my-{plan.network}"
            return TrainingProcess(plan, free_weights_path(name))

        self._start(begin)

    def resume(self, path: Path) -> None:
        if not (self.process and self.process.out == path):
            self._dataset = None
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
        right = column(self.progress, self.score, grows=self.progress)
        self.setLayout(row(left, right, grows={left: 1, right: 2}))

    def _start(self, begin: Callable[[], TrainingProcess]) -> None:
        self._report(None)
        self.score.say("")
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
        if process.state == "finished" and self._dataset:
            work = partial(in_child, partial(score_network, process.out, self._dataset))
            self.score.start("Scoring on the test samples…", work, lambda s: self.score.say(str(s)))

    def _use_dataset(self, path: Path) -> None:
        """Offer a dataset that was just exported. It brings its own patterns."""
        if not self.running:
            unset = dict.fromkeys(_PATTERN_ROWS) | {"pairs": False}
            self.form.enter(data="dataset", source=path, **unset)

    def _report(self, error: Exception | None) -> None:
        show_text(self.problem, explain(error) if error else "", TrainingPlan)

    def _enable_buttons(self) -> None:
        run = self._workspace.run
        for widget in (self.form, self.resume_button):
            widget.setEnabled(not self.running)
        self.train_button.setEnabled(not self.running and not self.score.busy)
        self.run_button.setEnabled(not self.running and bool(run and run.path))
        self.cancel_button.setEnabled(self.running)
        self.use_button.setEnabled(bool(self.process and self.process.out.exists()))

    def _use_preset(self) -> None:
        preset = PRESETS.get(self.preset.currentText())
        self.form.set_value(preset.plan if preset else _FIRST_PLAN)
        show_text(self.about, preset.description if preset else "")
        self._show_rows()

    def _use_network(self) -> None:
        # The shipped digit networks know only their own patterns.
        self.form.enter(fine_tune=not is_for_papers(self.form.editors["network"].read()))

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


def _is_paper_recipe(name: str) -> bool:
    plan = PRESETS[name].plan
    return plan.published or is_for_papers(plan.network)
