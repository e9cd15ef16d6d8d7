"""What to import and how: the left side of the dialog."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLineEdit, QVBoxLayout, QWidget

from ....reconstruction.catalog import FAMILIES
from ....storage.importing import ImportOptions
from ..widgets import SettingsForm, button, compact_combo, plain_label, row


class OptionsPanel(QWidget):
    source_chosen = Signal(Path)
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.source = QLineEdit(placeholderText="A file or a folder; or drop one here")
        self.source.editingFinished.connect(self._source_typed)
        self.patterns = compact_combo()
        self.patterns.setEditable(True)
        self.patterns.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.patterns.addItems(["", *FAMILIES])
        self.patterns.editTextChanged.connect(lambda: self.changed.emit())
        self.form = SettingsForm(ImportOptions, exclude=["patterns"])
        self.form.changed.connect(self.changed)

        layout = QVBoxLayout(self)
        for title, field in (("Readings", self.source), ("Patterns", self.patterns)):
            heading = plain_label(title, "heading", wrap=False)
            file = button("File…", partial(self._browse, field, folder=False))
            folder = button("Folder…", partial(self._browse, field, folder=True))
            layout.addLayout(row(heading, file, folder, grows=heading))
            layout.addWidget(field)
        layout.addSpacing(6)
        layout.addWidget(self.form, 1)

    def options(self) -> ImportOptions:
        """Raises ValueError while what is typed is not valid."""
        return self.form.value().replace(patterns=_unquoted(self.patterns.currentText()) or None)

    def set_options(self, options: ImportOptions) -> None:
        self.form.set_value(options)
        self.patterns.setEditText(options.patterns or "")
        self.changed.emit()

    def _source_typed(self) -> None:
        if self.source.isModified() and (text := _unquoted(self.source.text())):
            self.source.setModified(False)
            self.source_chosen.emit(Path(text))

    def _browse(self, field: QWidget, folder: bool) -> None:
        start = str(Path(self.source.text()).parent)
        if folder:
            path = QFileDialog.getExistingDirectory(self, "", start)
        else:
            path = QFileDialog.getOpenFileName(self, "", start)[0]
        if path and field is self.source:
            self.source_chosen.emit(Path(path))
        elif path:
            self.patterns.setEditText(path)


def _unquoted(text: str) -> str:
    """Windows copies a path with quotes around it."""
    return text.strip().strip('"')
