import pytest
from PySide6.QtCore import Qt

from ghostbench.acquisition import ScanPlan, Station, preset_named
from ghostbench.acquisition.scanning import new_scan
from ghostbench.app.gui.setup.view import SetupView
from ghostbench.app.gui.workspace import Workspace
from ghostbench.drivers.bench import BenchConfig
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.storage.targets import load_object

WAIT = 60_000


@pytest.fixture
def open_view(qtbot):
    workspace = Workspace()

    def make(sim="", **options):
        config = BenchConfig(simulation=parse_simulation(sim), **options)
        workspace.station = Station(config, load_object("box"), replaces=workspace.station)
        workspace.set_plan(ScanPlan(size=(16, 16), count=60))
        view = SetupView(workspace)
        qtbot.addWidget(view)
        with qtbot.waitActive(view):
            view.show()
            view.activateWindow()
        return workspace, view

    yield make
    workspace.close()


def test_an_alignment_pattern_of_the_old_size_is_taken_off(qtbot, open_view):
    workspace, view = open_view()
    assert view.live.buttons["outline"].isHidden()
    workspace.use_preset(preset_named("digits-0.8"))
    qtbot.keyClick(view, "d")
    qtbot.waitUntil(lambda: view.live.reading.text() != "—", timeout=WAIT)
    workspace.set_plan(ScanPlan(size=(16, 32), count=60))
    qtbot.waitUntil(lambda: not workspace.station.busy, timeout=WAIT)
    assert not view.live.buttons["outline"].isChecked()


def test_a_tool_starts_although_the_meter_ends_while_it_waits(qtbot, open_view):
    workspace, view = open_view()
    view.live.choose("cross")
    qtbot.waitUntil(lambda: view.live.reading.text() != "—", timeout=WAIT)
    view.tools.finder.start.click()
    workspace.station.submit(lambda bench: None).result()
    view.live._refresh()
    qtbot.waitUntil(view.tools.finder.forget.isEnabled, timeout=WAIT)


def test_single_keys_change_the_pattern_and_the_reading(qtbot, open_view):
    workspace, view = open_view("noise=0")
    reading = view.live.reading.text
    qtbot.keyClick(view, "1")
    qtbot.waitUntil(lambda: reading().endswith("µW"), timeout=WAIT)
    bright = float(reading().split()[0])
    qtbot.keyClick(view, "0")
    qtbot.waitUntil(lambda: reading() != "—" and not view.live.preview.image.any(), timeout=WAIT)
    assert reading().endswith("nW") or float(reading().split()[0]) < 0.02 * bright
    qtbot.keyClick(view, "s")
    qtbot.waitUntil(lambda: reading().endswith("%"), timeout=WAIT)
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    qtbot.waitUntil(lambda: not workspace.station.busy, timeout=WAIT)


def test_results_take_effect_on_the_next_scan(qtbot, open_view, tmp_path):
    workspace, view = open_view("delay=0.05,uneven=0.5,noise=0.01")
    tools = view.tools
    view.live.choose("cross")
    qtbot.waitUntil(lambda: view.live.reading.text() != "—", timeout=WAIT)
    for tool in (tools.calibration, tools.flat_field, tools.finder):
        tool.start.click()
        qtbot.waitUntil(tool.forget.isEnabled, timeout=WAIT)

    workspace.start_scan(new_scan(workspace.station, workspace.plan, tmp_path / "run.h5"))
    assert not tools.isEnabled()
    qtbot.waitUntil(tools.isEnabled, timeout=WAIT)
    run = workspace.run
    assert run.instruments["timing"]["settling"] == pytest.approx(0.05, abs=0.005)
    assert run.field[2] < 0.95
    assert run.flat_field.max() > 1.1
    assert run.truth.min() == 0

    tools.finder.forget.click()
    assert workspace.plan.region is None


def test_a_fault_is_named(qtbot, open_view):
    _, view = open_view("saturation=0.7")
    view.tools.calibration.start.click()
    qtbot.waitUntil(lambda: "saturated" in view.tools.task.problem.text(), timeout=WAIT)


def test_a_laser_is_asked_about_before_the_first_all_on(qtbot, open_view):
    _, view = open_view(external_source=True)
    view.live.choose("all-on")
    qtbot.waitUntil(view.access.isVisible, timeout=WAIT)
    assert view.live.reading.text() == "—"
    view.access.yes.click()
    qtbot.waitUntil(lambda: view.live.reading.text().endswith("W"), timeout=WAIT)
    view.hide()
    assert "not under this program's control" in view.live.caption.text()
