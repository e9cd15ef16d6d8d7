"""Beside the list: one run's picture, label and notes, or two runs compared."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from ....analysis.measuring import likeness
from ....analysis.run_list import Entry, Previews
from ....common.errors import explain
from ....storage import load_run
from ....storage.run_file import annotate_run
from ..widgets import ImageView, Newest, button, column, in_background, plain_label
from ..workspace import Workspace


class Details(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._previews = Previews()
        self._entries: list[Entry] = []
        self._solving = Newest(self, self._show_pictures, self._show_failure)
        self._editing: Path | None = None
        self._stored = "", ""
        self._unsaved: dict[Path, tuple[str, str]] = {}
        """Typed labels and notes, until they have been written to their run's file."""
        self._failed: set[Path] = set()
        self._writing = threading.Lock()
        self.views = ImageView(colour_bar=True), ImageView(colour_bar=True)
        self.comparison = plain_label()
        self.label = QLineEdit()
        self.label.returnPressed.connect(self.save)
        self.notes = QPlainTextEdit()
        self.notes.setFixedHeight(3 * self.fontMetrics().height() + 12)
        self.save_button = button("Save label and notes", self.save)
        self._editor = QWidget()
        form = QFormLayout(self._editor)
        form.addRow("Label", self.label)
        form.addRow("Notes", self.notes)
        form.addRow("", self.save_button)
        for view in self.views:
            view.title.setMinimumWidth(1)
        parts = *self.views, self.comparison, self._editor
        self.setLayout(column(*parts, grows=dict.fromkeys(self.views, 1), margin=0))
        self._lay_out(0)

    def show_runs(self, entries: Sequence[Entry]) -> None:
        shown = list(entries) if len(entries) <= 2 else []
        if shown and shown == self._entries:
            return
        if [entry.path for entry in shown] != [self._editing]:
            # Typing is kept when the user moves on without pressing Save.
            self.save()
        self._entries = shown
        self._lay_out(len(entries))
        paths, previews = [entry.path for entry in shown], self._previews
        self._solving.request(lambda _: [(previews.image(r), r.unit) for r in map(load_run, paths)])

    @property
    def not_saved(self) -> list[Path]:
        """The runs whose typed label and notes could not be written."""
        return sorted(self._failed)

    def save(self) -> None:
        """Write what was typed, and try again what failed for the run in the editor."""
        if (path := self._editing) is None:
            return
        if self._is_typing:
            self._unsaved[path] = self.label.text().strip(), self.notes.toPlainText()
            self.label.setModified(False)
            self.notes.document().setModified(False)
        elif path not in self._failed:
            return
        self._failed.discard(path)
        self._write(path)

    def _write(self, path: Path) -> None:
        workspace = self._workspace

        def write() -> tuple[str, str] | None:
            # One at a time and always the newest text, so that no write undoes a later one.
            with self._writing:
                if text := self._unsaved.get(path):
                    annotate_run(path, *text)
                return text

        def saved(text: tuple[str, str] | None) -> None:
            if text is None or self._unsaved.get(path) != text:
                return
            del self._unsaved[path]
            self._failed.discard(path)
            if workspace.run and workspace.run.path == path and not workspace.scan:
                workspace.show_run(replace(workspace.run, label=text[0], notes=text[1]))
            workspace.runs_changed.emit()

        def failed(error: BaseException) -> None:
            self._failed.add(path)
            kept = "The label and notes were not saved; they stay in the editor."
            workspace.report(OSError(f"{explain(error)} {kept}"))

        in_background(self, write, saved, failed)

    def _lay_out(self, selected: int) -> None:
        hint = (
            f"{selected:,} runs selected." if selected else "Select a run, or two to compare them."
        )
        for position, view in enumerate(self.views):
            has_run = position < len(self._entries)
            view.clear("Reconstructing…" if has_run else hint)
            view.title.setText(self._entries[position].title if has_run else "")
            view.setVisible(has_run or position == 0)
        self.comparison.hide()
        entry = self._entries[0] if selected == 1 and not self._entries[0].problem else None
        self._editor.setVisible(entry is not None)
        if entry:
            self._fill_editor(entry)
        self._editing = entry.path if entry else None

    def _fill_editor(self, entry: Entry) -> None:
        """Show the stored label and notes, unless that would overwrite what is being typed."""
        earlier, self._stored = self._stored, (entry.label, entry.notes)
        if entry.path == self._editing and (self._is_typing or earlier == self._stored):
            return
        label, notes = self._unsaved.get(entry.path, self._stored)
        # Setting the same text would move the cursor.
        if label != self.label.text().strip():
            self.label.setText(label)
        if notes != self.notes.toPlainText():
            self.notes.setPlainText(notes)

    @property
    def _is_typing(self) -> bool:
        return self.label.isModified() or self.notes.document().isModified()

    def _show_failure(self, error: BaseException) -> None:
        for view in self.views:
            view.clear(explain(error))

    def _show_pictures(self, pictures: list[tuple[np.ndarray, str]]) -> None:
        for view, entry, (image, unit) in zip(self.views, self._entries, pictures, strict=False):
            view.set_image(image, unit=unit)
            view.caption.setText(entry.path.name)
        if len(pictures) == 2:
            self.comparison.setText(likeness(pictures[0][0], pictures[1][0]))
            self.comparison.show()
