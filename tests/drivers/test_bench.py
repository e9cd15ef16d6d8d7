import json
import subprocess
import sys

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, Region
from ghostbench.drivers.bench import Bench, BenchConfig, load_bench, save_bench

SIMULATED = '[projector]\ndriver = "simulated"\n[detector]\ndriver = "simulated"\n'


@pytest.fixture
def load(tmp_path):
    def from_text(text, encoding="utf-8"):
        (tmp_path / "bench.toml").write_bytes(text.encode(encoding))
        return load_bench(tmp_path / "bench.toml")

    return from_text


def test_a_saved_bench_comes_back(tmp_path):
    config = BenchConfig(
        emulated=True,
        mm_per_pixel=0.2,
        measured_at=(54, 98),
        detector={"driver": "scpi", "query": 'MEAS? "A"', "unit": "µA"},
        shutter={"driver": "nidaq"},
        simulation={"lag": 1},
    )
    save_bench(config, tmp_path / "b.toml")
    assert load_bench(tmp_path / "b.toml").to_stored() == config.to_stored()
    assert (tmp_path / "b.toml").read_text("utf-8").startswith("format = 1\n")
    restored = BenchConfig.from_stored(json.loads(json.dumps(config.to_stored())))
    assert restored.to_stored() == config.to_stored()


def test_a_file_from_notepad_reads_the_same(load):
    assert load(SIMULATED.replace("\n", "\r\n"), "utf-8-sig").kind == "simulated"
    with pytest.raises(ValueError, match="save the bench file as UTF-8"):
        load(SIMULATED, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"names no projector; add a \[projector\]"),
        ('[projector]\ndriver = "alp"\n[detector]\n', "names no detector"),
        ("format = 2\n" + SIMULATED, "format is 2.* update ghostbench"),
        ("emulate = true\n" + SIMULATED, "no setting 'emulate'"),
        (SIMULATED + "emulated = true\n", r"\[detector\] There is no setting 'emulated'"),
        (SIMULATED + '[monitor]\ndriver = "pm"\n', "no monitor driver 'pm'; choose from simulated"),
        (SIMULATED + '[monitor]\ndriver = "nidaq"\nchannel = "ai0"', r"\[monitor\] .* Dev1/ai0"),
        (SIMULATED + "[simulation]\nnoise = -1\n", "noise cannot be -1"),
        ("[projector\n", "not valid TOML.*line 1"),
        (r'folder = "C:\Program Files"', "Windows path in 'single quotes'"),
        (r'folder = "C:\Users"', "Windows path in 'single quotes'"),
        pytest.param("#" * 2_000_000, "over 1 MB", id="large"),
    ],
)
def test_a_bad_file_gets_one_sentence(load, text, message):
    with pytest.raises(ValueError, match=message) as caught:
        load(text)
    assert "bench.toml" in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ({}, "simulated"),
        ({"emulated": True}, "simulated"),
        ({"detector": {"driver": "nidaq"}}, "simulated"),
        ({"detector": {"driver": "nidaq"}, "emulated": True}, "emulated"),
        ({"detector": {"driver": "nidaq"}, "projector": {"driver": "alp"}}, "real"),
    ],
)
def test_only_a_wholly_real_bench_is_called_real(keys, kind):
    assert Bench(BenchConfig(**keys)).kind == kind


@pytest.mark.parametrize("keys", [{}, {"detector": {"driver": "nidaq"}, "monitor": {}}])
def test_a_real_projector_is_not_scanned_with_a_simulated_detector(keys):
    with pytest.raises(ValueError, match="cannot see a real projector"):
        Bench(BenchConfig(projector={"driver": "alp"}, **keys)).begin_scan((8, 8), 10)


@pytest.mark.parametrize(
    "keys",
    [
        {"detector": {"driver": "scpi"}},
        {"detector": {"driver": "serial"}},
        {"detector": {"driver": "sr830"}},
        {"detector": {"driver": "micro-manager", "configuration": "camera.cfg"}},
        {"shutter": {"driver": "nidaq"}},
    ],
)
def test_a_run_file_cannot_make_real_instruments_obey_it(keys):
    with pytest.raises(ValueError, match="`bench`"):
        BenchConfig.from_stored(BenchConfig(**keys).to_stored())


def test_pixels_scale_with_size_and_region():
    bench = Bench(BenchConfig(mm_per_pixel=0.2))
    assert bench.pixel_size((32, 32)) == pytest.approx(0.4)
    assert bench.pixel_size((64, 64), Region(0, 0, 0.5, 0.5)) == pytest.approx(0.1)


def test_an_external_source_is_controlled_only_through_a_shutter():
    assert Bench().controls_light
    assert not Bench(BenchConfig(external_source=True)).controls_light
    assert Bench(BenchConfig(external_source=True, shutter={"driver": "nidaq"})).controls_light


@pytest.fixture(
    params=[
        {"driver": "nidaq"},
        {"driver": "nidaq", "open_when_low": True},
        {"driver": "serial", "reply": "OK"},
    ],
    ids=str,
)
def shuttered(request):
    detector = {"driver": "thorlabs-pm"}
    return Bench(BenchConfig(emulated=True, detector=detector, shutter=request.param))


def test_the_shutter_closes_on_every_exit(shuttered, monkeypatch):
    def unplugged(on):
        raise InstrumentError("The projector is gone.")

    with pytest.raises(KeyboardInterrupt), shuttered:
        assert not shuttered.optics.shutter_open
        shuttered.set_light(True)
        assert shuttered.optics.shutter_open
        monkeypatch.setattr(shuttered.projector, "set_light", unplugged)
        raise KeyboardInterrupt
    assert not shuttered.optics.shutter_open
    assert shuttered.shutter.emulator.faults.handles == 0


def test_a_shutter_retries_and_then_warns_that_it_may_be_open(shuttered):
    with shuttered:
        shuttered.shutter.emulator.faults.inject("timeout")
        shuttered.set_light(True)
        assert shuttered.optics.shutter_open
        shuttered.shutter.emulator.faults.inject("unplug")
        with pytest.raises(InstrumentError, match="may be open: block the beam"):
            shuttered.set_light(False)
        assert shuttered.optics.source == 0


def test_a_failed_connection_leaves_nothing_open(shuttered):
    shuttered.detector.emulator.faults.inject("unplug")
    with pytest.raises(InstrumentError):
        shuttered.open()
    assert shuttered.shutter.emulator.faults.handles == 0


def test_a_simulated_monitor_follows_the_source_and_not_the_pattern(ideal):
    with Bench(BenchConfig(monitor={}, simulation=ideal(jitter=0.1))) as bench:
        bench.set_light(True)
        for level in 0.2, 0.9:
            bench.projector.show(np.full((2, 2), level))
            assert bench.detector.read() / bench.monitor.read() == pytest.approx(20 * level)


@pytest.mark.parametrize(
    ("driver", "package", "extra"),
    [
        ("nidaq", "nidaqmx", "nidaq"),
        ("serial", "serial", "serial"),
        ("webcam", "cv2", "webcam"),
        ("ocean", "seabreeze.pyseabreeze.transport", "ocean"),
    ],
)
def test_a_missing_extra_gets_its_install_command(monkeypatch, driver, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(InstrumentError, match=rf"pip install .*\[{extra}\]"):
        Bench(BenchConfig(detector={"driver": driver})).open()


def test_the_simulated_bench_loads_no_vendor_package():
    code = (
        "import sys; from ghostbench.drivers.bench import Bench; Bench().open();"
        "print({'pyvisa', 'nidaqmx', 'serial', 'hid', 'PySide6', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
