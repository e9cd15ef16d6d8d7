import gc

import pytest
from PySide6.QtWidgets import QFileDialog

from ghostbench.app.gui.workspace import Workspace

PATIENCE = 60_000


@pytest.fixture(autouse=True)
def collect_on_the_gui_thread():
    """As the program does: a collection on a worker thread would delete Qt objects there."""
    gc.disable()
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def workspace(qapp):
    workspace = Workspace()
    yield workspace
    workspace.close()


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


@pytest.fixture
def open_window(qtbot):
    from ghostbench.app.gui.main_window import MainWindow

    windows = []

    def open_window():
        windows.append(window := MainWindow())
        window.show()
        return window

    yield open_window
    for window in windows:
        window.quit_now()
        window.deleteLater()
    qtbot.wait(1)


@pytest.fixture
def window(open_window):
    return open_window()


@pytest.fixture(autouse=True)
def pick_file(monkeypatch):
    """Answers the next file dialogs with this path. Until then they cancel, and cannot hang."""

    def pick(path):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_, **__: (str(path), ""))
        return path

    pick("")
    return pick
