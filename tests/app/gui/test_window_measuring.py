import numpy as np
import pytest
from PySide6.QtCore import Qt

from ghostbench.analysis import profile
from ghostbench.app.gui.scan.measure import MeasureDialog
from ghostbench.reconstruction.scores import contrast_to_noise
from ghostbench.storage import Run, load_run


def measure(window):
    window.menus.actions["Measure"].trigger()
    return window.findChild(MeasureDialog)


def test_a_profile_is_measured_in_millimetres_and_saved(
    window, scanned, qtbot, wait, click, pick_file, tmp_path
):
    dialog = measure(window)
    for typed, size in [("nonsense", None), ("250 µm", 0.25)]:
        dialog.pixel_size.field.insert(typed)
        qtbot.keyClick(dialog.pixel_size.field, Qt.Key.Key_Return)
        wait(lambda size=size: dialog.pixel_size.field.text() == str(size or ""))
    assert "not a number" in window.banner.label.text()
    assert load_run(scanned.path).pixel_size == window.workspace.run.pixel_size == 0.25
    dialog.line_width.setValue(3)
    expected = profile(window.views.image.image, (0.5, 12.5), (31.5, 12.5), 3, 0.25)
    assert dialog.measures.text() == str(expected)
    path = pick_file(tmp_path / "profile.csv")
    click(dialog.save_button)
    wait(lambda: "Saved" in window.banner.label.text())
    saved = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), encoding="utf-8")
    np.testing.assert_allclose(saved.T, [expected.distances, expected.values])


def test_measure_and_rescan_a_box(window, scanned, click, wait, finish):
    dialog = measure(window)
    np.testing.assert_allclose(
        dialog.profile.getData()[1][::4], window.views.image.image[12], atol=1e-12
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
    click(measure(window).rescan_button)
    assert window.workspace.scan is None
    assert "another object" in window.banner.label.text()


def test_contrast_to_noise_is_shown_with_or_without_a_truth(window, scanned, finish):
    dialog = measure(window)
    box = np.s_[6:18, 8:24]
    expected = contrast_to_noise(window.views.image.image[box], scanned.truth[box])
    assert f"Contrast-to-noise: {expected:.3g}" in dialog.statistics.text()
    window.workspace.show_run(Run.from_readings(scanned.patterns, scanned.readings))
    finish()
    assert "box against the rest" in dialog.statistics.text()
    dialog.choice.setCurrentText("Network")
    assert "Contrast" not in dialog.statistics.text()
