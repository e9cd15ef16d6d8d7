"""Asks what to export, in which format and where to."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from ...analysis import export
from ...analysis.exporting.settings import DatasetSettings
from ...analysis.saved import Saved
from ...common.child import in_child
from ...common.progress import Progress
from ...storage.datasets.formats import SUFFIXES
from ...storage.files import safe_name
from ...storage.home import folder, typed_path
from .dialogs import TaskDialog
from .method_choices import listed_methods, own_methods
from .widgets import SettingsForm, button, column, plain_label, row, show_text
from .workspace import Workspace

_KINDS = {
    "run.mat": "The run on show, for MATLAB (.mat)",
    "run.npz": "The run on show, for numpy (.npz)",
    "dataset.h5": "Dataset: HDF5 (.h5)",
    "dataset.npz": "Dataset: numpy (.npz)",
    "dataset.mat": "Dataset: MATLAB (.mat)",
    "dataset": "Dataset: image folder, for Hugging Face",
    "flash": "The run's patterns, for a LightCrafter 4500's flash",
}


class ExportDialog(TaskDialog):
    """Offers the run on show or, after `set_inputs`, a dataset of those runs and campaigns."""

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__("Export", workspace, parent)
        self._chosen: list[Path] = []
        self.kind = QComboBox()
        for name, title in _KINDS.items():
            self.kind.addItem(title, name)
        self.summary = plain_label()
        self.out = QLineEdit()
        self.replace = QCheckBox("Replace an earlier export of this name")
        self.form = SettingsForm(DatasetSettings, suggestions={"methods": listed_methods("image")})
        self.export_button = button("Export", self.export)
        self.export_button.setDefault(True)
        self._pickers = [button("Runs…", self._pick_runs), button("Folder…", self._pick_folder)]

        rows = QFormLayout()
        rows.addRow("Export", self.kind)
        rows.addRow("From", row(self.summary, *self._pickers, grows=self.summary))
        rows.addRow("To", row(self.out, button("Browse…", self._pick_destination)))
        rows.addRow("", self.replace)
        buttons = row(None, self.export_button, self.close_button)
        self.setLayout(column(rows, self.form, None, self.task, buttons))
        self.setMinimumWidth(620)

        self.kind.currentIndexChanged.connect(self._change_kind)
        self.task.busy_changed.connect(self.export_button.setDisabled)
        workspace.run_changed.connect(self._follow_run)
        self.choose("dataset.h5" if workspace.run is None else "run.mat")

    def choose(self, kind: str) -> None:
        self.kind.setCurrentIndex(self.kind.findData(kind))
        self._change_kind()

    def set_inputs(self, inputs: Sequence[Path]) -> None:
        self._chosen = list(inputs)
        self.choose(self.kind.currentData() if self._is_dataset else "dataset.h5")

    def export(self) -> None:
        with self.reporting_mistakes():
            self.task.start("Exporting…", self._work(), partial(self._show_saved, self._is_dataset))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.form.editors["methods"].offer(own_methods("image"))
        self._update()

    @property
    def _is_dataset(self) -> bool:
        return self.kind.currentData().startswith("dataset")

    @property
    def _suffix(self) -> str:
        return Path(self.kind.currentData()).suffix

    @property
    def _inputs(self) -> list[Path]:
        run = self._workspace.run
        on_show = [run.path] if run and run.path else []
        return (self._chosen if self._is_dataset else []) or on_show

    def _work(self) -> Callable[[Progress], Saved]:
        work = partial(export, out=self._destination(), force=self.replace.isChecked())
        if self._is_dataset:
            if not self._inputs:
                raise ValueError("Choose the runs, or a campaign's folder, to export.")
            return partial(in_child, partial(work, self._inputs, **dict(self.form.value())))
        run, flash = self._workspace.run, self.kind.currentData() == "flash"
        if run is None:
            raise ValueError("No run is on show; take a scan or open a run first.")
        return lambda progress: work(run, flash=flash, progress=progress)

    def _show_saved(self, is_dataset: bool, saved: Saved) -> None:
        self.task.say(f"Saved {saved}")
        show_text(self.task.problem, "\n".join(saved.warnings))
        if is_dataset:
            self._workspace.dataset_exported.emit(saved.paths[0])

    def _destination(self) -> Path:
        typed = typed_path(self.out.text().strip().strip('"'))
        if not typed.name:
            raise ValueError("Give the export a name.")
        name = typed.stem if typed.suffix.lower() in SUFFIXES.values() else typed.name
        return folder("datasets") / typed.with_name(name + self._suffix)

    def _change_kind(self) -> None:
        self._update()
        QTimer.singleShot(0, self, lambda: self.resize(self.width(), self.sizeHint().height()))

    def _follow_run(self) -> None:
        if self.isVisible():
            self._update()

    def _update(self) -> None:
        inputs = self._inputs
        for widget in (self.form, *self._pickers):
            widget.setVisible(self._is_dataset)
        only = inputs[0] if len(inputs) == 1 else None
        self.summary.setText(
            only.name if only else f"{len(inputs):,} runs" if inputs else "Nothing yet"
        )
        if self.out.isModified() and self.out.text().strip(". /\\"):
            suggestion = self._destination()
        else:
            stem = safe_name(only.stem) if only else "dataset"
            stem += "_flash" * (self.kind.currentData() == "flash")
            suggestion = folder("datasets") / (stem + self._suffix)
        if not self.out.hasFocus():
            self._show_destination(suggestion, self.out.isModified())

    def _show_destination(self, path: Path, by_user: bool) -> None:
        self.out.setText(str(path))
        self.out.setModified(by_user)

    def _pick_runs(self) -> None:
        start = str(self._workspace.runs_folder)
        if names := QFileDialog.getOpenFileNames(self, "Runs to export", start, "Runs (*.h5)")[0]:
            self.set_inputs([Path(name) for name in names])

    def _pick_folder(self) -> None:
        start = str(self._workspace.runs_folder)
        if name := QFileDialog.getExistingDirectory(self, "A campaign or a folder of runs", start):
            self.set_inputs([Path(name)])

    def _pick_destination(self) -> None:
        unasked = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(self, "Export to", self.out.text(), options=unasked)
        if name:
            self._show_destination(Path(name), by_user=True)
