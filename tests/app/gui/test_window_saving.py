import threading

import numpy as np
import tifffile

from ghostbench.app.workflows.live import Signal
from ghostbench.storage.images import read_image


def test_saved_pictures_are_the_ones_on_screen(
    window, scanned, pick_file, wait, tmp_path, correlation
):
    for action, name in [
        ("Save image", "image.npy"),
        ("Save image", "image.tif"),
        ("Save image", "bare"),
        ("Save network output", "edges.png"),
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


def test_a_video_can_be_saved_though_the_views_lag_behind_its_scan(
    window, use_bench, click, wait, monkeypatch
):
    scan_is_over, signal_of = threading.Event(), Signal.of
    monkeypatch.setattr(Signal, "of", lambda *given: scan_is_over.wait() and signal_of(*given))
    use_bench()
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(size=(16, 16), count=60, frames=3)
    click(window.controls.start_button)
    wait(lambda: window.workspace.run and not window.workspace.scan)
    scan_is_over.set()
    wait(lambda: window.views.settled)
    assert window.menus.actions["Save video"].isEnabled()


def test_a_file_is_replaced_only_if_the_dialog_asked_about_it(
    window, scanned, pick_file, wait, tmp_path
):
    path = tmp_path / "photo.png"
    path.write_bytes(b"mine")
    pick_file(tmp_path / "photo")
    window.menus.actions["Save image"].trigger()
    assert "already exists" in window.banner.label.text()
    assert path.read_bytes() == b"mine"
    pick_file(path)
    window.menus.actions["Save image"].trigger()
    wait(lambda: not window.tasks.busy)
    assert read_image(path).shape == (24, 32)
