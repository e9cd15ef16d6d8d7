"""Adds patterns, repeats or frames to the run on show."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from ....acquisition import ScanPlan
from ..dialogs import Dialog
from ..widgets import SettingsForm, button, column, plain_label, row
from ..workspace import Workspace
from .controls import ScanControls

_GROWING = ("count", "repeats", "frames")


class ExtendDialog(Dialog):
    def __init__(self, workspace: Workspace, controls: ScanControls, parent: QWidget) -> None:
        super().__init__("Extend this run", workspace, parent)
        self._controls = controls
        fixed = set(ScanPlan.model_fields) - set(_GROWING)
        self.form = SettingsForm(ScanPlan, exclude=fixed, fold=False)
        self.extend_button = button("Extend", self._extend)
        hint = plain_label("Give the new totals. Only what the run lacks is measured.")
        self.setLayout(column(hint, self.form, row(None, self.extend_button, self.close_button)))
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
