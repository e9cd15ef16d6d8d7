import threading

import numpy as np
import pytest
from PySide6.QtCore import QSize

from ghostbench.acquisition import Scan, ScanPlan, Station
from ghostbench.app.gui.bench.editor import BenchEditor
from ghostbench.app.gui.bench.selftest import SelfTestDialog
from ghostbench.app.gui.importing.dialog import ImportDialog
from ghostbench.app.gui.scan.run_details import RunDetailsDialog
from ghostbench.app.gui.sweep_dialog import SweepDialog
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.targets import load_object


def test_closing_on_a_save_asks_first(window):
    finished = threading.Event()
    window.tasks.start("Saving", lambda _: finished.wait(60), lambda _: None)
    closed = window.close()
    finished.set()
    assert not closed


def test_closing_on_a_scan_asks_first_and_keeps_the_run(window, click, wait):
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(ratio=2)
    click(window.controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 5)
    assert not window.close()
    click(window.banner.buttons["Stop and quit"])
    assert not window.isVisible()
    assert load_run(scan.path).counts.sum() == scan.progress.done


def test_an_interrupted_scan_is_offered_at_the_next_launch(window, click, wait):
    path = window.workspace.runs_folder / "cut.h5"
    scan = Scan(ScanPlan(size=(8, 8), count=30), path, scene=load_object("phantom"))

    def fail_midway(bench):
        read = bench.detector.read
        bench.detector.read = lambda: read() if scan.progress.done < 10 else 1 / 0
        scan.run(bench)

    with Station(scene=load_object("phantom")) as station, pytest.raises(ZeroDivisionError):
        station.submit(fail_midway).result()
    window.views.network_method.choose(None)
    window.greet()
    wait(lambda: "Resume it" in window.banner.buttons)
    click(window.banner.buttons["Resume it"])
    wait(lambda: window.workspace.run and window.workspace.run.status == "complete")
    assert set(load_run(path).counts) == {1}
    np.testing.assert_array_equal(window.workspace.station.scene, load_object("nupt"))


def test_the_bench_and_the_theme_are_remembered(window, use_bench, open_window):
    use_bench()
    window.menus.actions["Light theme"].trigger()
    window.close()
    again = open_window()
    assert again.workspace.bench_path == window.workspace.bench_path
    assert again.palette().window().color().lightness() > 200


def test_a_home_that_cannot_be_written_still_shows_runs(open_window, wait, tmp_path, monkeypatch):
    patterns = make_patterns("white", (8, 8), 40)
    run = save_run(Run.from_readings(patterns, patterns.forward(np.eye(8))), tmp_path / "é ü.h5")
    # Nobody can write below a file, not even root.
    monkeypatch.setenv("GHOSTBENCH_HOME", str(run.path / "home"))
    window = open_window()
    window.views.network_method.choose(None)
    window.greet(run.path)
    assert "GHOSTBENCH_HOME" in window.banner.label.text()
    wait(lambda: window.views.image.image is not None)
    window.browser.runs.use_folder(tmp_path)
    wait(lambda: window.browser.runs.shown)
    window.controls.start_button.click()
    wait(lambda: "Cannot write" in window.banner.label.text())
    self_test = window.show_dialog(SelfTestDialog)
    self_test.start()
    wait(self_test.task.problem.text)
    assert self_test.table.rowCount()
    editor = window.show_dialog(BenchEditor)
    assert not editor.save()
    assert "Cannot write" in editor.task.problem.text()


def test_every_window_fits_the_screen(window):
    room = window.screen().availableSize()
    for kind in (BenchEditor, SelfTestDialog, ImportDialog, SweepDialog, RunDetailsDialog):
        size = window.show_dialog(kind).size()
        assert size.boundedTo(room) == size
    least = window.minimumSizeHint()
    assert least.boundedTo(QSize(960, 500)) == least, "1920 x 1080 at 200 %"
