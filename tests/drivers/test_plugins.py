import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, OverRange, ReadingFailed, Region
from ghostbench.drivers.bench import Bench, BenchConfig, load_bench, save_bench

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def example(tmp_path, monkeypatch):
    """The bench of the manual's example, with its plug-in beside it."""
    page = (DOCS / "benches.md").read_text("utf-8").partition("## Your own instrument")[2]
    code, bench = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/lab_meter.py").write_text(code)
    # A file of its own gives the instrument a lock of its own.
    (tmp_path / "lab/bench.toml").write_text(f"{bench}path = '{tmp_path / 'volts.txt'}'\n")
    (tmp_path / "volts.txt").write_text("1.5")
    monkeypatch.chdir(tmp_path)
    return Path("lab/bench.toml")


def test_the_manuals_example(example):
    with Bench(load_bench(example)) as bench:
        assert (bench.detector.read(), bench.detector.unit) == (3.0, "V")
        assert bench.describe()["detector"]["gain"] == 2.0
        for text, error in ("inf", OverRange), ("nan", ReadingFailed), ("volts", InstrumentError):
            Path("volts.txt").write_text(text)
            with pytest.raises(error, match="FileMeter") as caught:
                bench.detector.read()
            assert type(caught.value) is error


def test_every_bench_file_in_the_manual_loads(tmp_path):
    pages = DOCS / "benches.md", *DOCS.glob("instruments/*.md")
    text = "".join(page.read_text("utf-8") for page in pages)
    blocks = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert len(blocks) > 5
    for block in blocks:
        missing = [role for role in ("projector", "detector") if f"[{role}]" not in block]
        block += "".join(f'[{role}]\ndriver = "simulated"\n' for role in missing)
        (tmp_path / "bench.toml").write_text(block, "utf-8")
        load_bench(tmp_path / "bench.toml")


def test_a_saved_bench_keeps_its_plugin_relative(example):
    save_bench(load_bench(example), "lab/copy.toml")
    assert 'driver = "lab_meter.py:FileMeter"' in Path("lab/copy.toml").read_text()


@pytest.mark.parametrize("emulated", [False, True])
def test_neither_loading_a_bench_nor_resuming_a_run_executes_code(example, emulated):
    Path("lab/lab_meter.py").write_text("open('executed', 'w')")
    stored = load_bench(example).replace(emulated=emulated).to_stored()
    with pytest.raises(ValueError, match="never taken from a run file"):
        BenchConfig.from_stored(stored)
    assert not Path("executed").exists()


def test_an_emulated_bench_never_drives_a_real_plugin(example):
    with pytest.raises(ValueError, match="has no emulator"):
        Bench(load_bench(example).replace(emulated=True))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(", "cannot be loaded .SyntaxError"),
        ("class Other: pass", "no attribute 'FileMeter'"),
        ("class FileMeter: pass", "no read.. method"),
    ],
)
def test_a_broken_plugin_is_explained(example, code, message):
    Path("lab/lab_meter.py").write_text(code)
    with pytest.raises(ValueError, match=message):
        Bench(BenchConfig(detector={"driver": "lab/lab_meter.py:FileMeter"}))


def test_a_projector_from_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab_slm.py").write_text("class Slm:\n  def show(self, p): self.shown = p\n")
    package = tmp_path / "lab_slm-1.0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: lab-slm\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[ghostbench.projectors]\nslm = lab_slm:Slm\n")
    monkeypatch.syspath_prepend(tmp_path)
    bench = Bench(BenchConfig(projector={"driver": "slm"}))
    bench.projector.show(np.eye(3))
    assert np.array_equal(bench.projector.instrument.shown, np.eye(3))
    bench.set_light(False)
    assert not bench.projector.instrument.shown.any() and not bench.controls_light
    with pytest.raises(ValueError, match="cannot scan a region"):
        bench.projector.field((3, 3), Region(0, 0, 0.5, 0.5))


def test_a_second_copy_cannot_drive_the_instrument_until_the_first_is_gone(example):
    code = (
        "from ghostbench.drivers.bench import *; import sys;"
        "Bench(load_bench(sys.argv[1])).open(); print(flush=True); input()"
    )
    bench, pipe = Bench(load_bench(example)), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code, example], stdin=pipe, stdout=pipe) as first:
        assert first.stdout.readline()
        with pytest.raises(InstrumentError, match="Another copy of ghostbench is using FileMeter"):
            bench.open()
        first.kill()
    with bench:
        assert bench.detector.read() == 3.0


def test_one_instrument_cannot_be_detector_and_monitor(example):
    config = load_bench(example)
    with pytest.raises(InstrumentError, match="detector and the monitor are both"):
        Bench(config.replace(monitor=config.detector)).open()


def detector(tmp_path, body):
    (tmp_path / "mine.py").write_text(
        f"from ghostbench.drivers import Channel\nclass Mine:\n  unit = 'V'\n  {body}\n"
        "  answer = [1, 2]\n  def read(self): return self.answer\n"
    )
    return Bench(BenchConfig(detector={"driver": f"{tmp_path / 'mine.py'}:Mine"})).detector


@pytest.mark.parametrize(
    ("declared", "first"),
    [
        ("pass", ("0", "V", None)),
        ("channels = ['X', 'Y']", ("X", "V", None)),
        ("wavelengths = [500.5, 501]", ("500.5 nm", "V", 500.5)),
        ("channels = [Channel('R', 'A', 620), Channel('phase', 'deg')]", ("R", "A", 620)),
    ],
)
def test_a_plugin_may_read_an_array(tmp_path, declared, first):
    mine = detector(tmp_path, declared)
    assert mine.read().tolist() == [1, 2]
    assert (len(mine.channels), mine.channels[0], mine.unit) == (2, first, first[1])
    mine.instrument.answer = [np.inf, 2]
    assert mine.read().tolist() == [np.inf, 2]
    for answer, error in ([1, 2, 3], ReadingFailed), (np.inf, OverRange), ([], ReadingFailed):
        mine.instrument.answer = answer
        with pytest.raises(error):
            mine.read()


def test_a_plugin_that_reads_one_number_has_one_channel_whatever_its_attributes(tmp_path):
    mine = detector(tmp_path, "channels = ['ai0', 'ai1']")
    mine.instrument.answer = 1.5
    assert (mine.read(), mine.channels) == (1.5, (("", "V", None),))


def test_channels_that_do_not_fit_the_reading_are_explained(tmp_path):
    with pytest.raises(InstrumentError, match="declares 3 channels but read 2"):
        detector(tmp_path, "channels = ['r', 'g', 'b']").read()
