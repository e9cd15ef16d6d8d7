"""Keeps the present settings and methods as a preset of the user's own."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from ....acquisition import Preset, save_preset
from ....acquisition.preset import own_preset_files
from ..dialogs import TaskDialog
from ..remembering import Remembering
from ..trash import move_to_trash
from ..widgets import button, column, plain_label, row
from ..workspace import Workspace


class PresetDialog(TaskDialog):
    def __init__(self, workspace: Workspace, remembering: Remembering, parent: QWidget) -> None:
        super().__init__("Save as a preset", workspace, parent, (420, 150))
        self._remembering = remembering
        self.name = QLineEdit(maxLength=40)
        self.description = QLineEdit(placeholderText="optional", maxLength=400)
        self.save_button = button("Save", self.save)
        self.save_button.setDefault(True)
        self.trash_button = button("Move to trash", self._trash, "Remove the preset of this name")
        rows = QFormLayout()
        rows.addRow("Name", self.name)
        rows.addRow("What it is for", self.description)
        hint = plain_label("Keeps the scan's settings and both methods, but no bench.", "muted")
        buttons = row(self.trash_button, None, self.save_button, self.close_button)
        self.setLayout(column(rows, hint, self.task, None, buttons))
        self.name.textChanged.connect(self._show_buttons)

    def showEvent(self, event: QShowEvent) -> None:
        preset = self._workspace.preset
        is_own = preset.name in own_preset_files()
        self.name.setText(preset.title if is_own else "")
        self.description.setText(preset.description if is_own else "")
        self.task.say("")
        self._show_buttons()

    def save(self) -> None:
        with self.reporting_mistakes():
            preset = self._named()
            save_preset(preset, force=self.save_button.text() == "Replace")
            self._workspace.use_preset(preset)
            self._workspace.notify(f"Saved. On the command line it is --preset {preset.name}")
            self.close()

    def _trash(self) -> None:
        with self.reporting_mistakes():
            if path := own_preset_files().get(self._named().name):
                move_to_trash(path)
            self._workspace.plan_changed.emit()
            self.close()

    def _named(self) -> Preset:
        title, description = self.name.text().strip(), self.description.text().strip()
        current = self._remembering.current
        return current.replace(title=title, description=description, papers_only=False)

    def _show_buttons(self) -> None:
        exists = self._named().name in own_preset_files()
        self.save_button.setText("Replace" if exists else "Save")
        self.trash_button.setVisible(exists)
