import numpy as np
import pytest
from PySide6.QtWidgets import QLabel

from ghostbench.acquisition import Scan, ScanPlan, Station
from ghostbench.app.gui.quality import QualityPanel
from ghostbench.drivers.bench import BenchConfig
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run

PATIENCE = 60_000


@pytest.fixture
def panel(qtbot, workspace):
    panel = QualityPanel(workspace)
    qtbot.addWidget(panel)
    return panel


@pytest.fixture
def faulty(tmp_path):
    patterns = make_patterns("pink", (16, 16), 200)
    readings = patterns.forward(np.tri(16)) + np.random.default_rng(0).normal(0, 0.1, 200)
    readings[40:45] = 0
    return save_run(Run.from_readings(patterns, readings), tmp_path / "run.h5")


def text_of(panel):
    return " ".join(label.text() for label in panel.findChildren(QLabel))


def test_find_mark_repair_and_undo(qtbot, workspace, panel, faulty):
    marks = []
    panel.marks_changed.connect(marks.append)
    workspace.show_run(faulty)
    qtbot.waitUntil(panel.repair.isEnabled, timeout=PATIENCE)
    assert "5 of 200 readings are dark" in text_of(panel) and not panel.undo.isEnabled()
    assert panel.summary.text() == "Faulty" and "costs the picture up to" in text_of(panel)
    assert list(marks[-1]) == [40, 41, 42, 43, 44]

    panel.repair.click()
    qtbot.waitUntil(lambda: panel.summary.text() == "Unknown", timeout=PATIENCE)
    assert "does not reveal its noise" in text_of(panel)
    assert "Repaired: dropout" in text_of(panel) and not len(marks[-1])
    assert np.isnan(workspace.run.readings[42]) and np.isnan(load_run(faulty.path).readings[42])

    panel.undo.click()
    qtbot.waitUntil(panel.repair.isEnabled, timeout=PATIENCE)
    assert load_run(faulty.path).readings[42] == 0

    workspace.show_run(None)
    assert "dark" not in text_of(panel) and not panel.repair.isEnabled()


def test_a_repair_that_cannot_be_saved_is_reported(qtbot, workspace, panel, faulty):
    workspace.show_run(faulty)
    qtbot.waitUntil(panel.repair.isEnabled, timeout=PATIENCE)
    faulty.path.unlink()
    with qtbot.waitSignal(workspace.message, timeout=PATIENCE) as said:
        panel.repair.click()
    assert "no run file" in said.args[0] and workspace.run is faulty


def test_a_doomed_scan_is_called_out_while_it_runs(qtbot, workspace, panel, tmp_path):
    workspace.station.close()
    workspace.station = Station(
        BenchConfig(simulation=parse_simulation("flicker=0.2,rate=200")), np.tri(16)
    )
    said = []
    workspace.message.connect(lambda text, _: said.append(text))
    scan = Scan(ScanPlan(patterns="pink", size=(16, 16), count=20_000), tmp_path / "run.h5")
    workspace.start_scan(scan)
    qtbot.waitUntil(lambda: any("flickers" in text for text in said), timeout=PATIENCE)
    assert workspace.scan and not panel.repair.isEnabled()
    scan.stop()
    qtbot.waitUntil(panel.repair.isEnabled, timeout=PATIENCE)
