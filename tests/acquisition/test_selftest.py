import pytest

from ghostbench.acquisition.selftest import self_test, zero_detector
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.registry import BUILT_IN

TRIGGERED = {"driver": "nidaq", "trigger_channel": "Dev1/ai1"}


def emulated(detector=TRIGGERED, **keys):
    return Bench(BenchConfig(emulated=True, detector=detector, **keys))


def problems(bench):
    checks = self_test(bench).checks
    bench.close()
    return {check.name: check.verdict for check in checks if check.verdict in ("failed", "warning")}


@pytest.mark.parametrize("detector", BUILT_IN["detector"])
@pytest.mark.parametrize("seed", range(3))
def test_a_sound_detector_raises_no_alarm(detector, seed):
    assert problems(emulated({"driver": detector}, simulation={"seed": seed, "noise": 0.008})) == {}


@pytest.mark.parametrize("projector", BUILT_IN["projector"])
def test_a_sound_projector_raises_no_alarm(projector):
    assert problems(emulated(projector={"driver": projector})) == {}


@pytest.mark.parametrize(
    ("simulation", "expected"),
    [
        ({"lag": 1}, {"Settling": "failed"}),
        ({"settling": 0.01}, {"Settling": "failed"}),
        ({"saturation": 0.8}, {"Linearity": "warning"}),
        ({"noise": 0.06}, {"Dark and bright": "warning"}),
        ({"background": 5, "noise": 0.001}, {"Dark and bright": "warning"}),
        ({"power": 2e-6}, {"Dark and bright": "warning"}),
    ],
)
def test_each_fault_of_the_optics_is_found_by_its_own_check(simulation, expected):
    assert problems(emulated({"driver": "thorlabs-pm"}, simulation=simulation)) == expected


def test_a_slow_amplifier_and_a_leaking_trigger_are_crosstalk():
    assert problems(emulated(simulation={"settling": 3e-4})) == {"Trigger crosstalk": "failed"}
    bench = emulated()
    bench.detector.emulator.ghosting = 0.03
    assert problems(bench) == {"Trigger crosstalk": "warning"}


def test_a_trigger_that_never_crosses_its_threshold():
    assert problems(emulated(TRIGGERED | {"trigger_threshold": 5})) == {"Trigger": "failed"}


def test_a_stuck_shutter_is_never_reported_as_light_off():
    bench = emulated(shutter={"driver": "nidaq"})
    bench.shutter.emulator.lines["Dev1/port0/line0"] = lambda high: None
    report = self_test(bench)
    assert report.checks[-1][:2] == ("Light switch", "failed")
    assert report.summary() == "The emulated bench FAILED. The light may still be on."


@pytest.mark.parametrize("after", [0, 20])
def test_a_pulled_cable_ends_up_in_the_report_and_frees_the_bench(after):
    bench = emulated()
    faults = bench.detector.emulator.faults
    faults.inject("unplug", after=after)
    report = self_test(bench)
    assert not report.passed and "is not plugged in" in report.text()
    assert faults.handles == 0 and report.checks[-1].verdict == "skipped"
    faults.clear()
    assert self_test(bench).passed


def test_zeroing_darkens_the_bench_first():
    with emulated({"driver": "thorlabs-pm"}) as bench:
        bench.set_light(True)
        zero_detector(bench)
        assert bench.detector.emulator.zero_offset == pytest.approx(5e-6, abs=5e-6)
        assert bench.optics.source == 0
    with pytest.raises(ValueError, match="no zero"):
        zero_detector(Bench())


def test_an_input_that_sees_no_light_is_named():
    bench = emulated({"driver": "serial", "names": "red, green, blue"}, simulation={"channels": 3})
    answer = bench.detector.emulator.answer
    bench.detector.emulator.answer = lambda query: answer(query).rpartition(",")[0] + ",17"
    [check] = [check for check in self_test(bench).checks if check.verdict == "warning"]
    assert check.name == "Channels" and "blue" in check.detail and "red" not in check.detail


def test_a_webcams_gamma_is_measured():
    bench = emulated({"driver": "webcam", "gamma": 2.2})
    bench.detector.emulator.gamma = 1.7
    [check] = [check for check in self_test(bench).checks if check.name == "Exposure"]
    assert check.verdict == "warning"
    assert float(check.detail.split()[-1].rstrip(".")) == pytest.approx(1.7, abs=0.03)
