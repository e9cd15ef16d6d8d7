"""Methods' settings, and users' own methods, in the window."""

import os

import numpy as np
from numpy.testing import assert_allclose

from ghostbench.analysis import Recipe, solve

HEAD = "import os, time\ndef solve(patterns, readings, level=1.0):\n"


def test_a_methods_settings_have_a_form(window, scanned, click, wait, finish):
    box = window.views.image_method
    assert not box.settings_button.isEnabled()
    box.choose(Recipe("tval3"))
    click(box.settings_button)
    wait(lambda: box.form)
    box.form.enter(mu=64, isotropic=False)
    finish()
    expected = solve(scanned, "tval3", mu=64, isotropic=False).values
    assert_allclose(window.views.image.image, expected, atol=1e-3 * np.ptp(expected))


def test_an_added_method_runs_elsewhere_is_reloaded_and_remembered(
    window, open_window, scanned, pick_file, tmp_path, wait, click, finish
):
    views, mine = window.views, pick_file(tmp_path / "mine.py")

    def answer():
        return views.shown[views.image]

    mine.write_text(HEAD + "    return 0 * patterns[0] + level * os.getpid()\n")
    views.image_method.setCurrentText("Add a method…")
    finish()
    assert views.image_method.currentText() == "mine.solve"
    assert views.image.image[0, 0] not in (0, os.getpid())

    click(views.image_method.settings_button)
    wait(lambda: views.image_method.form)
    views.image_method.form.enter(level=0)
    finish()
    assert not views.image.image.any()

    mine.write_text(HEAD + "    return 1 / 0\n")
    wait(lambda: f"{mine}, line 3: ZeroDivisionError" in answer().problem)
    mine.write_text(HEAD + "    os._exit(1)\n")
    wait(lambda: "process ended" in answer().problem)

    box = open_window().views.image_method
    assert box.findText("mine.solve") >= 0
    assert box.recipe == Recipe("tv")


def test_a_hanging_method_is_named_and_holds_up_nothing(
    window, use_bench, tmp_path, wait, click, finish
):
    views, mine = window.views, tmp_path / "mine.py"
    mine.write_text(HEAD + "    while True: time.sleep(0.01)\n")
    use_bench()
    views.network_method.choose(None)
    window.open_path(mine)
    click(window.controls.start_button)
    wait(lambda: window.workspace.run and not window.workspace.scan)
    assert window.workspace.run.status == "complete"
    wait(lambda: f"{mine}, line 3" in views.image.caption.text())
    views.image_method.choose(Recipe("gi"))
    finish()
    assert views.shown[views.image].picture.method == "gi"
