import gc

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from ghostbench.analysis.pictures import Recipe
from ghostbench.analysis.solver_process import ProcessSolver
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
def open_window(qtbot, monkeypatch):
    from ghostbench.app.gui.main_window import MainWindow

    # Few tests show a network, and loading torch ahead of time costs each window seconds.
    monkeypatch.setattr(
        "ghostbench.app.workflows.live.view.ProcessSolver", lambda _: ProcessSolver()
    )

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


@pytest.fixture
def click(qtbot):
    def click(button):
        # A button that has just appeared has no size until it is laid out.
        for _ in range(3):
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    return click


@pytest.fixture
def use_bench(window, tmp_path):
    def use(options="", projector="simulated", detector="simulated", rate=20000):
        path = tmp_path / "bench.toml"
        path.write_text(
            f'{options}\n[projector]\ndriver = "{projector}"\n[detector]\ndriver = "{detector}"\n'
            f"[simulation]\nrate = {rate}\n"
        )
        assert window.workspace.use_bench(path)

    return use


@pytest.fixture
def finish(window, wait):
    def finish():
        wait(lambda: window.workspace.run and not window.workspace.scan and window.views.settled)
        return window.workspace.run

    return finish


@pytest.fixture
def scanned(window, use_bench, click, finish):
    """A quick scan with Sobel edges, which need no torch."""
    use_bench()
    window.views.network_method.choose(Recipe("sobel", "edges"))
    window.workspace.use_object("letter_f")
    window.plan_panel.form.enter(size=(24, 32), ratio=0.5)
    click(window.controls.start_button)
    return finish()


@pytest.fixture
def correlation():
    return lambda one, other: np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]
