from PySide6.QtWidgets import QFileDialog

from ghostbench.app.gui.sweep_dialog import SweepDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run
from ghostbench.storage.targets import load_object


def test_a_simulation_and_then_a_run_are_swept_and_saved(
    qtbot, workspace, wait, tmp_path, monkeypatch
):
    qtbot.addWidget(dialog := SweepDialog(workspace))
    assert not dialog.on_run.isEnabled() and not dialog.save_button.isEnabled()
    dialog.form.enter(size=(16, 16), methods=("gi",), patterns=("pink",), ratios=(0.5,))
    dialog.start_button.click()
    wait(lambda: not dialog.task.busy)
    assert [(result.family, result.count) for result in dialog.sweep.results] == [("pink", 128)]
    assert not dialog.grid.image.isNull() and not dialog.curves.image.isNull()

    patterns = make_patterns("walsh", (64, 64), 2048)
    workspace.show_run(Run.from_readings(patterns, patterns.forward(load_object("box"))))
    dialog.on_run.click()
    dialog.start_button.click()
    wait(lambda: not dialog.task.busy)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    dialog.save_button.click()
    wait(lambda: not dialog.task.busy)
    assert "walsh,0.0,gi,2048" in (tmp_path / "scores.csv").read_text()
