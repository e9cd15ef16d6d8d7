import numpy as np
import pytest

from ghostbench.analysis.pictures import Recipe
from ghostbench.storage import load_run


@pytest.mark.parametrize("seed", range(3))
def test_random_clicking_loses_no_run(window, use_bench, qtbot, wait, finish, seed):
    use_bench(rate=1000)
    random, views, workspace = np.random.default_rng(seed), window.views, window.workspace
    views.network_method.choose(Recipe("sobel", "edges"))
    window.plan_panel.form.enter(size=(16, 16), count=120)
    training = window.training
    training.form.enter(size=(8, 8), count=8, steps=2, objects=16, batch=4)
    scans, trainings = [], set()
    workspace.scan_changed.connect(lambda: workspace.scan and scans.append(workspace.scan))

    def open_any():
        if runs := sorted(workspace.runs_folder.glob("*.h5")):
            window.open_path(runs[random.integers(len(runs))])

    moves = [
        *[window.controls.start_button.click] * 3,
        window.controls.pause_button.click,
        window.controls.stop_button.click,
        window.menus.actions["Resume this run"].trigger,
        window.menus.actions["Measure"].trigger,
        training.train_button.click,
        training.cancel_button.click,
        views.signal.raw.click,
        open_any,
        lambda: workspace.scan and window.close(),
        lambda: window.tabs.setCurrentIndex(random.integers(4)),
        lambda: views.image_method.choose(Recipe(random.choice(["tv", "gi", "ngi", "linear"]))),
        lambda: views.used.slider.setValue(random.integers(120)),
        lambda: views.smoothing.slider.setValue(random.integers(-8, 8)),
    ]
    for move in random.choice(moves, 80):
        move()
        trainings.add(training.process)
        qtbot.wait(int(random.integers(25)))
    wait(lambda: window.controls.stop() or not (workspace.scan or workspace.station.busy))
    wait(lambda: views.settled)
    wait(training.train_button.isEnabled)
    ended = {process.state for process in trainings if process}
    assert ended and ended <= {"finished", "cancelled"}, training.problem.text()
    assert scans
    for scan in scans:
        if scan.progress.done:
            assert load_run(scan.path).counts.sum() >= scan.progress.done
