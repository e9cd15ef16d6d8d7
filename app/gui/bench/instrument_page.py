"""Chooses the driver for one role, and edits its settings."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from ....common.errors import explain
from ....drivers import registry
from ....drivers.bench import Choice
from ....drivers.protocols import Found
from ..widgets import (
    SettingsForm,
    button,
    column,
    compact_combo,
    in_background,
    plain_label,
    row,
    show_text,
)

_ABOUT = {
    "projector": "Shows the patterns.",
    "detector": "Collects the light that the object passes.",
    "monitor": "A second detector on the source, whose fluctuations are then divided out.",
    "shutter": "Blocks an external source between scans. It is not a laser interlock.",
}


class InstrumentPage(QWidget):
    changed = Signal()

    def __init__(self, role: registry.Role) -> None:
        super().__init__()
        self.role: registry.Role = role
        self.driver_class: Any = None
        self.form: SettingsForm[Any] | None = None
        self._name: str | None = None
        self._kept: dict[str | None, dict[str, Any]] = {}
        """Each driver's settings, kept so that switching to another and back loses nothing."""

        self.drivers = compact_combo()
        if role in ("monitor", "shutter"):
            self.drivers.addItem("None", None)
        for name, title in registry.driver_titles(role).items():
            self.drivers.addItem(title, name)
        self.drivers.activated.connect(lambda: self.choose(self.drivers.currentData()))
        self.find_button = button("Find", self.search, "Look for this instrument on this computer")
        own = button("Own driver…", self._browse, "Use a class in a Python file of yours")
        self.found = compact_combo()
        self.found.activated.connect(self._use_found)
        self.message = plain_label(role="muted")
        self.problem = plain_label(role="problem")

        self.top_row = row(self.drivers, own, self.find_button, grows=self.drivers)
        about = plain_label(_ABOUT[role], "muted")
        self._layout = column(about, self.top_row, self.found, self.message, self.problem, None)
        self.setLayout(self._layout)

    def value(self) -> Choice | None:
        """Raises ValueError if the driver or a setting is not valid."""
        if self._name is None:
            return None
        if self.form is None:
            raise ValueError(self.problem.text())
        return Choice.of(self._name, self.form.value())

    def set_value(self, choice: Choice | None) -> None:
        self._kept = {choice.driver: choice.settings} if choice else {}
        self._show(choice.driver if choice else None)

    def choose(self, name: str | None) -> None:
        try:
            if current := self.value():
                self._kept[self._name] = current.settings
        except ValueError:
            self._kept.pop(self._name, None)
        self._show(name)

    def search(self) -> None:
        name = self._name

        def show(found: list[Found], problem: str = "") -> None:
            self.find_button.setEnabled(True)
            if name == self._name:
                self._show_search(found, "" if found or problem else "None is plugged in.", problem)
                self._use_found()

        self.find_button.setEnabled(False)
        self._show_search([], "Looking…")
        in_background(self, self.driver_class.discover, show, lambda e: show([], explain(e)))

    def _show(self, name: str | None) -> None:
        if self.form:
            self.form.hide()
            self.form.deleteLater()
        self._name, self.form, self.driver_class = name, None, None
        self._show_search([])
        if name is not None:
            self._offer_driver(name)
            try:
                self.driver_class = registry.driver_class(self.role, name)
                settings = registry.settings_class(self.driver_class)
                kept = self._kept.get(name)
                self.form = form = SettingsForm(settings(**kept) if kept else settings)
                self._layout.insertWidget(self._layout.count() - 1, form)
            except ValueError as error:
                self._show_search([], problem=str(error))
        self.drivers.setCurrentIndex(0 if name is None else self.drivers.findData(name))
        self.find_button.setVisible(hasattr(self.driver_class, "discover"))
        self.changed.emit()

    def _offer_driver(self, name: str) -> None:
        """Add a driver from a user's file to the drop-down, unless it is there."""
        if self.drivers.findData(name) < 0:
            self.drivers.addItem(Path(name).name, name)

    def _show_search(self, found: list[Found], message: str = "", problem: str = "") -> None:
        self._choices = found
        self.found.clear()
        self.found.addItems([each.description for each in found])
        self.found.setVisible(bool(found))
        show_text(self.message, message)
        show_text(self.problem, problem)

    def _use_found(self) -> None:
        if self.form and self._choices:
            self.form.enter(**self._choices[self.found.currentIndex()].settings)

    def _browse(self) -> None:
        path = QFileDialog.getOpenFileName(self, "Driver file", filter="Python (*.py)")[0]
        if path:
            self.use_file(Path(path))

    def use_file(self, path: Path) -> None:
        try:
            names = registry.drivers_in_file(self.role, path)
        except (ValueError, OSError) as error:
            self._show_search([], problem=explain(error))
            return
        for name in names:
            self._offer_driver(name)
        self.choose(names[0])
