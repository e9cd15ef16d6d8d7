"""Colour and spectra in the window."""

import numpy as np
import pytest

from ghostbench.acquisition import presets
from ghostbench.analysis import Recipe, edges, solve
from ghostbench.drivers.protocols import Channel
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run


@pytest.fixture
def scan_preset(window, use_bench, click, finish):
    def scan(name):
        use_bench()
        window.workspace.use_preset(presets()[name])
        assert window.views.truth.colour is not None
        window.plan_panel.form.enter(size=(32, 32), count=512)
        click(window.controls.start_button)
        return finish()

    return scan


def test_the_colour_preset_shows_colour_and_each_channel(window, scan_preset, finish, correlation):
    run, views = scan_preset("colour"), window.views
    assert correlation(views.image.colour, run.truth) > 0.95
    views.channels.choice.setCurrentText("blue")
    finish()
    assert views.image.colour is None and views.image.caption.text().endswith("blue")
    np.testing.assert_allclose(views.image.image, solve(run, channel="blue"), atol=1e-12)
    np.testing.assert_array_equal(views.truth.image, run.truth[2])


def test_the_spectra_preset_shows_a_band_its_edges_and_a_spectrum(
    window, scan_preset, finish, pick_file, tmp_path, wait
):
    run, views, panel = scan_preset("spectra"), window.views, window.views.channels
    red, green, blue = views.image.colour[:, 9, 9]
    assert blue > 2 * max(red, green)
    panel.band.setRegion((600, 640))
    finish()
    band = solve(run, band=(600, 640))
    np.testing.assert_allclose(views.image.image, band, atol=1e-12)
    np.testing.assert_allclose(views.network.image, edges(run, "sobel", band=(600, 640)), atol=1e-4)
    panel.use_box.click()
    panel.box.setPos(6, 6)
    wavelengths, spectrum = panel.curve.getOriginalDataset()
    np.testing.assert_allclose(spectrum, band.cube.spectrum(slice(6, 14), slice(6, 14)), rtol=1e-4)
    assert wavelengths[spectrum.argmax()] == pytest.approx(450, abs=10)
    pick_file(tmp_path / "band.npy")
    window.menus.actions["Save image"].trigger()
    wait(lambda: not window.tasks.busy)
    np.testing.assert_allclose(np.load(tmp_path / "band.npy"), band, atol=1e-12)


def test_white_balance_takes_out_unequal_detectors(window, finish):
    scene = np.ones((3, 8, 8))
    scene[1:, :, 4:] = 0.2
    patterns, views = make_patterns("zigzag", (8, 8), 64), window.views
    readings = patterns.forward(scene).T * [1, 3, 0.5]
    channels = [Channel(name, "V") for name in ("Red", "Green", "Blue")]
    views.network_method.choose(None)
    views.image_method.choose(Recipe("inverse"))
    window.workspace.show_run(Run.from_readings(patterns, readings, 0.0, channels=channels))
    finish()
    np.testing.assert_allclose(views.image.colour[:, 0, 0], [1, 3, 0.5], rtol=0.02)
    views.channels.white_balance.click()
    finish()
    np.testing.assert_allclose(views.image.colour, 1.5 * scene, rtol=0.05)
    views.channels.take_for_white((4, 6))
    finish()
    assert np.ptp(views.image.colour[:, 4, 6]) < 0.02


def test_the_window_saves_a_cube_as_envi(window, scan_preset, pick_file, tmp_path, wait):
    run = scan_preset("colour")
    window.views.channels.choice.setCurrentText("blue")
    pick_file(tmp_path / "cube.hdr")
    window.menus.actions["Save image"].trigger()
    wait(lambda: not window.tasks.busy)
    saved = np.fromfile(tmp_path / "cube.img", "<f4").reshape(3, 32, 32)
    np.testing.assert_allclose(saved, solve(run), atol=1e-12)
