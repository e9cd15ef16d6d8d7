"""Contrast, the cursor, zoom, turning, and whether a picture is current."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QWheelEvent

from ghostbench.analysis import Recipe, solve
from ghostbench.app.gui.bench.editor import BenchEditor
from ghostbench.app.gui.scan.linking import SharedScale, link_zoom
from ghostbench.app.gui.widgets import ImageView, PictureMenu
from ghostbench.models.cards import Card
from ghostbench.reconstruction import Orientation, make_patterns
from ghostbench.storage import Run, load_run

RAMP = np.arange(32.0).reshape(4, 8) * 1e-9


@pytest.fixture
def make_view(qtbot):
    def make(image=RAMP, size=(400, 400)):
        qtbot.addWidget(view := ImageView("Image", colour_bar=True))
        view.resize(*size)
        view.show()
        view.set_image(image, unit="W", subject=1)
        qtbot.wait(1)
        return view

    return make


def place(view, x, y):
    return view.canvas.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def test_limits_are_dragged_or_typed_and_outlast_a_scan_only_if_locked(make_view, qtbot, click):
    view = make_view()
    popup = (menu := PictureMenu(view, None, print, print)).contrast
    click(view.bar)
    assert popup.isVisible()
    popup.band.setRegion((8e-9, 16e-9))
    popup.gamma.setValue(-10)
    np.testing.assert_allclose(view.pixels()[1], 255 * np.sqrt(np.arange(8) / 8), atol=0.51)
    for typed, problem in [("2 nW", True), ("20 nW", False)]:
        popup.high.selectAll()
        qtbot.keyClicks(popup.high, typed + "\r")
        assert popup.problem.isVisible() == problem
    assert view.limits == (8e-9, 20e-9)

    view.set_image(2 * RAMP, unit="W", subject=2)
    assert view.limits == (0, 62e-9)
    popup.locked.click()
    view.set_image(RAMP, unit="W", subject=3)
    assert view.bar.ends == ["0 W", "62 nW (locked)"]
    view.set_image(RAMP * 1e9, unit="V", subject=3)
    assert view.bar.ends == ["0 V", "31 V"] and not menu.contrast.locked.isChecked()


def test_two_panes_share_a_scale_if_they_share_a_unit(make_view):
    one, other = make_view(), make_view(RAMP / 2)
    (shared := SharedScale(one, other)).switch(True)
    assert other.limits == one.limits == (0, RAMP.max())
    other.adjust(limits=(0, 1e-9), gamma=2)
    assert one.display == other.display and one.limits == (0, 1e-9)
    other.set_image(RAMP * 1e7, (0, 1))
    assert other.limits == (0, 1)
    other.set_image(RAMP / 2, unit="W")
    shared.switch(False)
    assert other.limits == (0, RAMP.max() / 2)


def test_the_cursor_reads_real_units_and_the_uncertainty(make_view, qtbot):
    view = make_view()
    assert view.show_uncertainty.isHidden()
    qtbot.mouseMove(view.canvas.viewport(), place(view, 5.5, 2.5))
    assert view.canvas.readout.text() == "x 5, y 2: 21 nW"
    view.pixel_size = 0.2
    view.set_image(RAMP, unit="W", uncertainty=RAMP / 7)
    assert view.canvas.readout.text() == "x 1.1 mm, y 0.5 mm: 21 nW ± 3 nW"

    def redness():
        colour = view.canvas.grab().toImage().pixelColor(place(view, 6.5, 3.2))
        return colour.red() - colour.green()

    assert redness() == 0
    view.show_uncertainty.click()
    assert redness() > 100 and view.canvas.badge.text() == "Full red: ± 6.2 nW"


def test_zoom_shows_the_same_part_in_panes_of_any_size(make_view, qtbot):
    one, other = views = make_view(), make_view(np.ones((8, 16)), (200, 300))
    link_zoom(views)
    whole, at = other.box.viewRect(), QPointF(place(one, 2, 1))
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, one.canvas.mapToGlobal(at), QPoint(), QPoint(0, 480), *none, False)
    QGuiApplication.sendEvent(one.canvas.viewport(), wheel)
    assert one.box.viewRect().width() < 4
    assert other.box.viewRect().width() == pytest.approx(2 * one.box.viewRect().width())
    assert other.box.viewRect().center().x() == pytest.approx(2 * one.box.viewRect().center().x())
    qtbot.mouseDClick(one.canvas.viewport(), Qt.MouseButton.LeftButton)
    assert other.box.viewRect().width() == pytest.approx(whole.width())


def test_a_right_click_copies_and_saves_what_is_on_show(make_view, pick_file, tmp_path, wait):
    view, said = make_view(), []
    menu = PictureMenu(view, lambda: tmp_path, said.append, said.append)
    view.adjust(gamma=0.5, colour_map="viridis")
    menu.copy()
    copied = QGuiApplication.clipboard().image()
    assert (copied.width(), copied.pixelColor(511, 255).name()) == (512, "#fde725")
    for name in ("shown.png", "values.npy"):
        pick_file(tmp_path / name)
        menu.save()
    wait(lambda: len(said) == 2)
    np.testing.assert_allclose(
        Image.open(tmp_path / "shown.png"), view.display.pixels(RAMP), atol=1
    )
    np.testing.assert_array_equal(np.load(tmp_path / "values.npy"), RAMP)


def test_no_label_of_the_colour_bar_is_clipped(make_view):
    view = make_view()
    view.set_image(np.array([[-0.000863, 0.00123]]), unit="lux")
    low, ramp, high = view.bar.parts()
    assert view.bar.ends == ["-0.000863 lux", "0.00123 lux"]
    for text, room in zip(view.bar.ends, (low, high), strict=True):
        assert view.fontMetrics().horizontalAdvance(text) <= room.width()
    assert low.right() < ramp.left() < ramp.right() < high.left()


def test_turning_holds_in_every_pane_the_file_and_the_bench(window, scanned, finish, wait, click):
    views, actions = window.views, window.menus.actions
    before = [view.image for view in views.panes]
    actions["Rotate right"].trigger()
    actions["Flip top and bottom"].trigger()
    finish()
    for view, image in zip(views.panes, before, strict=True):
        np.testing.assert_array_equal(view.image, np.rot90(image, -1)[::-1])
    wait(lambda: not views.turning.unsaved)
    np.testing.assert_allclose(solve(scanned.path), views.image.image, atol=1e-12)

    actions["Turn this bench's new runs so"].trigger()
    assert window.findChild(BenchEditor).save()
    window.plan_panel.form.enter(repeats=4)
    click(window.controls.start_button)
    wait(lambda: window.workspace.run)
    assert window.workspace.run.orientation == load_run(scanned.path).orientation
    actions["Rotate left"].trigger()
    run = finish()
    wait(lambda: not views.turning.unsaved)
    assert run.orientation == load_run(run.path).orientation == Orientation(0, flip=True)


def test_a_pane_says_when_it_is_not_current(window, tmp_path, finish, wait):
    gate, views, show = tmp_path / "gate", window.views, window.workspace.show_run
    (tmp_path / "slow.py").write_text(
        "import os, time\ndef solve(patterns, readings):\n"
        f"    while os.path.exists({str(gate)!r}): time.sleep(0.01)\n"
        "    return patterns.adjoint(readings)\n"
    )
    views.network_method.choose(None)
    views.image_method.choose(Recipe(f"{tmp_path / 'slow.py'}:solve"))
    patterns = make_patterns("zigzag", (8, 8), 128, pairs=True)
    run = Run.from_readings(patterns, patterns.forward(np.tri(8)))
    show(replace(run, raw=run.raw[:0]))
    finish()
    assert views.image.placeholder.text() == "There are no readings yet."
    gate.touch()
    show(run)
    wait(lambda: views.image.placeholder.text() == "Solving…")
    gate.unlink()
    finish()
    assert views.image.caption.text().startswith("64 pairs (100.0%)")

    gate.touch()
    window.menus.actions["Rotate right"].trigger()
    finish()
    assert not views.image.is_outdated
    views.used.slider.setValue(64)
    wait(lambda: views.image.canvas.badge.text() == "Updating…")
    assert views.image.item.opacity() < 1
    views.image_method.choose(Recipe("gi"))
    finish()
    assert views.image.canvas.badge.isHidden() and views.image.caption.text().startswith("32 pairs")


def test_a_slow_picture_of_a_running_scan_is_labelled_but_not_dimmed(
    window, use_bench, tmp_path, click, wait
):
    (tmp_path / "slow.py").write_text(
        "import time\ndef solve(patterns, readings):\n"
        "    time.sleep(0.5)\n    return patterns.adjoint(readings)\n"
    )
    use_bench(rate=50)
    window.views.network_method.choose(None)
    window.views.image_method.choose(Recipe(f"{tmp_path / 'slow.py'}:solve"))
    window.plan_panel.form.enter(count=4096)
    click(window.controls.start_button)
    view = window.views.image
    wait(lambda: view.image is not None and view.canvas.badge.text() == "Updating…")
    assert view.item.opacity() == 1


def test_a_network_shows_its_uncertainty_while_the_scan_runs(
    window, use_bench, tmp_path, click, wait, finish
):
    from ghostbench.models.weights import build_network, serialize

    card = Card("unrolled", {"rounds": 1, "widths": [4, 4, 4], "uncertain": True})
    (weights := tmp_path / "small.safetensors").write_bytes(serialize(build_network(card), card))
    use_bench("rotate = 90", rate=50)
    window.open_path(weights)
    window.plan_panel.form.enter(size=(48, 64), count=3000)
    click(window.controls.start_button)
    view, scan = window.views.network, window.workspace.scan
    wait(lambda: scan.progress.done > 20)
    scan.pause()  # Loading torch may take longer than the scan.
    wait(view.show_uncertainty.isVisible)
    view.show_uncertainty.click()
    first = view.overlay.image
    scan.resume()
    wait(lambda: view.overlay.image is not first)
    assert window.workspace.scan and view.overlay.isVisible()
    click(window.controls.stop_button)
    picture = solve(finish(), "unrolled", weights=weights)
    assert picture.uncertainty.shape == (64, 48)
    np.testing.assert_allclose(view.overlay.image, picture.uncertainty, rtol=1e-3)
