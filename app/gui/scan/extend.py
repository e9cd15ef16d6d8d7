"""Adds patterns, repeats or frames to the run on show."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from ....acquisition import ScanPlan
from ..widgets import SettingsForm, button, plain_label
from ..workspace import Workspace
from .controls import ScanControls

_GROWING = ("count", "repeats", "frames")


class ExtendDialog(QDialog):
    def __init__(self, workspace: Workspace, controls: ScanControls, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Extend this run")
        self._workspace, self._controls = workspace, controls
        fixed = set(ScanPlan.model_fields) - set(_GROWING)
        self.form = SettingsForm(ScanPlan, exclude=fixed, fold=False)
        self.extend_button = button("Extend", self._extend)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Give the new totals. Only what the run lacks is measured."))
        layout.addWidget(self.form)
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(self.extend_button)
        buttons.addWidget(button("Close", self.close))
        layout.addLayout(buttons)
        workspace.run_changed.connect(self.close)

    def showEvent(self, event: QShowEvent) -> None:
        if run := self._workspace.run:
            self.form.set_value(ScanPlan(**run.plan))

    def _extend(self) -> None:
        run = self._workspace.run
        if run and run.path and not self.form.problem.text():
            plan = self.form.value()
            self._controls.resume(run.path, **{name: getattr(plan, name) for name in _GROWING})
            self.close()
