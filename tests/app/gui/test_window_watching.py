"""Live mode, and averaging and removing runs."""

import sys

import numpy as np
import pytest

from ghostbench.analysis import solve
from ghostbench.storage import Recorder, load_run, save_run


def test_live_saves_only_what_is_kept(window, use_bench, click, wait, correlation):
    workspace, button = window.workspace, window.controls.live_button
    use_bench(rate=4000)
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(patterns="zigzag", size=(16, 16), count=256)
    click(button)
    wait(lambda: workspace.scan.passes >= 3)
    wait(
        lambda: (a := window.views.shown[window.views.image]) and a.request.run.status != "running"
    )
    assert not list(workspace.runs_folder.iterdir())
    shown = window.views.shown[window.views.image].request.run
    click(button)
    wait(lambda: "Kept" in window.banner.label.text())
    assert workspace.is_live
    click(window.controls.stop_button)
    wait(lambda: not workspace.scan)
    assert "not saved" in window.status.text.text()
    (path,) = workspace.runs_folder.glob("*.h5")
    np.testing.assert_array_equal((kept := load_run(path)).readings, shown.readings)
    assert correlation(solve(kept), kept.truth) > 0.95
    window.banner.buttons["Keep it"].click()
    wait(lambda: workspace.run.path)
    assert len(list(workspace.runs_folder.glob("*.h5"))) == 2


@pytest.fixture
def select_all(window, wait):
    def select(count):
        window.tabs.setCurrentWidget(window.browser)
        window.browser.runs.refresh()
        wait(lambda: len(window.browser.runs.shown) == count)
        window.browser.table.selectAll()
        return window.browser

    return select


def test_the_runs_tab_averages(window, scanned, select_all, click, finish, wait):
    click(select_all(1).again_button)
    wait(lambda: window.workspace.run and window.workspace.run.path != scanned.path)
    second = finish()
    click(select_all(2).average_button)
    wait(lambda: "average" in window.workspace.run.label)
    np.testing.assert_allclose(
        window.workspace.run.readings, (scanned.readings + second.readings) / 2
    )
    assert not window.menus.actions["Extend this run"].isEnabled()


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a test have its own trash")
def test_the_trash_takes_runs_but_none_being_recorded(
    window, scanned, select_all, click, wait, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    content, folder = scanned.path.read_bytes(), window.workspace.runs_folder
    recorder = Recorder.create(folder / "busy.h5", scanned)
    click(select_all(2).trash_button)
    window.banner.buttons["Move to trash"].click()
    wait(lambda: "busy.h5 is being recorded" in window.browser.task.problem.text())
    recorder.close()
    click(select_all(2).trash_button)
    window.banner.buttons["Move to trash"].click()
    wait(lambda: not window.browser.runs.shown)
    assert (tmp_path / "Trash" / "files" / scanned.path.name).read_bytes() == content
    assert window.workspace.run is None


def test_training_samples_stay_out_of_the_list(window, scanned, select_all, click):
    (campaign := window.workspace.runs_folder / "keys").mkdir()
    (campaign / "campaign.json").write_text("{}")
    save_run(scanned, campaign / "00001_key.h5")
    select_all(1).samples.click()
    assert len(select_all(2).selected) == 2


def test_the_last_live_picture_is_kept_as_it_was_turned(window, use_bench, click, wait):
    workspace = window.workspace
    use_bench(rate=4000)
    window.views.network_method.choose(None)
    window.plan_panel.form.enter(patterns="zigzag", size=(16, 16), count=64)
    click(window.controls.live_button)
    wait(lambda: workspace.scan.passes)
    click(window.controls.stop_button)
    wait(lambda: not workspace.scan)
    window.menus.actions["Rotate right"].trigger()
    window.banner.buttons["Keep it"].click()
    wait(lambda: workspace.run.path)
    assert load_run(workspace.run.path).orientation.rotate == 90
