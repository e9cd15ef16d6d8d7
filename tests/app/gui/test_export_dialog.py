import numpy as np
import pytest
from scipy.io import loadmat

from ghostbench.app.gui.export import ExportDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run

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
