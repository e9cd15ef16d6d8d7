import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from scipy.io import savemat

from ghostbench.app.gui.importing.dialog import ImportDialog
from ghostbench.app.gui.widgets import show_text
from ghostbench.reconstruction import make_patterns
from ghostbench.storage.images import resize
from ghostbench.storage.importing import ImportOptions
from ghostbench.storage.targets import load_object
from tests.bench_programs import cube, write_one_pix

SIZE = (16, 16)
LETTER = resize(load_object("letter_f"), SIZE)
READINGS = make_patterns("hadamard", SIZE, 512, pairs=True).forward(LETTER)
RIGHT = ImportOptions(patterns="hadamard", size=SIZE, pairs=True)


@pytest.fixture
def dialog(qtbot, workspace):
    qtbot.addWidget(dialog := ImportDialog(workspace))
    dialog.show()
    return dialog


@pytest.fixture
def settle(dialog, wait):
    return lambda: wait(
        lambda: not (dialog.previewing.busy or dialog.suggesting.busy or dialog.task.busy)
    )


def shows(dialog, image):
    return np.corrcoef(dialog.picture.image.ravel(), image.ravel())[0, 1] > 0.98


def test_a_dropped_file_is_recognised_previewed_and_imported(
    dialog, workspace, settle, wait, tmp_path
):
    np.savetxt(path := tmp_path / "letter.txt", READINGS)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    nothing = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    dialog.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *nothing))
    settle()
    assert dialog.panel.options().changed() == RIGHT.changed()
    assert shows(dialog, LETTER)
    listed = [dialog.suggestions.item(k).text() for k in range(dialog.suggestions.count())]
    assert listed == ["hadamard patterns, 16 x 16, in pairs"]
    dialog.panel.form.enter(transpose=True)
    settle()
    assert shows(dialog, LETTER.T)
    dialog.panel.form.enter(pairs=False)
    settle()
    assert "set “Pairs”" in dialog.problem.text() and not dialog.import_button.isEnabled()
    dialog.panel.form.enter(pairs=True)
    settle()
    dialog.import_button.click()
    wait(lambda: workspace.run)
    np.testing.assert_allclose(workspace.run.readings, READINGS)
    assert workspace.run.path.parent == workspace.runs_folder


def test_the_frame_and_the_pixel_order_that_were_taken_are_shown(
    dialog, workspace, settle, wait, tmp_path
):
    frames = np.empty(3, object)
    frames[:] = [READINGS[0::2] - READINGS[1::2]] * 3
    savemat(path := tmp_path / "video.mat", {"frames": frames})
    dialog.open_path(path)
    settle()
    assert dialog.panel.options().signed and shows(dialog, LETTER)
    assert "frame 1 of 3" in dialog.summary.text()
    assert "holds 3 frames" in dialog.choice_warning.text()
    assert "set “Transpose”" in dialog.warning.text()
    dialog.panel.form.enter(noise=0.5)
    settle()
    dialog.import_button.click()
    wait(lambda: workspace.run)
    assert workspace.run.noise == 0.5


def test_dragging_the_first_cut_mends_a_trace(dialog, settle, tmp_path):
    np.save(path := tmp_path / "trace.npy", np.pad(np.repeat(READINGS, 6), 30))
    dialog.panel.set_options(RIGHT.replace(period=6, skip=18))
    dialog.open_path(path)
    settle()
    assert not shows(dialog, LETTER)
    dialog.plot.start.setValue(30.2)
    dialog.plot.start.sigPositionChangeFinished.emit(dialog.plot.start)
    settle()
    assert dialog.panel.options().skip == 30 and shows(dialog, LETTER)


def test_nothing_is_applied_where_nothing_fits(dialog, settle, tmp_path):
    np.savetxt(path := tmp_path / "shuffled.txt", np.random.default_rng(0).permutation(READINGS))
    dialog.open_path(path)
    settle()
    assert not dialog.suggestions.count() and not dialog.panel.options().changed()
    assert not dialog.import_button.isEnabled()


def test_a_folder_is_imported_with_a_report(dialog, settle, tmp_path):
    np.savetxt(tmp_path / "a.txt", READINGS)
    (tmp_path / "b.txt").write_text("<b>no readings</b>")
    dialog.panel.set_options(RIGHT)
    dialog.open_path(tmp_path)
    settle()
    assert shows(dialog, LETTER)
    dialog.import_folder(tmp_path / "runs")
    settle()
    assert dialog.report.toPlainText().startswith("REFUSED b.txt: b.txt holds no numbers")
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == [
        "a.h5",
        "import-report.csv",
    ]


def test_another_file_starts_afresh_and_the_last_options_are_a_click_away(dialog, settle, tmp_path):
    np.savetxt(tmp_path / "a.txt", READINGS)
    np.savetxt(
        tmp_path / "b.txt",
        make_patterns("zigzag", (32, 32), 1024).forward(resize(LETTER, (32, 32))),
    )
    dialog.open_path(tmp_path / "a.txt")
    settle()
    dialog.panel.form.enter(transpose=True, frame=1)
    settle()
    dialog.open_path(tmp_path / "b.txt")
    settle()
    fresh = {"patterns": "zigzag", "size": [32, 32]}
    assert dialog.panel.options().changed() == fresh
    dialog.previous_button.click()
    assert dialog.panel.options() == RIGHT.replace(transpose=True, frame=1)
    dialog.reset_button.click()
    settle()
    assert dialog.panel.options().changed() == fresh


def test_colour_columns_are_suggested_as_channels(dialog, workspace, settle, wait, tmp_path):
    path = tmp_path / "colour.csv"
    np.savetxt(path, np.outer(READINGS, [3, 2, 1]), delimiter=",", header="R,G,B", comments="")
    dialog.open_path(path)
    settle()
    assert dialog.panel.options() == RIGHT.replace(channels=True) and shows(dialog, LETTER)
    dialog.import_button.click()
    wait(lambda: workspace.run)
    assert workspace.run.readings.shape == (512, 3)


def test_the_folder_of_a_bench_programs_scan_needs_no_options(
    dialog, workspace, settle, wait, tmp_path
):
    dialog.open_path(write_one_pix(tmp_path / "scan", "FourierSplit"))
    settle()
    assert not dialog.panel.options().changed() and shows(dialog, cube(9).sum(axis=0))
    dialog.import_button.click()
    wait(lambda: workspace.run)
    assert len(workspace.run.channels) == 5


def test_long_warnings_take_their_room_from_the_pictures(dialog, qapp):
    dialog.resize(1080, 660)
    dialog.plot.show()
    labels = dialog.choice_warning, dialog.warning
    for label, times in zip(labels, (8, 50), strict=True):
        show_text(label, "Check the picture, which may be wrong. " * times)
    qapp.processEvents()
    assert dialog.height() == 660
    assert all(label.height() >= label.heightForWidth(label.width()) for label in labels)
