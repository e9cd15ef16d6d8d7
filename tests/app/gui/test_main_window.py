import threading
import time

import numpy as np
import pytest
import tifffile
from PySide6.QtCore import Qt

from ghostbench.acquisition import Scan, ScanPlan, Station, presets
from ghostbench.app.gui.scan.extend import ExtendDialog
from ghostbench.app.gui.scan.measure import MeasureDialog
from ghostbench.app.gui.scan.run_details import RunDetailsDialog
from ghostbench.app.workflows.pictures import Recipe
from ghostbench.app.workflows.scanning import load_object
from ghostbench.reconstruction import reconstruct
from ghostbench.reconstruction.scores import edge_f1, true_edges
from ghostbench.storage import Run, load_run
from ghostbench.storage.images import read_image


def correlation(one, other):
    return np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]


@pytest.fixture
def click(qtbot):
    return lambda button: qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


@pytest.fixture
def use_bench(window, tmp_path):
    def use(options="", projector="simulated", detector="simulated", rate=20000):
        path = tmp_path / "bench.toml"
        path.write_text(
            f'{options}\n[projector]\ndriver = "{projector}"\n[detector]\ndriver = "{detector}"\n'
            f"[simulation]\nrate = {rate}\n"
        )
        assert window.workspace.use_bench(path)

    return use


@pytest.fixture
def finish(window, wait):
    def finish():
        wait(lambda: window.workspace.run and not window.workspace.scan and window.views.settled)
        return window.workspace.run

    return finish


@pytest.fixture
def scanned(window, use_bench, click, finish):
    """A quick scan with Sobel edges, which need no torch."""
    use_bench()
    window.views.network_method.choose(Recipe("sobel", "edges"))
    window.workspace.use_object("letter_f")
    window.plan_panel.form.enter(size=(24, 32), ratio=0.5)
    click(window.controls.start_button)
    return finish()


def test_one_click_gives_a_picture_its_edges_and_a_saved_run(window, click, wait, finish):
    window.workspace.use_object("box")
    click(window.controls.start_button)
    wait(lambda: window.views.image.image is not None)
    assert window.workspace.scan, "the picture forms while the scan runs"
    run = load_run(finish().path)
    assert (run.status, len(run.readings), run.label) == ("complete", 512, "box")
    assert run.path.parent == window.workspace.runs_folder
    assert correlation(window.views.image.image, load_object("box")) > 0.95
    assert edge_f1(window.views.network.image, true_edges(load_object("box"))) > 0.85
    assert window.status.source.text() == "SIMULATED"
    assert run.path.name in window.status.text.text()


def test_pause_change_method_and_stop(window, click, wait, finish, qtbot):
    views, controls = window.views, window.controls
    views.network_method.choose(None)
    window.plan_panel.form.enter(size=(32, 32), ratio=8)
    click(controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 20)
    views.image_method.choose(Recipe("dgi"))
    wait(lambda: (shown := views.shown[views.image]) and shown.recipe.method == "dgi")

    click(controls.pause_button)
    wait(lambda: scan.progress.state == "paused")
    done = scan.progress.done
    qtbot.wait(100)
    assert scan.progress.done == done
    click(controls.pause_button)
    wait(lambda: scan.progress.done > done)
    click(controls.stop_button)

    run = load_run(finish().path)
    assert run.status == "stopped"
    assert len(run.patterns) == len(run.readings) == scan.progress.done
    expected = reconstruct(run.patterns, run.readings, "dgi", dark=run.dark)
    assert correlation(views.image.image, expected) > 0.9999
    assert controls.start_button.isEnabled()


def test_real_drivers_scan_on_while_the_window_is_blocked(window, use_bench, click, wait, finish):
    use_bench("emulated = true", "lightcrafter4500", "thorlabs-pm", rate=150)
    window.views.network_method.choose(None)
    window.workspace.use_object("letter_f")
    window.plan_panel.form.enter(size=(24, 32), ratio=0.6)
    click(window.controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 5)
    before = scan.progress.done
    time.sleep(1)
    assert scan.progress.done > before
    run = finish()

    image, letter = window.views.image.image, load_object("letter_f")[::2, ::2]
    assert (run.source, run.status) == ("emulated", "complete")
    assert correlation(image, letter) > 0.85
    for flipped in (letter[::-1], letter[:, ::-1], letter[::-1, ::-1]):
        assert correlation(image, flipped) < 0.7


@pytest.mark.parametrize("role", ["projector", "detector"])
def test_a_pulled_cable_is_explained_and_keeps_the_readings(window, use_bench, click, wait, role):
    use_bench("emulated = true", "lightcrafter4500", "thorlabs-pm", rate=100)
    window.views.network_method.choose(None)
    bench = window.workspace.station.submit(lambda bench: bench).result()
    click(window.controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 5)
    getattr(bench, role).emulator.faults.inject("unplug")
    wait(lambda: not window.workspace.scan)
    assert "can be resumed" in window.banner.label.text()
    assert load_run(scan.path).counts.sum() == scan.progress.done
    assert window.menus.actions["Resume this run"].isEnabled()


def test_open_an_earlier_run_and_replay_it(window, scanned, pick_file, finish):
    whole = window.views.image.image
    window.workspace.show_run(None)
    pick_file(scanned.path)
    window.menus.actions["Open run"].trigger()
    finish()
    np.testing.assert_allclose(window.views.image.image, whole, atol=1e-3 * whole.max())
    assert window.preferences.recent("recent") == [scanned.path]

    window.views.used.slider.setValue(100)
    finish()
    expected = reconstruct(scanned.patterns[:100], scanned.readings[:100], dark=scanned.dark)
    assert correlation(window.views.image.image, expected) > 0.98
    assert window.views.image.caption.text().startswith("100 readings")


def test_saved_pictures_are_the_ones_on_screen(window, scanned, pick_file, wait, tmp_path):
    for action, name in [
        ("Save image", "image.npy"),
        ("Save image", "image.tif"),
        ("Save image", "bare"),
        ("Save network output", "edges.png"),
        ("Save figure", "figure.svg"),
    ]:
        pick_file(tmp_path / name)
        window.menus.actions[action].trigger()
        wait(lambda: not window.tasks.busy)
        assert window.banner.label.text().startswith("Saved")
    image, edges = window.views.image.image, window.views.network.image
    np.testing.assert_array_equal(np.load(tmp_path / "image.npy"), image)
    np.testing.assert_allclose(tifffile.imread(tmp_path / "image.tif"), image, rtol=1e-6)
    np.testing.assert_allclose(read_image(tmp_path / "edges.png"), edges, atol=0.003)
    assert correlation(read_image(tmp_path / "bare.png"), scanned.truth) > 0.9
    assert "simulated" in (tmp_path / "figure.svg").read_text("utf-8")


def test_a_video_can_be_scrubbed_and_saved(
    window, use_bench, click, finish, pick_file, wait, tmp_path
):
    use_bench()
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(size=(16, 16), count=60, frames=3)
    click(window.controls.start_button)
    finish()
    window.views.used.slider.setValue(40)
    finish()
    last = window.views.image.image
    window.views.frame.slider.setValue(1)
    finish()
    stack = pick_file(tmp_path / "video.tif")
    window.menus.actions["Save video"].trigger()
    wait(lambda: not window.tasks.busy)
    frames = tifffile.imread(stack)
    assert len(frames) == 3
    np.testing.assert_allclose(frames[[0, 2]], [window.views.image.image, last], rtol=1e-4)


def test_extend_a_finished_run(window, scanned, click, wait, finish):
    dialog = window.show_dialog(ExtendDialog, window.controls)
    dialog.form.enter(count=500)
    click(dialog.extend_button)
    wait(lambda: len(window.workspace.run.planned_patterns) == 500)
    run = finish()
    assert run.path == scanned.path
    assert set(run.counts) == {1}
    np.testing.assert_array_equal(run.raw["value"][: len(scanned.raw)], scanned.raw["value"])


def test_measure_and_rescan_a_box(window, scanned, click, wait, finish):
    dialog = window.show_dialog(MeasureDialog, window.views, window.controls)
    np.testing.assert_allclose(
        dialog.profile.getData()[1], window.views.image.image[12], atol=1e-12
    )
    assert "12 x 16 pixels" in dialog.statistics.text()
    click(dialog.rescan_button)
    run = finish()
    assert run.path != scanned.path
    assert run.field == pytest.approx((0.25, 0.25, 0.5, 0.5), abs=0.02)
    window.menus.actions["Scan the whole field"].trigger()
    assert window.workspace.plan.region is None


def test_a_rescan_never_takes_another_object(window, scanned, click):
    window.workspace.use_object("phantom")
    click(window.show_dialog(MeasureDialog, window.views, window.controls).rescan_button)
    assert window.workspace.scan is None
    assert "another object" in window.banner.label.text()


def test_no_picture_outlives_its_readings(window, scanned, finish):
    readings = np.where(np.arange(len(scanned.readings)) < 5, np.nan, scanned.readings)
    window.workspace.show_run(Run.from_readings(scanned.patterns, readings))
    finish()
    window.views.used.slider.setValue(3)
    finish()
    assert window.views.image.image is None
    assert window.views.network.image is None


def test_edges_are_never_of_an_unseen_image(window, scanned, finish):
    window.views.image_method.choose(Recipe("decoder"))
    finish()
    assert window.views.network.image is None


def test_closing_on_a_save_asks_first(window):
    finished = threading.Event()
    window.tasks.start("Saving", lambda _: finished.wait(60), lambda _: None)
    closed = window.close()
    finished.set()
    assert not closed


def test_users_text_stays_text(window, use_bench, click, finish, wait):
    use_bench()
    window.views.network_method.choose(None)
    window.plan_panel.label.setText("../<b>é</b>")
    window.plan_panel.form.enter(size=(8, 8))
    click(window.controls.start_button)
    assert finish().path.parent == window.workspace.runs_folder
    details = window.show_dialog(RunDetailsDialog)
    wait(lambda: "../<b>é</b>" in details.report.toPlainText())


@pytest.mark.parametrize("name", presets())
def test_a_preset_sets_up_its_experiment(window, name):
    preset, box = presets()[name], window.plan_panel.preset
    box.setCurrentText(preset.title)
    box.activated.emit(box.currentIndex())
    assert (
        window.plan_panel.form.value().make_patterns().checksum
        == preset.plan.make_patterns().checksum
    )
    assert window.views.image_recipe.method == preset.image_method
    assert window.views.network_method.recipe.method == preset.network_method


def test_a_digit_network_warns_about_a_photograph(window, use_bench, click, finish):
    use_bench()
    window.workspace.use_preset(presets()["digits-0.8"])
    window.views.network_method.choose(Recipe("decoder"))
    click(window.controls.start_button)
    assert correlation(finish().truth, window.views.network.image) > 0.85
    assert "Do not trust" not in window.views.network.caption.text()
    window.workspace.use_object("astronaut")
    click(window.controls.start_button)
    finish()
    assert "Do not trust" in window.views.network.caption.text()


def test_a_method_that_does_not_fit_says_why(window, scanned, finish):
    window.views.network_method.choose(Recipe("ssgi", "edges"))
    finish()
    assert window.views.network.image is None
    assert "shift" in window.views.network.placeholder.text()


def test_a_bad_setting_or_file_is_named(window, click, wait, tmp_path):
    window.plan_panel.form.enter(patterns="zigzag", size=(50, 50))
    click(window.controls.start_button)
    wait(lambda: not window.workspace.scan)
    assert "64" in window.banner.label.text()
    assert not list(window.workspace.runs_folder.iterdir())
    (tmp_path / "bad.h5").write_text("not a run")
    window.open_path(tmp_path / "bad.h5")
    wait(lambda: "bad.h5" in window.banner.label.text())


def test_a_new_ratio_takes_over_from_a_presets_count(window, wait):
    window.workspace.use_preset(presets()["digits-0.8"])
    assert window.plan_panel.form.value().ratio == pytest.approx(0.008, abs=1e-4)
    window.plan_panel.form.enter(ratio=0.05)
    wait(lambda: window.controls.estimate.text().startswith("265 readings"))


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


def test_a_laser_is_not_let_through_unasked(window, use_bench, click, wait, finish):
    use_bench("emulated = true\nexternal_source = true")
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(size=(8, 8))
    click(window.controls.start_button)
    wait(window.question.isVisible)
    assert window.workspace.run is None
    click(window.question.buttons[window.workspace.scan.progress.question.yes])
    assert finish().status == "complete"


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


@pytest.mark.parametrize("seed", range(3))
def test_random_clicking_loses_no_run(window, use_bench, qtbot, wait, finish, seed):
    use_bench(rate=1000)
    random, views, workspace = np.random.default_rng(seed), window.views, window.workspace
    views.network_method.choose(Recipe("sobel", "edges"))
    window.plan_panel.form.enter(size=(16, 16), count=120)
    scans = []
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
        window.training.cancel_button.click,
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
        qtbot.wait(int(random.integers(25)))
    wait(lambda: window.controls.stop() or not (workspace.scan or workspace.station.busy))
    wait(lambda: views.settled)
    assert scans
    for scan in scans:
        if scan.progress.done:
            assert load_run(scan.path).counts.sum() >= scan.progress.done
