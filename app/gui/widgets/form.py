"""A form made from a `Settings` class."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QToolButton, QWidget

from ....common.errors import explain
from ....common.settings import Settings
from ...workflows.fields import fields_of
from .editors import Editor, make_editor
from .placing import column
from .text import plain_label, show_text


class SettingsForm[S: Settings](QWidget):
    """Edits `settings` (an instance, or a class for its defaults) and names any bad value.

    Settings in `exclude` have no row and keep their values. `suggestions` turns a text
    setting into a drop-down. Advanced settings fold away if `fold`.
    """

    changed = Signal()
    """The user edited something; `value()` may raise while the edit is unfinished."""

    def __init__(
        self,
        settings: S | type[S],
        *,
        exclude: Collection[str] = (),
        suggestions: Mapping[str, Sequence[str]] | None = None,
        fold: bool = True,
    ) -> None:
        super().__init__()
        self._class = settings if isinstance(settings, type) else type(settings)
        self._fields = {f.name: f for f in fields_of(self._class) if f.name not in exclude}
        self._fold = fold
        self._given: dict[str, Any] = {}
        self._edited: set[str] = set()
        self.editors: dict[str, Editor] = {}
        self.problem = plain_label(role="problem")
        self.rows = QFormLayout()
        folded = QWidget()
        self._folded_rows = QFormLayout(folded)
        self._folded_rows.setContentsMargins(0, 0, 0, 0)

        for name, field in self._fields.items():
            editor = make_editor(
                field, (suggestions or {}).get(name, ()), partial(self._edit, name)
            )
            label = plain_label(field.title, wrap=False)
            for widget in (label, editor.widget):
                widget.setToolTip(f"<p>{field.help}{field.unit and f' In {field.unit}.'}</p>")
            self._rows_of(name).addRow(label, editor.widget)
            editor.write(field.default)
            self.editors[name] = editor

        self.more = _fold_button(folded)
        self.setLayout(column(self.rows, self.problem, self.more, folded, None, margin=0))
        self.more.setVisible(self._folded_rows.rowCount() > 0)
        self.problem.hide()
        if not isinstance(settings, type):
            self.set_value(settings)

    def value(self) -> S:
        """Raises ValueError if what is typed is not valid."""
        # Untouched rows keep their exact values rather than what their text rounds to.
        return self._class(**self._given | {n: self.editors[n].read() for n in self._edited})

    def set_value(self, settings: S) -> None:
        self._given = {name: getattr(settings, name) for name in settings.model_fields_set}
        self._edited.clear()
        for name, editor in self.editors.items():
            editor.write(getattr(settings, name))
        show_text(self.problem, "")

    def enter(self, **values: Any) -> None:
        """Fill in rows as a user would."""
        for name, value in values.items():
            self.editors[name].write(value)
        self._edit(*values)

    def follow(self, name: str, value: float) -> None:
        """Set a number that is worked out from other rows, without emitting `changed`."""
        self._given[name] = value
        self._edited.discard(name)
        self.editors[name].write(float(f"{value:.3g}"))

    def show_row(self, name: str, visible: bool) -> None:
        self._rows_of(name).setRowVisible(self.editors[name].widget, visible)

    def _rows_of(self, name: str) -> QFormLayout:
        return self._folded_rows if self._fold and self._fields[name].advanced else self.rows

    def _edit(self, *names: str) -> None:
        self._edited.update(names)
        try:
            self.value()
            show_text(self.problem, "")
        except ValueError as error:
            show_text(self.problem, explain(error), self._class)
        self.changed.emit()


def _fold_button(folded: QWidget) -> QToolButton:
    more = QToolButton()
    more.setText("More settings")
    more.setCheckable(True)
    more.setAutoRaise(True)
    more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def unfold(shown: bool) -> None:
        folded.setVisible(shown)
        more.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)

    more.toggled.connect(unfold)
    unfold(False)
    return more
