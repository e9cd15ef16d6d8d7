"""Messages and questions beside the tabs. Unlike a dialog, they never block a scan."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QPushButton, QTabWidget, QWidget

from .widgets import ACCENT, WARNING, button, column, plain_label, row

_GAP = 12


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.label = plain_label()
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons: dict[str, QPushButton] = {}
        self._row = row(self.label, grows=self.label)
        self._row.setContentsMargins(10, 1, 1, 1)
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


class BannerCorner(QWidget):
    """Floats banners over the free end of a row of tabs, so that nothing moves when one appears."""

    def __init__(self, tabs: QTabWidget, *banners: Banner) -> None:
        super().__init__(tabs)
        self._tabs, self._rows = tabs, column(*banners, margin=0)
        self._rows.setSpacing(1)
        self.setLayout(self._rows)
        self.setAutoFillBackground(True)
        tabs.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._place()
        return super().event(event)

    def _place(self) -> None:
        bar = self._tabs.tabBar()
        left = bar.tabRect(bar.count() - 1).right() + _GAP
        width = self._tabs.width() - left
        self.setGeometry(left, 0, width, max(self._rows.heightForWidth(width), 0))
        self.raise_()
