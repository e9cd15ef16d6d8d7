import shutil
import sys
import time

import numpy as np
import pytest

from ghostbench.acquisition import Scan, presets
from ghostbench.analysis.pictures import Recipe
from ghostbench.app.gui.scan.extend import ExtendDialog
from ghostbench.app.gui.scan.run_details import RunDetailsDialog
from ghostbench.reconstruction import reconstruct
from ghostbench.reconstruction.scores import edge_f1, true_edges
from ghostbench.storage import load_run
from ghostbench.storage.targets import load_object


def test_one_click_gives_a_picture_its_edges_and_a_saved_run(
    window, click, wait, finish, correlation
):
    window.workspace.use_object("box")
    click(window.controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 20)
    scan.pause()  # Or it could end before the solver's process has started.
    wait(lambda: window.views.image.image is not None)
    assert scan.progress.done < 512, "the picture forms before the scan ends"
    scan.resume()
    run = load_run(finish().path)
    assert (run.status, len(run.readings), run.label) == ("complete", 512, "box")
    assert run.path.parent == window.workspace.runs_folder
    assert correlation(window.views.image.image, load_object("box")) > 0.95
    assert edge_f1(window.views.network.image, true_edges(load_object("box"))) > 0.85
    assert window.status.source.text() == "SIMULATED"
    assert run.path.name in window.status.text.text()


def test_pause_change_method_and_stop(window, click, wait, finish, qtbot, correlation):
    views, controls = window.views, window.controls
    views.network_method.choose(None)
    window.plan_panel.form.enter(size=(32, 32), ratio=8)
    click(controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 20)
    views.image_method.choose(Recipe("dgi"))
    wait(lambda: (shown := views.shown[views.image]) and shown.request.image.method == "dgi")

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


def test_real_drivers_scan_on_while_the_window_is_blocked(
    window, use_bench, click, wait, finish, correlation
):
    use_bench("emulated = true", "lightcrafter4500", "thorlabs-pm", rate=150)
    window.views.network_method.choose(None)
    window.workspace.use_object("letter_f")
    window.plan_panel.form.enter(size=(24, 32), ratio=0.6)
    click(window.controls.start_button)
    scan = window.workspace.scan
    wait(lambda: scan.progress.done > 5)
    while scan.progress.done < scan.progress.total:
        time.sleep(0.01)  # Unlike `wait`, this gives the window no turn.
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


def test_extend_a_finished_run(window, scanned, click, wait, finish):
    dialog = window.show_dialog(ExtendDialog, window.controls)
    dialog.form.enter(count=500)
    click(dialog.extend_button)
    wait(lambda: len(window.workspace.run.planned_patterns) == 500)
    run = finish()
    assert run.path == scanned.path
    assert set(run.counts) == {1}
    np.testing.assert_array_equal(run.raw["value"][: len(scanned.raw)], scanned.raw["value"])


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


def test_a_part_of_an_order_that_gives_no_picture_is_named_before_the_start(window, wait):
    window.plan_panel.form.enter(patterns="hadamard", ratio=0.25)
    wait(lambda: "only 1024 of its 4096" in window.controls.plan_warning.text())
    window.plan_panel.form.enter(patterns="zigzag")
    wait(window.controls.plan_warning.isHidden)


def test_a_laser_is_not_let_through_unasked(window, use_bench, click, wait, finish):
    use_bench("emulated = true\nexternal_source = true")
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(size=(8, 8))
    click(window.controls.start_button)
    wait(window.question.isVisible)
    assert window.workspace.run is None
    click(window.question.buttons[window.workspace.scan.progress.question.yes])
    assert finish().status == "complete"


@pytest.mark.skipif(sys.platform == "win32", reason="Windows locks open files in place")
def test_a_scan_whose_folder_is_lost_says_where_it_went(window, use_bench, wait, tmp_path):
    use_bench(rate=20)
    window.views.network_method.choose(None)
    workspace, rescued = window.workspace, window.workspace.runs_folder / "run.h5"
    workspace.start_scan(scan := Scan(workspace.plan, tmp_path / "stick" / "run.h5"))
    wait(lambda: workspace.run)
    shutil.rmtree(tmp_path / "stick")
    wait(lambda: f"now in {rescued}" in window.banner.label.text())
    scan.stop()
    wait(lambda: not workspace.scan)
    assert (workspace.run.path, load_run(rescued).status) == (rescued, "stopped")


def test_a_colour_scan_is_shown_in_colour(window, click, wait):
    workspace = window.workspace
    workspace.use_preset(presets()["colour"])
    window.plan_panel.form.enter(size=(16, 16), count=64)
    click(window.controls.start_button)
    wait(lambda: workspace.run and not workspace.scan and window.views.settled)
    assert workspace.run.readings.shape == (64, 3)
    shown, truth = window.views.image.image, workspace.run.total.truth
    assert np.corrcoef(shown.ravel(), truth.ravel())[0, 1] > 0.8
    assert window.views.image.colour.shape == (3, 16, 16)
    workspace.use_preset(presets()["edges-64"])
    assert workspace.station.config.simulation.channels == 1 and workspace.station.scene.ndim == 2
