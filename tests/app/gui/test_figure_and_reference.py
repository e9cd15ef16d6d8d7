import os

import numpy as np
from PIL import Image
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMessageBox

from ghostbench.analysis import Recipe
from ghostbench.app.gui.figure.dialog import FigureDialog
from ghostbench.app.gui.scan.measure import MeasureDialog
from ghostbench.app.gui.scan.reference import ReferenceDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

OWN = """
import os
import numpy as np

def solve(patterns, readings):
    return np.full(patterns.image_shape, os.getpid()) + np.eye(*patterns.image_shape)
"""


def test_a_figure_starts_as_the_window_shows_it_and_is_saved_as_previewed(
    window, scanned, wait, click, pick_file, tmp_path, monkeypatch
):
    window.views.image.adjust(gamma=0.5)
    window.menus.actions["Measure"].trigger()
    click(window.findChild(MeasureDialog).figure_button)
    dialog = window.findChild(FigureDialog)
    wait(lambda: dialog.preview)
    [row] = dialog.preview.figure.rows
    assert [panel.title for panel in row.panels] == ["Truth", "TV", "Sobel edges"]
    np.testing.assert_allclose(row.panels[1].image, window.views.image.image)
    assert row.panels[1].display.gamma == 0.5 and len(row.curves) == 2

    dialog.form.enter(profile=(90, 90, 99, 99))
    wait(lambda: "misses" in dialog.warning.text())
    assert not dialog.save_button.isEnabled()
    (own := tmp_path / "mine.py").write_text(OWN)
    dialog.methods.boxes[1].choose(Recipe(f"{own}:solve"))
    dialog.form.enter(profile=None)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(scanned.path)], ""))
    click(dialog.runs.add_button)
    wait(lambda: dialog.preview and len(dialog.preview.figure.rows) == 2)
    assert dialog.preview.figure.panels[2].image[0, 1] != os.getpid()
    click(dialog.copy_button)
    assert "simulated readings" in QGuiApplication.clipboard().text()
    path = pick_file(tmp_path / "figure.svg")
    click(dialog.save_button)
    wait(lambda: dialog.task.message.text().startswith("Saved"))
    assert ">(f)<" in path.read_text("utf-8")


def test_a_photograph_is_scored_only_once_aligned_and_can_be_kept(
    window, finish, wait, click, pick_file, tmp_path, monkeypatch
):
    scene, patterns = load_object("camera"), make_patterns("hadamard", (32, 32), 2048, pairs=True)
    run = Run.from_readings(patterns, patterns.forward(resize(scene, (32, 32))), 0.0)
    window.views.network_method.choose(None)
    window.workspace.show_run(run := save_run(run, tmp_path / "run.h5"))
    finish()
    # The field is too small a part of this photograph to be searched for.
    photo = np.pad(np.rot90(resize(scene, (128, 128))), 500, constant_values=0.5)
    Image.fromarray((255 * photo).astype(np.uint8)).save(pick_file(tmp_path / "photo.png"))
    window.menus.actions["Reference photograph"].trigger()
    dialog = window.findChild(ReferenceDialog)
    click(dialog.choose_button)
    wait(lambda: "could not be aligned" in dialog.task.problem.text())
    assert not dialog.keep_button.isEnabled() and not dialog.scores.text()

    shrinking = len(dialog.photo.image) / len(photo)
    for here, there in [((0, 0), (502, 627)), ((32, 32), (629, 498))]:
        dialog.add_point(dialog.picture, *here)
        dialog.add_point(dialog.photo, *np.multiply(there, shrinking))
    click(dialog.align_button)
    wait(lambda: "PSNR" in dialog.scores.text())
    click(dialog.keep_button)
    wait(lambda: "run's truth" in dialog.scores.text())
    assert window.views.truth.isVisible()
    assert np.corrcoef(load_run(run.path).truth.flat, resize(scene, (32, 32)).flat)[0, 1] > 0.995
    with_all = dialog.scores.text()
    window.views.used.slider.setValue(500)
    wait(lambda: dialog.scores.text() != with_all)

    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    click(dialog.remove_button)
    wait(lambda: not window.views.truth.isVisible())
    assert load_run(run.path).truth is None and not dialog.remove_button.isEnabled()
