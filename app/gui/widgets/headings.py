"""Headings within a list of choices."""

from collections.abc import Callable, Iterable

from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QComboBox


class Heading(str):
    """An entry that names the choices after it, and cannot be chosen."""


PAPERS = Heading("Papers")


def papers_last[T](choices: Iterable[T], papers_only: Callable[[T], bool]) -> list[T | Heading]:
    """The everyday choices, then the heading and those that only repeat a paper's experiment.

    Example:
        papers_last(presets().values(), lambda preset: preset.papers_only)
    """
    choices = list(choices)
    papers = [choice for choice in choices if papers_only(choice)]
    everyday = [choice for choice in choices if not papers_only(choice)]
    return [*everyday, PAPERS, *papers] if papers else [*everyday]


def add_heading(box: QComboBox, text: str) -> None:
    """Put a heading at the end of a drop-down. The mouse and the arrow keys pass over it."""
    box.addItem(text)
    model = box.model()
    assert isinstance(model, QStandardItemModel)
    item = model.item(box.count() - 1)
    item.setEnabled(False)
    font = box.font()
    font.setBold(True)
    item.setFont(font)
