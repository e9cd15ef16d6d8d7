import numpy as np
import pytest

from ghostbench.app.gui.scan.measure import MeasureDialog
from ghostbench.reconstruction.scores import contrast_to_noise
from ghostbench.storage import Run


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


def test_contrast_to_noise_is_shown_with_or_without_a_truth(window, scanned, finish):
    dialog = window.show_dialog(MeasureDialog, window.views, window.controls)
    box = np.s_[6:18, 8:24]
    expected = contrast_to_noise(window.views.image.image[box], scanned.truth[box])
    assert f"Contrast-to-noise: {expected:.3g}" in dialog.statistics.text()
    window.workspace.show_run(Run.from_readings(scanned.patterns, scanned.readings))
    finish()
    assert "box against the rest" in dialog.statistics.text()
    dialog.choice.setCurrentText("Network")
    assert "Contrast" not in dialog.statistics.text()
