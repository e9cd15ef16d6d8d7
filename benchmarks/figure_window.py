"""From a run to a paper's figure in the real window. Run it on a desktop, or under `xvfb-run`."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyqtgraph as pg
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from ghostbench.analysis.pictures import Recipe
from ghostbench.app.gui.application import share_the_interpreter
from ghostbench.app.gui.figure.dialog import FigureDialog
from ghostbench.app.gui.main_window import MainWindow
from ghostbench.app.gui.scan.measure import MeasureDialog
from ghostbench.app.gui.scan.reference import ReferenceDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

from .window import row, spin_until

_TURNS_TO_PAINT = 10

Step = tuple[str, Callable[[], object], Callable[[], object]]
"""Its title, what the user does, and when the window has finished with that."""


def measuring(window: MainWindow, folder: Path, line: list[tuple[float, float]]) -> Iterator[Step]:
    workspace, views, actions = window.workspace, window.views, window.menus.actions

    def is_shown() -> bool:
        answer = views.shown[views.image]
        return bool(views.settled and answer and answer.request.run.orientation)

    yield "Turn the picture", actions["Rotate right"].trigger, is_shown
    limits = 0.0, 0.9 * float(np.max(views.image.image))
    yield "Set the contrast", lambda: views.image.adjust(limits=limits, gamma=0.8), lambda: True
    yield "Open Measure", actions["Measure"].trigger, lambda: True
    measure = window.show_dialog(MeasureDialog)

    def type_size() -> None:
        QTest.keyClicks(measure.pixel_size.field, "40 um")
        QTest.keyClick(measure.pixel_size.field, Qt.Key.Key_Return)

    def drag_line() -> None:
        measure.line_width.setValue(6)
        for handle, point in zip(measure.line.endpoints, line, strict=True):
            measure.line.movePoint(handle, pg.Point(point))

    yield "Type a pixel size", type_size, lambda: workspace.run and workspace.run.pixel_size
    yield "Drag the line", drag_line, lambda: True
    table, pdf = folder / "profile.csv", folder / "figure.pdf"
    yield "Save the profile", lambda: choose(measure.save_button, table), table.exists

    def is_drawn() -> object:
        return window.show_dialog(FigureDialog).preview

    yield "Open Figure", measure.figure_button.click, is_drawn
    figure = window.show_dialog(FigureDialog)

    def lay_out() -> None:
        figure.methods.set_recipes([Recipe(name) for name in ("inverse", "tv", "unrolled")])
        figure.form.enter(columns=2)

    yield "Choose three methods", lay_out, is_drawn
    yield "Save a PDF", lambda: choose(figure.save_button, pdf), lambda: not figure.task.busy
    yield "Close Figure", figure.close, lambda: True
    measure.close()


def referring(window: MainWindow, photograph: Path) -> Iterator[Step]:
    yield "Open Reference", window.menus.actions["Reference photograph"].trigger, lambda: True
    dialog = window.show_dialog(ReferenceDialog)
    yield "Align a photograph", lambda: choose(dialog.choose_button, photograph), dialog.scores.text
    yield "Keep it", dialog.keep_button.click, window.views.truth.isVisible


def choose(button: QPushButton, path: Path) -> None:
    """Click a button that asks for a file, and answer with `path`."""

    def answer(*_: object) -> tuple[str, str]:
        return str(path), ""

    with patch.multiple(QFileDialog, getOpenFileName=answer, getSaveFileName=answer):
        button.click()


def timed(title: str, act: Callable[[], object], is_done: Callable[[], object]) -> None:
    """A busy computer lengthens the stall, but hardly the processor time within it."""
    used, turns_when_done = [time.thread_time()], 0

    def look() -> bool:
        nonlocal turns_when_done
        if len(used) == 1:
            act()
        turns_when_done += bool(is_done())
        used.append(time.thread_time())
        return turns_when_done > _TURNS_TO_PAINT

    stall = spin_until(look)
    row(title, "50 ms", f"{1e3 * stall:.0f} ms", f"{1e3 * np.diff(used).max():.0f} ms")


def main() -> None:
    print("## From a run to a figure\n\n| Step | Target | Longest stall | Processor time in one |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["GHOSTBENCH_HOME"] = home
        folder, chart = Path(home), load_object("usaf")
        patterns = make_patterns("zigzag", (64, 64), 8192, pairs=True)
        run = Run.from_readings(patterns, patterns.forward(resize(chart, (64, 64))), 0.0)
        path = save_run(run, folder / "usaf.h5").path
        photo = np.pad(resize(chart, (2000, 2000)), [(500, 500), (1000, 1000)])  # 12 megapixels
        Image.fromarray((255 * photo).astype(np.uint8)).rotate(20).save(folder / "photo.jpg")

        application = QApplication([])
        window = MainWindow()
        share_the_interpreter(window)
        window.show()
        window.greet(path)
        spin_until(lambda: window.workspace.run and window.views.settled)
        for step in measuring(window, folder, [(49, 16), (49, 30)]):
            timed(*step)
        for step in referring(window, folder / "photo.jpg"):
            timed(*step)
        window.quit_now()
        application.quit()
