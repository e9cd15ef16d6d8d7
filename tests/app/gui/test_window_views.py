import re
from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from ghostbench.acquisition import presets
from ghostbench.analysis.pictures import Recipe
from ghostbench.reconstruction import make_patterns, reconstruct
from ghostbench.storage import Run


def test_open_an_earlier_run_and_replay_it(window, scanned, pick_file, finish, correlation):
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


def test_a_digit_network_warns_about_a_photograph(window, use_bench, click, finish, correlation):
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


def test_the_held_out_score_tells_a_true_picture_from_fitted_noise(window, finish, wait):
    def score(run):
        window.workspace.show_run(run)
        finish()
        wait(lambda: not window.views.scoring.busy)
        found = re.search(r"matches\s(\d+)% of unseen", window.views.image.caption.text())
        return found and int(found[1])

    white = make_patterns("white", (24, 32), 384)
    readings = white.forward(np.tri(24, 32))
    assert score(Run.from_readings(white, readings)) > 90
    assert score(Run.from_readings(white, np.random.default_rng(0).permutation(readings))) < 30
    hadamard = make_patterns("zigzag", (16, 16), 200)
    assert score(Run.from_readings(hadamard, hadamard.forward(np.eye(16)))) is None


def test_the_signal_axis_forgets_the_last_runs_prefix(window, scanned, finish):
    window.workspace.show_run(Run.from_readings(scanned.patterns, scanned.readings * 1e7))
    finish()
    axis = window.views.signal.findChild(pg.PlotWidget).getAxis("left")
    assert axis.autoSIPrefixScale == 1


def test_smoothing_is_offered_only_where_it_acts(window):
    for method, acts in [("gi", False), ("linear", True), ("inverse", False), ("tv", True)]:
        window.views.image_method.choose(Recipe(method))
        assert window.views.smoothing.isEnabled() == acts


def test_a_simulated_run_on_show_does_not_hide_a_real_bench(window, scanned, use_bench):
    use_bench("", "lightcrafter4500", "thorlabs-pm")
    assert window.status.source.text() == "SIMULATED RUN, REAL BENCH"
    window.workspace.show_run(None)
    assert window.status.source.isHidden()


def test_a_stopped_video_offers_its_whole_frames(window, use_bench, click, finish):
    use_bench()
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(size=(16, 16), count=60, frames=3)
    click(window.controls.start_button)
    run = finish()
    window.workspace.show_run(replace(run, raw=run.raw[: run.pattern_rows[20]]))
    finish()
    assert window.views.frame.readout.text() == "2 / 2"
    window.views.frame.slider.setValue(1)
    np.testing.assert_array_equal(window.workspace.shown_run.readings, run.frame(0).readings)


def test_a_region_does_not_outlive_its_bench(window, use_bench):
    window.workspace.set_plan(window.workspace.plan.replace(region=(0, 0, 0.5, 0.5)))
    use_bench()
    assert window.workspace.plan.region is None
    window.workspace.set_plan(window.workspace.plan.replace(region=(0, 0, 0.5, 0.5)))
    use_bench("settling = 0.04")
    assert window.workspace.plan.region
