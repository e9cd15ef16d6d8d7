"""Messages and questions above the views. Unlike a dialog, it never blocks a scan."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from .widgets import ACCENT, WARNING, button, plain_label, row


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.label = plain_label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: dict[str, QPushButton] = {}
        self._row = row(self.label, grows=self.label)
        self._row.setContentsMargins(10, 4, 4, 4)
        self.setLayout(self._row)
        self.hide()

    def say(
        self,
        text: str,
        is_error: bool = False,
        answers: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        """An empty text hides the banner, and so does any of its buttons."""
        for old in self.buttons.values():
            old.hide()
            old.deleteLater()
        self.buttons = {
            title: button(title, partial(self._answer, action))
            for title, action in (answers or {"Dismiss": self.hide}).items()
        }
        for new in self.buttons.values():
            self._row.addWidget(new)
        colour = WARNING if is_error else ACCENT
        self.setStyleSheet(
            f"#banner {{ background: #30{colour[1:]}; border-left: 4px solid {colour}; }}"
        )
        self.label.setText(text)
        self.setVisible(bool(text))

    def _answer(self, action: Callable[[], object]) -> None:
        self.hide()
        action()
