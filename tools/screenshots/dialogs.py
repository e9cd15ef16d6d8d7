"""The dialogs that the tutorial does not visit."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QFileDialog

from ghostbench.app.gui.bench.editor import BenchEditor
from ghostbench.app.gui.collect.dialog import CollectDialog
from ghostbench.app.gui.export_dialog import ExportDialog
from ghostbench.app.gui.importing.dialog import ImportDialog
from ghostbench.app.gui.manual import ManualDialog
from ghostbench.app.gui.print_dialog import PrintDialog
from ghostbench.app.gui.scan.extend import ExtendDialog
from ghostbench.app.gui.scan.preset_dialog import PresetDialog
from ghostbench.app.gui.scan.reference import ReferenceDialog
from ghostbench.app.gui.scan.run_details import RunDetailsDialog
from ghostbench.app.gui.sweep_dialog import SweepDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage.targets import load_object

from .user import User, click, new_user, pick, wait_for


def of_a_run(user: User) -> None:
    user.scan()
    details = user.open("Run details", RunDetailsDialog)
    wait_for(details.report.toPlainText)
    user.photograph_and_close(details)

    extend = user.open("Extend this run", ExtendDialog)
    extend.form.enter(count=1024)
    user.photograph_and_close(extend)

    preset = user.open("Save as a preset", PresetDialog)
    preset.name.setText("Morning check")
    preset.description.setText("A quick look at the test slide")
    user.photograph_and_close(preset)

    export = user.open("Export", ExportDialog)
    export.choose("dataset.h5")
    user.photograph_and_close(export)

    user.settle()
    views = user.window.views
    user.window.menus.actions["Contrast"].trigger()
    contrast = views.picture_menus[views.image].contrast
    user.photograph("contrast", contrast)
    contrast.close()

    sweep = user.open("Compare methods", SweepDialog)
    click(sweep, "Start")
    user.photograph_and_close(sweep)


def reference(user: User) -> None:
    """The photograph is the object itself, enlarged and askew."""
    slide = Image.fromarray((255 * load_object("nupt")).astype(np.uint8)).resize((400, 400))
    photograph = Image.new("L", (800, 600))
    photograph.paste(slide, (230, 90))
    photograph.rotate(12, Image.Resampling.BICUBIC).save("photograph.png")
    dialog = user.open("Reference photograph", ReferenceDialog)
    with patch.object(QFileDialog, "getOpenFileName", return_value=("photograph.png", "")):
        click(dialog, "Choose a photograph…")
    user.photograph_and_close(dialog)


def importing(user: User) -> None:
    readings = make_patterns("zigzag", (64, 64), 8192, pairs=True).forward(load_object("camera"))
    np.savetxt("readings.txt", readings / 1e3 + np.random.default_rng(0).normal(0, 3e-4, 8192))
    dialog = user.open("Import", ImportDialog)
    dialog.open_path(Path("readings.txt"))
    user.photograph_and_close(dialog)


def without_a_run(user: User) -> None:
    printing = user.open("Print a target", PrintDialog)
    printing.form.enter(target="usaf", width=64)
    user.photograph_and_close(printing)

    collect = user.open("Collect a training set", CollectDialog)
    collect.setup.form.enter(kind="real")
    collect.setup.name.setText("gears")
    collect.setup.labels.setPlainText("gear 12 teeth\ngear 16 teeth\nwasher\nhex nut")
    user.photograph_and_close(collect)

    user.photograph_and_close(user.open("Manual", ManualDialog))


def a_fault(user: User) -> None:
    editor = user.open("Edit or create", BenchEditor)
    editor.simulation.enter(flicker=0.05)
    click(editor, "Save and use")
    editor.close()
    pick(user.window.plan_panel.object, "Box")
    user.scan()
    user.photograph("fault")


if __name__ == "__main__":
    with new_user() as user:
        for step in (of_a_run, reference, importing, without_a_run, a_fault):
            step(user)
