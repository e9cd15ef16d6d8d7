"""Works the window by the names on its buttons, so that a renamed one stops the script."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from ghostbench.app.gui.application import share_the_interpreter
from ghostbench.app.gui.main_window import MainWindow
from ghostbench.app.gui.widgets import Newest, TaskBar

from .files import picture_name, save

_PATIENCE = 600
"""In seconds, for any one step."""


def pause(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("The window never got there.")
        pause(0.05)


def click(within: QWidget, title: str) -> None:
    buttons = within.findChildren(QAbstractButton)
    (button,) = (one for one in buttons if one.text() == title and one.isVisible())
    assert button.isEnabled(), f"{title} is greyed out"
    button.click()


def pick(box: QComboBox, title: str) -> None:
    index = box.findText(title)
    assert index >= 0, f"{title} is not among {[box.itemText(k) for k in range(box.count())]}"
    box.setCurrentIndex(index)
    box.activated.emit(index)


def grab(widget: QWidget) -> Image.Image:
    """The widget as it is on screen. Refuses one that shows a path of this computer."""
    texts = [one.text() for kind in (QLabel, QLineEdit) for one in _visible(widget, kind)]
    texts += [one.toPlainText() for one in _visible(widget, QPlainTextEdit)]
    private = [text for text in texts if Path.cwd().name in text]
    assert not private, private
    return ImageQt.fromqpixmap(widget.grab()).convert("RGB")


def _visible(within: QWidget, kind: type) -> list:
    return [one for one in within.findChildren(kind) if one.isVisibleTo(within)]


class User:
    def __init__(self, window: MainWindow) -> None:
        self.window = window

    def settle(self) -> None:
        """Wait until nothing has been under way for a second."""
        calm_since = time.monotonic()

        def is_calm() -> bool:
            nonlocal calm_since
            if self._is_busy():
                calm_since = time.monotonic()
            return time.monotonic() - calm_since > 1

        wait_for(is_calm)

    def open[D: QDialog](self, entry: str, kind: type[D]) -> D:
        """Choose a menu's entry, and return the dialog that opens."""
        self.window.menus.actions[entry].trigger()
        return self.dialog(kind)

    def dialog[D: QDialog](self, kind: type[D]) -> D:
        (dialog,) = (one for one in self.window.findChildren(kind) if one.isVisible())
        return dialog

    def go_to(self, tab: str) -> None:
        self.window.menus.actions[f"{tab} tab"].trigger()

    def scan(self) -> None:
        click(self.window.controls, "Start")
        self.settle()

    def photograph(self, name: str, widget: QWidget | None = None) -> None:
        self.settle()
        save(name, grab(widget or self.window))

    def photograph_and_close(self, dialog: QDialog) -> None:
        self.photograph(picture_name(type(dialog)), dialog)
        dialog.close()

    def _is_busy(self) -> bool:
        window, views = self.window, self.window.views
        workers = *window.findChildren(TaskBar), *window.findChildren(Newest)
        is_diagnosed = window.workspace.run is None or views.quality.watcher.is_current
        is_shown = views.settled and is_diagnosed and not window.workspace.scan
        has_jobs = any(thread.name == "background" for thread in threading.enumerate())
        return not is_shown or has_jobs or any(worker.busy for worker in workers)


@contextmanager
def new_user() -> Iterator[User]:
    application = QApplication(["ghostbench"])
    window = MainWindow()
    share_the_interpreter(window)
    window.setGeometry(application.primaryScreen().geometry())
    window.show()
    window.greet()
    try:
        yield User(window)
    finally:
        window.quit_now()
