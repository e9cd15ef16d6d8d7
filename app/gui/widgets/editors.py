"""One editor widget per kind of setting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QGridLayout,
    QLineEdit,
    QStyle,
    QWidget,
)

from ....common.units import format_quantity
from ....reconstruction.catalog import FAMILIES
from ...workflows.fields import Field, format_field, parse_field
from .headings import Heading, add_heading
from .text import plain_label

Edited = Callable[[], None]
_COLUMNS = 3


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    read: Callable[[], Any]
    write: Callable[[Any], None]
    offer: Callable[[Mapping[Any, str]], None] = lambda titles: None
    """Add choices to a list of tick boxes."""


def make_editor(field: Field, suggestions: Sequence[str], edited: Edited) -> Editor:
    """The widget that suits `field`. It calls `edited` when a user changes it, not `write`."""
    if field.kind == "flag" and field.optional:
        return _drop_down(field, (True, False), edited)
    if field.kind == "flag":
        box = QCheckBox()
        box.clicked.connect(lambda: edited())
        return Editor(box, box.isChecked, lambda value: box.setChecked(bool(value)))
    if field.kind == "choices" or (field.kind == "list" and suggestions):
        return _tick_list(field.choices or suggestions, edited)
    if field.kind == "choice" or suggestions:
        return _drop_down(field, suggestions or field.choices, edited)
    return _line(field, edited)


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling down a form must not switch the bench or the preset on the way.
        event.ignore()


def compact_combo() -> QComboBox:
    """A drop-down that long entries do not widen."""
    box = _Combo()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    box.setMaxVisibleItems(30)
    return box


def _drop_down(field: Field, choices: Sequence[Any], edited: Edited) -> Editor:
    box = compact_combo()
    meanings = FAMILIES if field.name == "patterns" else {}
    values = [None, *choices] if field.optional else list(choices)
    words: dict[Any, str] = {True: "yes", False: "no"} if field.kind == "flag" else {}
    for index, value in enumerate(values):
        if isinstance(value, Heading):
            add_heading(box, value)
            continue
        box.addItem(field.empty if value is None else words.get(value, str(value)))
        box.setItemData(index, meanings.get(str(value)), Qt.ItemDataRole.ToolTipRole)
    box.activated.connect(lambda: edited())

    def write(value: Any) -> None:
        if value not in values:
            values.append(value)
            box.addItem(str(value))
        box.setCurrentIndex(values.index(value))

    return Editor(box, lambda: values[box.currentIndex()], write)


def _tick_list(choices: Sequence[Any], edited: Edited) -> Editor:
    widget = QWidget()
    grid = QGridLayout(widget)
    grid.setContentsMargins(0, 4, 0, 12)
    boxes: dict[Any, QCheckBox] = {}
    cells = count()

    def offer(titles: Mapping[Any, str]) -> None:
        for choice, title in titles.items():
            if isinstance(choice, Heading):
                line = next(cell for cell in cells if cell % _COLUMNS == 0) // _COLUMNS
                grid.addWidget(plain_label(title, "muted"), line, 0)
            elif choice not in boxes:
                grid.addWidget(box := QCheckBox(title), *divmod(next(cells), _COLUMNS))
                box.clicked.connect(lambda: edited())
                boxes[choice] = box

    def write(chosen: Sequence[Any] | None) -> None:
        for choice, box in boxes.items():
            box.setChecked(choice in (chosen or ()))

    offer({choice: str(choice) for choice in choices})
    return Editor(widget, lambda: tuple(c for c in boxes if boxes[c].isChecked()), write, offer)


def _line(field: Field, edited: Edited) -> Editor:
    line = QLineEdit()
    line.textEdited.connect(lambda: edited())
    if field.optional and field.kind not in ("path", "text"):
        unit_unseen = field.unit and f"({field.unit})" not in field.title
        line.setPlaceholderText(field.empty + (f", or in {field.unit}" if unit_unseen else ""))

    def read() -> Any:
        text = line.text().strip()
        if not text and field.optional:
            return None
        return parse_field(field, text.strip('"') if field.kind == "path" else text)

    def write(value: Any) -> None:
        if field.kind == "number" and value is not None:
            line.setText(format_quantity(value, field.unit, 6))
        else:
            line.setText(format_field(field, value))

    def browse(path: str) -> None:
        if path:
            line.setText(path)
            edited()

    if field.kind == "path":
        icons, end = QStyle.StandardPixmap, QLineEdit.ActionPosition.TrailingPosition
        pick_folder = line.addAction(line.style().standardIcon(icons.SP_DirIcon), end)
        pick_folder.setToolTip("Choose a folder")
        pick_folder.triggered.connect(lambda: browse(QFileDialog.getExistingDirectory(line)))
        pick_file = line.addAction(line.style().standardIcon(icons.SP_FileIcon), end)
        pick_file.setToolTip("Choose a file")
        pick_file.triggered.connect(lambda: browse(QFileDialog.getOpenFileName(line)[0]))
    return Editor(line, read, write)
