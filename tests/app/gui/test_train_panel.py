import numpy as np

from ghostbench.analysis.pictures import Recipe
from ghostbench.models.cards import read_card


def test_train_for_a_run_cancel_resume_and_use_it_live(window, wait):
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(patterns="pink", size=(16, 16), count=30)
    window.controls.start_button.click()
    wait(lambda: window.workspace.run and not window.workspace.scan)

    panel = window.training
    assert (panel.form.value().network, panel.form.value().fine_tune) == ("unrolled", True)
    networks = panel.form.editors["network"].widget
    networks.setCurrentText("decoder")
    networks.activated.emit(networks.currentIndex())
    panel.run_button.click()
    panel.name.setText("../mine")
    panel.form.enter(steps=400, objects=200, batch=16)
    panel.train_button.click()
    wait(lambda: panel.process.report.fraction > 0)
    panel.cancel_button.click()
    wait(panel.train_button.isEnabled)
    assert panel.process.state == "cancelled"
    panel.resume_button.click()
    wait(lambda: panel.train_button.isEnabled() and panel.process.state != "running")
    assert panel.process.state == "finished", panel.problem.text()
    assert len(panel.progress.validation.getData()[0]) > 1
    assert panel.progress.pictures.image is not None

    panel.use_button.click()
    wait(lambda: window.views.settled)
    weights = panel.process.out
    assert weights.parent.name == "networks"
    assert read_card(weights).pattern_shape == [30, 16, 16]
    assert window.views.network_method.recipe == Recipe("decoder", "image", {"weights": weights})
    assert window.views.network.image.shape == (16, 16)


def test_a_guess_about_the_file_of_patterns_is_shown(window, wait, tmp_path):
    np.save(path := tmp_path / "matrix.npy", np.random.default_rng(0).random((64, 64)) < 0.5)
    panel = window.training
    panel.form.enter(patterns_from=path, steps=2, objects=16, batch=4)
    panel.train_button.click()
    wait(lambda: panel.train_button.isEnabled() and panel.process.state != "running")
    assert "first axis was taken to count the patterns" in panel.warning.text()


def test_a_plan_that_cannot_train_says_why(window):
    window.training.form.enter(data="folder")
    window.training.train_button.click()
    assert "source" in window.training.problem.text()
    assert window.training.process is None


def test_a_row_that_does_not_apply_is_hidden_unless_it_is_filled_in(window):
    form = window.training.form
    form.enter(count=20, data="dataset")
    hidden = {name for name, editor in form.editors.items() if editor.widget.isHidden()}
    assert {"size", "download"} <= hidden
    assert not {"source", "count"} & hidden
