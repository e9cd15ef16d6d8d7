import pytest
from PySide6.QtCore import Qt

from ghostbench.acquisition import ScanPlan
from ghostbench.app.gui.collect.dialog import CollectDialog
from ghostbench.drivers.bench import BenchConfig, save_bench
from ghostbench.storage import load_run
from ghostbench.storage.datasets import open_dataset

WAIT = 60_000


@pytest.fixture
def dialog(qtbot, workspace):
    workspace.set_plan(ScanPlan(size=(8, 8), count=16))
    dialog = CollectDialog(workspace)
    qtbot.addWidget(dialog)
    with qtbot.waitActive(dialog, timeout=WAIT):
        dialog.show()
    return dialog


def start(qtbot, dialog, **settings):
    dialog.setup.form.enter(**settings)
    dialog.start_button.click()
    qtbot.waitUntil(lambda: not dialog.task.busy, timeout=WAIT)
    assert dialog.task.problem.text() == ""
    return dialog.campaign


def press(qtbot, dialog, key):
    qtbot.keyClick(dialog.focusWidget() or dialog, key)
    qtbot.waitUntil(lambda: dialog.queue.runner.current is None, timeout=WAIT)
    return dialog.queue.prompt.text()


def test_one_key_measures_redoes_or_skips_each_object(qtbot, dialog, workspace):
    dialog.setup.labels.setPlainText("<b>\n\nlost\nkey")
    campaign = start(qtbot, dialog, kind="real", truth=True)
    assert dialog.queue.prompt.text() == "Place <b>"
    assert press(qtbot, dialog, Qt.Key.Key_Space) == "Place lost"
    assert workspace.run.path == campaign.finished()[0]
    assert press(qtbot, dialog, Qt.Key.Key_R) == "Place lost"
    assert len(list(campaign.folder.glob("takes/*replaced*"))) == 1
    assert press(qtbot, dialog, Qt.Key.Key_S) == "Place key"
    dialog.new_button.click()
    dialog.resume(campaign.folder)
    qtbot.waitUntil(lambda: dialog.queue is not None, timeout=WAIT)
    assert press(qtbot, dialog, Qt.Key.Key_Space) == "The campaign is complete"
    assert sorted(campaign.finished()) == [0, 2]


def test_virtual_objects_follow_by_themselves_and_the_object_comes_back(qtbot, dialog, workspace):
    campaign = start(qtbot, dialog, kind="virtual", objects="glyphs", samples=3)
    assert press(qtbot, dialog, Qt.Key.Key_Space) == "The campaign is complete"
    assert [load_run(path).virtual for path in campaign.finished().values()] == [True] * 3
    assert workspace.station.scene is not None


def test_a_stopped_scan_leaves_its_object_waiting(qtbot, dialog, workspace, tmp_path):
    save_bench(BenchConfig(simulation={"rate": 2}), tmp_path / "slow.toml")
    workspace.use_bench(tmp_path / "slow.toml")
    dialog.setup.form.enter(kind="virtual", samples=60)
    qtbot.waitUntil(
        lambda: "60 virtual objects will take about" in dialog.setup.outlook.text(), timeout=WAIT
    )
    campaign = start(qtbot, dialog)
    with qtbot.waitSignal(workspace.scan_changed, timeout=WAIT):
        dialog.queue.measure_button.click()
    dialog.queue.stop_button.click()
    qtbot.waitUntil(dialog.queue.measure_button.isEnabled, timeout=WAIT)
    assert (len(campaign.waiting()), dialog.queue.problem.text()) == (60, "")


def test_a_simulated_campaign_is_offered_for_export(qtbot, dialog):
    campaign = start(qtbot, dialog, samples=5)
    assert len(open_dataset(campaign.finished()[0])) == 5
    dialog.export_button.click()
    assert dialog.export_dialog.summary.text() == campaign.folder.name


def test_problems_name_no_command_line_option(dialog, wait):
    dialog.setup.form.enter(objects="folder")
    dialog.start_button.click()
    for label in (dialog.task.problem, dialog.setup.outlook):
        wait(lambda label=label: label.text() == "Name the folder of images.")
