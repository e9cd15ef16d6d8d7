"""Follows docs/tutorial.md on an emulated bench."""

import pyqtgraph as pg
from PIL import ImageOps
from PySide6.QtTest import QTest

from ghostbench.analysis.pictures import Recipe
from ghostbench.app.gui.bench.editor import BenchEditor
from ghostbench.app.gui.bench.selftest import SelfTestDialog
from ghostbench.app.gui.figure.dialog import FigureDialog
from ghostbench.app.gui.scan.measure import MeasureDialog

from .files import save
from .user import User, click, grab, new_user, pause, pick, wait_for

_ACROSS_THE_BARS = (30.5, 55.5), (46.5, 55.5)


def make_a_bench(user: User) -> None:
    editor = user.open("Edit or create", BenchEditor)
    editor.name.setText("rehearsal")
    click(editor, "Rehearse with the real drivers and no hardware")
    editor.pages["projector"].choose("lightcrafter4500")
    editor.pages["detector"].choose("thorlabs-pm")
    user.photograph("bench-editor", editor)
    click(editor, "Save and test…")
    user.photograph_and_close(user.dialog(SelfTestDialog))
    editor.close()


def set_up(user: User) -> None:
    setup = user.window.setup
    pick(user.window.plan_panel.object, "USAF 1951")
    user.go_to("Set-up")
    click(setup, "Calibrate")
    wait_for(setup.tools.calibration.forget.isEnabled)
    click(setup, "Focus  (S)")
    wait_for(lambda: "%" in setup.live.reading.text())
    for title in ("Border  (B)", "Cross  (X)", "All on  (1)", "All off  (0)", "Letter F  (F)"):
        click(setup, title)
        pause(4)
    user.photograph("setup-tab")
    click(setup, "Stop  (Esc)")


def first_image(user: User) -> None:
    user.go_to("Scan")
    pick(user.window.plan_panel.preset, "Best quality")
    user.window.plan_panel.label.setText("first image")
    user.scan()


def measure(user: User) -> None:
    dialog = user.open("Measure", MeasureDialog)
    QTest.keyClicks(dialog.pixel_size.field, "0.25\r")
    dialog.line_width.setValue(7)
    for handle, point in zip(dialog.line.endpoints, _ACROSS_THE_BARS, strict=True):
        dialog.line.movePoint(handle, pg.Point(point))
    user.settle()
    screen = grab(user.window)
    screen.paste(ImageOps.expand(grab(dialog), 2, "silver"), (dialog.x(), dialog.y()))
    save("measure-dialog", screen)
    click(dialog, "Figure…")


def make_a_figure(user: User) -> None:
    dialog = user.dialog(FigureDialog)
    dialog.form.enter(columns=2)
    click(dialog.methods, "Add")
    dialog.methods.boxes[-1].choose(Recipe("dgi"))
    user.photograph_and_close(dialog)


if __name__ == "__main__":
    with new_user() as user:
        for step in (make_a_bench, set_up, first_image, measure, make_a_figure):
            step(user)
