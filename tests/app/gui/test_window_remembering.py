"""What the window brings back after a restart, presets, and what it keeps out of the way."""

import json

import numpy as np
import pytest
from PIL import Image

from ghostbench.acquisition import ScanPlan, preset_named, presets
from ghostbench.analysis import Recipe
from ghostbench.app.gui.preferences import Preferences
from ghostbench.app.gui.scan.preset_dialog import PresetDialog
from ghostbench.storage import load_run


def pick(box, text):
    assert box.findText(text) >= 0
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def entries(box):
    return [box.itemText(index) for index in range(box.count())]


def test_settings_and_methods_survive_a_restart(window, open_window):
    pick(window.plan_panel.preset, "Colour")
    pick(window.plan_panel.object, "Phantom")
    window.plan_panel.form.enter(size=(32, 16), count=99, settling=0.02)
    window.views.choose_image_method(Recipe("tval3", settings={"mu": 64, "smoothing": 2}))
    window.views.network_method.choose(None)
    plan = window.workspace.plan
    window.close()
    again = open_window()
    assert again.workspace.plan == plan
    assert again.plan_panel.form.editors["count"].widget.text() == "99"
    assert again.plan_panel.object.currentText() == "Phantom"
    assert again.plan_panel.preset.placeholderText() == "Colour (changed)"
    assert again.workspace.station.config.simulation.channels == 3
    assert again.views.image_recipe == Recipe("tval3", settings={"mu": 64, "smoothing": 2})
    assert again.views.network_recipe is None


def test_outdated_preferences_lose_only_what_is_outdated(open_window):
    stored = {
        "title": "Withdrawn",
        "plan": {"count": 77},
        "image_method": "tval3",
        "image_settings": {"withdrawn": 1},
        "network_method": "hed",
        "network_settings": {"weights": "gone.safetensors"},
        "later_key": 1,
    }
    Preferences().set("settings", json.dumps(stored))
    window = open_window()
    assert window.workspace.plan.count == 77
    assert window.views.image_recipe == preset_named(None).image
    assert window.views.network_method.recipe == preset_named(None).network


@pytest.mark.parametrize("value", ['"[1"', "@Variant(\\0\\0\\0\\x7f\\xff)", "a, b", "@Size(1 2)"])
def test_damaged_preferences_never_stop_the_window(open_window, private_home, value):
    keys = "settings", "geometry", "dark", "bench", "methods", "recent", "colours", "not_resumed"
    lines = ["[General]", *(f"{key}={value}" for key in keys), "[layout]", f"views={value}"]
    (private_home / "preferences.ini").write_text("\n".join(lines))
    assert open_window().workspace.plan == preset_named(None).plan


def test_an_own_method_waits_for_start(window, scanned, open_window, tmp_path, click, wait):
    mine, mark = tmp_path / "mine.py", tmp_path / "ran"
    window.workspace.show_run(None)
    mine.write_text(f"open({str(mark)!r}, 'w').close()\ndef solve(p, r):\n    return p[0]\n")
    window.open_path(mine)
    window.close()
    open_window().close()  # A launch without a scan does not forget it.
    again = open_window()
    again.open_path(scanned.path)
    wait(lambda: again.views.image.image is not None and again.views.settled)
    assert "mine.solve" in entries(again.views.image_method)
    assert not mark.exists()
    click(again.controls.start_button)
    wait(mark.exists)
    assert again.views.image_method.currentText() == "mine.solve"


def test_a_saved_preset_serves_the_window_and_the_command(window, click, cli, tmp_path):
    panel = window.plan_panel
    panel.form.enter(patterns="pink", size=(8, 12), count=40)
    window.views.image_method.choose(Recipe("tval3", settings={"mu": 64}))
    pick(panel.preset, "Save as a preset…")
    dialog = window.findChild(PresetDialog)
    dialog.name.setText("colour")
    click(dialog.save_button)
    assert "built-in" in dialog.task.problem.text()
    dialog.name.setText("My 5 % slides")
    click(dialog.save_button)
    assert panel.preset.currentText() == "My 5 % slides"
    pick(panel.preset, "Video 32")
    pick(panel.preset, "My 5 % slides")
    assert window.views.image_recipe == Recipe("tval3", settings={"mu": 64})
    assert cli("scan", "--preset", "my-5-slides", "--out", tmp_path / "a.h5")[0] == 0
    taken = load_run(tmp_path / "a.h5").patterns
    assert taken.checksum == panel.form.value().make_patterns().checksum


def test_a_damaged_preset_says_what_is_wrong_once_chosen(private_home, open_window):
    (private_home / "presets").mkdir()
    (private_home / "presets" / "old.toml").write_text("[plan]\ncolour = 3")
    window = open_window()
    pick(window.plan_panel.preset, "old")
    assert "old.toml" in window.banner.label.text()
    assert "'colour'" in window.banner.label.text()
    assert "old" not in presets()


def test_the_side_bar_says_when_a_calibration_is_dropped(window, use_bench, click, wait):
    use_bench()
    click(window.setup.tools.calibration.start)
    wait(lambda: window.controls.setup.text().startswith("Calibration of 20"))
    use_bench("settling = 0.01")
    wait(lambda: "not used" in window.controls.setup.text())


def test_scanning_again_leaves_the_wait_to_the_calibration(window, use_bench, click, wait, finish):
    use_bench()
    window.views.network_method.choose(None)
    click(window.setup.tools.calibration.start)
    wait(lambda: window.workspace.station.setup.calibration)
    window.plan_panel.form.enter(size=(8, 8))
    click(window.controls.start_button)
    first = finish()
    window.menus.actions["Scan again like this"].trigger()
    assert finish().plan["settling"] == first.plan["settling"] is not None
    assert window.workspace.plan.settling is None


def test_scan_again_like_this(window, scanned, wait, finish):
    pick(window.plan_panel.preset, "Colour")
    window.menus.actions["Scan again like this"].trigger()
    again = finish()
    assert again.path != scanned.path
    assert (ScanPlan(**again.plan), again.label) == (ScanPlan(**scanned.plan), scanned.label)
    np.testing.assert_array_equal(again.truth, scanned.truth)


def test_a_loaded_object_outlasts_a_preset(window, tmp_path, wait):
    Image.new("L", (9, 9), 200).save(mine := tmp_path / "mine.png")
    panel = window.plan_panel
    pick(panel.preset, "Best quality")
    assert (panel.preset.currentText(), panel.object.currentText()) == ("Best quality", "Camera")
    window.open_path(mine)
    wait(lambda: panel.object.currentText() == "mine")
    for title in ("Digits 0.8 %", "Video 32"):
        pick(panel.preset, title)
        assert panel.object.currentText() == "mine"
    panel.form.enter(frames=2)
    assert panel.preset.currentIndex() == -1
    assert panel.preset.placeholderText() == "Video 32 (changed)"


def test_what_only_repeats_the_papers_comes_last(window):
    panel = window.plan_panel
    for box, everyday, papers in [
        (window.views.network_method, "Sobel edges", ["DNN image", "CGEI edges"]),
        (panel.preset, "Spectra", ["Edges 64", "Digits 0.8 %"]),
        (panel.object, "Letters", ["Block 3"]),
        (panel.form.editors["patterns"].widget, "raster", ["learned"]),
        (window.training.form.editors["network"].widget, "unrolled", ["dnn", "decoder"]),
    ]:
        listed = entries(box)
        heading = listed.index("Papers")
        assert listed.index(everyday) < heading < min(map(listed.index, papers))
        assert not box.model().item(heading).isEnabled()
    assert "sequency" not in entries(panel.form.editors["patterns"].widget)


def test_a_banner_moves_nothing(window, qtbot):
    def places():
        qtbot.wait(5)
        parts = window.tabs.tabBar(), window.views.used, window.controls.stop_button
        return [part.mapTo(window, part.rect().center()) for part in parts]

    before = places()
    window.workspace.notify("A long message. " * 30)
    assert places() == before
    label = window.banner.label
    assert label.height() >= label.heightForWidth(label.width())
    assert window.childAt(label.mapTo(window, label.rect().center())) is label
