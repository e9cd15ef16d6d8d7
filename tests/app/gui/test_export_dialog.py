import numpy as np
import pytest
from PySide6.QtWidgets import QCheckBox
from scipy.io import loadmat

from ghostbench.app.gui.export_dialog import ExportDialog
from ghostbench.app.gui.preferences import Preferences
from ghostbench.app.gui.sweep_dialog import SweepDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, save_run
from ghostbench.storage.datasets import open_dataset

PATTERNS = make_patterns("walsh", (8, 8), 64)
SCENE = np.triu(np.ones((8, 8)))


@pytest.fixture
def dialog(qtbot, workspace):
    dialog = ExportDialog(workspace)
    qtbot.addWidget(dialog)
    dialog.show()
    return dialog


def export(qtbot, dialog):
    dialog.export_button.click()
    qtbot.waitUntil(lambda: not dialog.task.busy, timeout=60_000)
    return dialog.task.problem.text()


def test_the_run_on_show_is_exported_and_replaced_only_when_asked(
    qtbot, dialog, workspace, private_home
):
    workspace.show_run(Run.from_readings(PATTERNS, PATTERNS.forward(SCENE), 0.0))
    dialog.out.clear()
    qtbot.keyClicks(dialog.out, "key.h5")
    dialog.choose("run.mat")
    assert export(qtbot, dialog) == ""
    np.testing.assert_allclose(loadmat(private_home / "datasets" / "key.mat")["img"].round(), SCENE)
    assert export(qtbot, dialog).endswith("key.mat already exists; choose another name.")
    dialog.replace.click()
    assert export(qtbot, dialog) == ""


def test_with_nothing_to_export_it_says_what_to_do(qtbot, dialog):
    assert "Choose the runs" in export(qtbot, dialog)
    dialog.choose("run.npz")
    assert "take a scan or open a run" in export(qtbot, dialog)


def test_a_method_added_to_the_window_is_offered_for_datasets_and_sweeps(
    qtbot, dialog, workspace, tmp_path, private_home
):
    (tmp_path / "mine.py").write_text("def solve(patterns, readings):\n    return [[7] * 8] * 8\n")
    Preferences().remember("methods", tmp_path / "mine.py")
    run = save_run(Run.from_readings(PATTERNS, PATTERNS.forward(SCENE), 0.0), tmp_path / "run.h5")
    workspace.show_run(run)
    qtbot.addWidget(comparing := SweepDialog(workspace))
    dialog.hide()
    for each in (dialog, comparing):
        each.show()
        next(box for box in each.findChildren(QCheckBox) if box.text() == "mine.solve").click()
    dialog.set_inputs([run.path])
    assert export(qtbot, dialog) == ""
    assert (open_dataset(private_home / "datasets" / "run.h5")[0]["image_mine_solve"] == 7).all()
    comparing.form.enter(ratios=(1,))
    comparing.start_button.click()
    qtbot.waitUntil(lambda: not comparing.task.busy, timeout=60_000)
    assert comparing.sweep.results[-1].method == "mine.solve" and not comparing.sweep.problems
