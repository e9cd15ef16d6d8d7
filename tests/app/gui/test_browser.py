import numpy as np
import pytest
from PySide6.QtCore import Qt

from ghostbench.app.gui.browser.browser import RunBrowser
from ghostbench.app.gui.browser.recent import RecentRuns
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, load_run, save_run, update_run
from ghostbench.storage.datasets import open_dataset

PATTERNS = make_patterns("walsh", (8, 8), 64)
TOP_HALF = np.repeat([1.0, 0.0], 32).reshape(8, 8)
WAIT = 60_000


@pytest.fixture
def runs(workspace):
    scenes = {"<b>bold": TOP_HALF, "coin": 1 - TOP_HALF, "key": TOP_HALF}
    for number, (label, scene) in enumerate(scenes.items()):
        run = Run.from_readings(PATTERNS, PATTERNS.forward(scene), 0.0, label=label)
        save_run(run, workspace.runs_folder / f"{number}.h5")


@pytest.fixture
def browser(qtbot, workspace, runs):
    browser = RunBrowser(workspace)
    qtbot.addWidget(browser)
    browser.show()
    qtbot.waitUntil(lambda: len(browser.runs.shown) == 3 and not browser.runs.listing, timeout=WAIT)
    browser.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    return browser


def test_search_keeps_the_selection_and_labels_stay_text(qtbot, browser):
    browser.table.selectRow(0)
    qtbot.keyClicks(browser.search, "BOLD")
    assert [entry.label for entry in browser.selected] == ["<b>bold"]
    assert browser.count.text() == "1 of 3 runs"
    assert "&lt;b&gt;bold" in browser.runs.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)


def test_notes_are_saved_when_the_user_moves_on(qtbot, browser, workspace):
    browser.table.selectRow(1)
    qtbot.keyClicks(browser.details.notes, "=1+1")
    browser.table.selectRow(2)
    qtbot.waitUntil(lambda: browser.runs.shown[1].notes == "=1+1", timeout=WAIT)
    assert load_run(workspace.runs_folder / "1.h5").notes == "=1+1"
    assert load_run(workspace.runs_folder / "2.h5").notes == ""
    assert [entry.label for entry in browser.selected] == ["key"]


def test_notes_changed_elsewhere_reach_the_editor(qtbot, browser, workspace):
    browser.table.selectRow(1)
    update_run(workspace.runs_folder / "1.h5", notes="from a script")
    workspace.runs_changed.emit()
    qtbot.waitUntil(lambda: browser.details.notes.toPlainText() == "from a script", timeout=WAIT)


def test_notes_reach_a_run_that_another_program_records(qtbot, browser, workspace):
    recorder = Recorder.reopen(workspace.runs_folder / "1.h5")
    browser.table.selectRow(1)
    qtbot.keyClicks(browser.details.notes, "ND2 in")
    browser.table.selectRow(2)
    qtbot.waitUntil(lambda: recorder.snapshot().notes == "ND2 in", timeout=WAIT)
    assert load_run(recorder.close().path).notes == "ND2 in"


def test_notes_that_cannot_be_written_stay_until_they_are(qtbot, window, runs, wait, click):
    browser, path = window.browser, window.workspace.runs_folder / "1.h5"
    window.tabs.setCurrentWidget(browser)
    wait(lambda: len(browser.runs.shown) == 3 and not browser.runs.listing)
    browser.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    path.chmod(0o444)
    browser.table.selectRow(1)
    qtbot.keyClicks(browser.details.notes, "ND2 in")
    browser.table.selectRow(2)
    wait(lambda: "were not saved" in window.banner.label.text())
    assert not window.close()
    browser.table.selectRow(1)
    assert browser.details.notes.toPlainText() == "ND2 in"
    path.chmod(0o644)
    click(browser.details.save_button)
    wait(lambda: load_run(path).notes == "ND2 in")


def test_two_runs_are_compared_and_exported(qtbot, browser):
    browser.table.selectRow(0)
    second = browser.table.visualRect(browser.runs.index(1, 1)).center()
    control = Qt.KeyboardModifier.ControlModifier
    qtbot.mouseClick(browser.table.viewport(), Qt.MouseButton.LeftButton, control, second)
    qtbot.waitUntil(browser.details.comparison.isVisible, timeout=WAIT)
    assert "correlate at -1.000" in browser.details.comparison.text()
    browser.export_button.click()
    dialog = browser.export_dialog
    dialog.export_button.click()
    qtbot.waitUntil(lambda: not dialog.task.busy, timeout=WAIT)
    assert open_dataset(dialog.out.text()).read("label").tolist() == ["<b>bold", "coin"]


def test_the_strip_shows_upright_thumbnails_and_opens_a_run(qtbot, workspace, runs):
    strip = RecentRuns(workspace)
    qtbot.addWidget(strip)
    strip.show()
    qtbot.waitUntil(lambda: len(strip.runs.shown) == 3, timeout=WAIT)
    latest = strip.runs.index(0, 0)

    def is_bright_on_top():
        picture = latest.data(Qt.ItemDataRole.DecorationRole).toImage()
        return picture.pixelColor(20, 5).red() > 200 > 50 > picture.pixelColor(20, 50).red()

    qtbot.waitUntil(is_bright_on_top, timeout=WAIT)
    with qtbot.waitSignal(workspace.run_changed, timeout=WAIT):
        place = strip.visualRect(latest).center()
        qtbot.mouseClick(strip.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert workspace.run.label == "key"


@pytest.mark.parametrize("ending", ["stop", "quit"])
def test_notes_typed_during_a_scan_reach_its_file(qtbot, window, use_bench, click, wait, ending):
    use_bench(rate=5)
    window.views.network_method.choose(None)
    click(window.controls.start_button)
    wait(lambda: window.workspace.run)
    browser, path = window.browser, window.workspace.run.path
    window.tabs.setCurrentWidget(browser)
    wait(lambda: browser.runs.shown and not browser.runs.listing)
    browser.table.selectRow(0)
    qtbot.keyClicks(browser.details.notes, "ND2 in")
    click(browser.details.save_button)
    if ending == "stop":
        window.workspace.scan.stop()
        wait(lambda: browser.runs.shown[0].notes == "ND2 in")
    qtbot.keyClicks(browser.details.notes, ", room dark")
    window.quit_now()
    wait(lambda: load_run(path).notes == "ND2 in, room dark")
