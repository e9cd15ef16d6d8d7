import pytest

from ghostbench.app.gui.bench.editor import BenchEditor
from ghostbench.app.gui.bench.selftest import SelfTestDialog
from ghostbench.drivers import InstrumentError
from ghostbench.drivers.bench import load_bench
from ghostbench.drivers.detectors.thorlabs import ThorlabsMeter
from ghostbench.drivers.protocols import Found
from ghostbench.drivers.registry import BUILT_IN

PATIENCE = 60_000


@pytest.fixture
def editor(qtbot, workspace):
    editor = BenchEditor(workspace)
    qtbot.addWidget(editor)
    editor.show()
    return editor


def pick(page, name):
    page.drivers.setCurrentIndex(page.drivers.findData(name))
    page.drivers.activated.emit(page.drivers.currentIndex())


def test_a_bench_is_chosen_saved_used_and_zeroed(qtbot, editor, workspace, private_home):
    page = editor.pages["detector"]
    pick(page, "thorlabs-pm")
    page.form.enter(wavelength=530)
    pick(page, "nidaq")
    assert editor.zero_button.isHidden()
    pick(page, "thorlabs-pm")
    editor.options.enter(emulated=True)
    editor.name.setText("Table 2/left")
    editor.zero_button.click()
    qtbot.waitUntil(lambda: editor.task.message.text() == "The meter is zeroed.", timeout=PATIENCE)

    assert workspace.bench_path == private_home / "benches/Table_2_left.toml"
    assert load_bench(workspace.bench_path).detector.settings == {"wavelength": 530}
    station = workspace.station
    editor.save_button.click()
    assert workspace.station is station and station.config.kind == "emulated"


def test_a_bench_written_by_hand_is_copied_before_it_is_rewritten(editor, workspace, tmp_path):
    text = '# Ask Ana first\nprojector.driver = "simulated"\ndetector.driver = "simulated"\n'
    (path := tmp_path / "lab.toml").write_text(text)
    workspace.use_bench(path)
    for frequency in (60, 50):
        editor.options.enter(mains_frequency=frequency)
        assert editor.save() and load_bench(path).mains_frequency == frequency
    assert [backup.read_text() for backup in tmp_path.glob("*.bak")] == [text]


def test_every_built_in_driver_has_a_form_that_saves(editor):
    for role, page in editor.pages.items():
        for name in BUILT_IN[role]:
            pick(page, name)
            assert getattr(editor.value(), role).driver == name


def test_mistakes_are_shown_and_nothing_is_overwritten(editor, workspace, private_home):
    other = private_home / "benches/other.toml"
    other.write_text("kept")
    editor.name.setText("other")
    assert not editor.save() and "already a bench" in editor.task.problem.text()
    editor.simulation.enter(noise=-1)
    assert not editor.save() and editor.tabs.tabText(editor.tabs.currentIndex()) == "Simulation"
    assert other.read_text() == "kept" and workspace.bench_path is None


def test_find_fills_in_the_settings_or_says_why_not(qtbot, editor, monkeypatch):
    def denied():
        raise InstrumentError("No permission.")

    page = editor.pages["detector"]
    pick(page, "thorlabs-pm")
    monkeypatch.setattr(ThorlabsMeter, "discover", lambda: [Found("PM100D P1", {"serial": "P1"})])
    page.find_button.click()
    qtbot.waitUntil(lambda: page.value().settings == {"serial": "P1"}, timeout=PATIENCE)
    monkeypatch.setattr(ThorlabsMeter, "discover", denied)
    page.find_button.click()
    qtbot.waitUntil(lambda: page.problem.text() == "No permission.", timeout=PATIENCE)


def test_a_labs_own_file_can_be_chosen(editor, workspace, tmp_path):
    plugin = tmp_path / "lab.py"
    plugin.write_text("class Helper: pass\nclass Meter:\n  def read(self): return 1\n")
    editor.pages["projector"].use_file(plugin)
    assert "show() method" in editor.pages["projector"].problem.text()
    editor.pages["detector"].use_file(plugin)
    assert editor.save()
    assert workspace.station.config.detector.driver == f"{plugin}:Meter"


@pytest.fixture
def run_self_test(qtbot, workspace, tmp_path):
    def run(text):
        (tmp_path / "bench.toml").write_text(text)
        workspace.use_bench(tmp_path / "bench.toml")
        dialog = SelfTestDialog(workspace)
        qtbot.addWidget(dialog)
        dialog.start_button.click()
        qtbot.waitUntil(lambda: not dialog.task.busy, timeout=PATIENCE)
        return dialog

    return run


@pytest.mark.parametrize(("wavelength", "verdict"), [(530, "passed"), (1550, "failed")])
def test_the_self_test_shows_and_saves_its_report(run_self_test, wavelength, verdict):
    dialog = run_self_test(
        'emulated = true\n[projector]\ndriver = "simulated"\n'
        f'[detector]\ndriver = "thorlabs-pm"\nwavelength = {wavelength}'
    )
    assert dialog.table.item(0, 1).text() == verdict
    assert f"{verdict.upper()}  Connection" in dialog.report_path.read_text("utf-8")


def test_the_self_test_asks_before_all_on_with_a_laser(qtbot, run_self_test, tmp_path):
    (tmp_path / "lab.py").write_text(
        "from pathlib import Path\n"
        "LIT = Path(__file__).with_name('lit')\n"
        "class Dmd:\n"
        "  settling_time = 0\n"
        "  def show(self, pattern): LIT.write_text(str(pattern.mean()))\n"
        "class Diode:\n"
        "  def read(self): return float(LIT.read_text())\n"
    )
    dialog = run_self_test('[projector]\ndriver="lab.py:Dmd"\n[detector]\ndriver="lab.py:Diode"')
    assert "Is that safe?" in dialog.summary.text() and not dialog.consent_button.isHidden()
    dialog.consent_button.click()
    qtbot.waitUntil(lambda: not dialog.task.busy, timeout=PATIENCE)
    assert dialog.summary.text().startswith("The real bench passed. The light source is not under")
