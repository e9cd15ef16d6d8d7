"""What the scan loop relies on, asked of every driver on its emulator."""

import json
from contextlib import suppress

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, ReadingFailed, Region
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.protocols import FreeRunningProjector, channels_of
from ghostbench.drivers.registry import BUILT_IN

SHAPE = 8, 12
SCENE = np.random.default_rng(0).random(SHAPE)
PATTERNS = (np.random.default_rng(1).random((30, *SHAPE)) < 0.5).astype(np.float32)
SHARES = np.tensordot(PATTERNS, SCENE, 2) / SCENE.sum()
EVERY = [(role, name) for role in ("projector", "detector") for name in BUILT_IN[role]]
REAL = [(role, name) for role, name in EVERY if name != "simulated"]
WIRED = {"driver": "nidaq", "trigger_channel": "Dev1/ai1"}


@pytest.fixture
def connect(ideal):
    benches = []

    def opened(**choices):
        benches.append(
            bench := Bench(BenchConfig(emulated=True, simulation=ideal(), **choices), SCENE)
        )
        light_up(bench)
        return bench

    yield opened
    for bench in benches:
        bench.close()


def light_up(bench):
    bench.open()
    bench.begin_scan(SHAPE, 0)
    bench.set_light(True)
    bench.detector.set_integration(0.05)


def measure(bench, pattern, region=None):
    bench.projector.show(pattern, region)
    bench.clock.sleep(bench.projector.settling_time)
    return np.sum(bench.detector.read())


@pytest.mark.parametrize("name", BUILT_IN["detector"])
def test_a_reading_has_one_value_for_each_declared_channel(connect, name):
    bench = connect(detector={"driver": name})
    channels = channels_of(bench.detector)
    assert len({channel.name for channel in channels}) == len(channels) > 0
    assert channels[0].unit == bench.detector.unit
    assert all(channel.wavelength is None or channel.wavelength > 0 for channel in channels)
    bench.projector.show(PATTERNS[0])
    bench.clock.sleep(bench.projector.settling_time)
    first = bench.detector.read()
    kept = np.array(first)
    assert np.ndim(first) <= 1 and np.size(first) == len(channels) and np.isfinite(first).all()
    measure(bench, PATTERNS[1])
    assert np.array_equal(first, kept) and channels_of(bench.detector) == channels


@pytest.mark.parametrize(("role", "name"), EVERY)
def test_readings_are_fresh_and_linear_in_the_pattern(connect, role, name):
    bench = connect(**{role: {"driver": name}})
    all_on = measure(bench, np.ones(SHAPE))
    peak = 1.5 * np.max(bench.detector.read())
    top = bench.detector.set_range(peak)
    assert all_on > 0 and (top is None or top >= peak)
    readings = np.array([measure(bench, pattern) for pattern in PATTERNS[:5]])
    assert readings / all_on == pytest.approx(SHARES[:5], abs=0.005)
    assert measure(bench, np.full(SHAPE, 0.3)) / all_on == pytest.approx(0.3, abs=0.01)

    top, left, height, width = bench.projector.field(SHAPE)
    quarter = Region(top, left, height / 2, width / 2)
    share = measure(bench, np.ones((4, 6)), quarter) / all_on
    assert share == pytest.approx(SCENE[:4, :6].sum() / SCENE.sum(), abs=0.01)

    bench.set_light(False)
    bench.clock.sleep(bench.projector.settling_time)
    assert abs(np.sum(bench.detector.read())) < 0.001 * all_on
    assert json.loads(json.dumps(bench.describe(), allow_nan=False))[role]["driver"] == name


@pytest.mark.parametrize(("role", "name"), REAL)
def test_a_passing_fault_never_gives_a_wrong_reading(connect, role, name):
    bench = connect(**{role: {"driver": name}})
    all_on = measure(bench, np.ones(SHAPE))
    for fault in "timeout", "garble":
        bench.instruments[role].emulator.faults.inject(fault)
        with suppress(ReadingFailed):
            bench.set_light(True)
            assert measure(bench, PATTERNS[0]) / all_on == pytest.approx(SHARES[0], abs=0.005)
        for pattern, share in zip(PATTERNS[1:3], SHARES[1:3], strict=True):
            assert measure(bench, pattern) / all_on == pytest.approx(share, abs=0.005)


@pytest.mark.parametrize(("role", "name"), REAL)
def test_a_lasting_fault_ends_in_a_message_and_the_bench_works_again(connect, role, name):
    bench = connect(**{role: {"driver": name}})
    faults = bench.instruments[role].emulator.faults
    before = measure(bench, PATTERNS[0])
    for fault in "timeout", "garble", "unplug":
        faults.inject(fault, times=10**6)
        with pytest.raises(InstrumentError, match=r"^[A-Z].*[;:] .*\.$"):
            bench.set_light(True)
            measure(bench, PATTERNS[1])
        for _ in range(2):
            bench.close()
            assert faults.handles == 0
        faults.clear()
        light_up(bench)
        assert measure(bench, PATTERNS[0]) == pytest.approx(before, rel=0.001)


@pytest.mark.parametrize(
    "choices",
    [
        {"detector": {"driver": "simulated", "trigger": True}},
        {"detector": WIRED},
        {"detector": WIRED, "projector": {"driver": "alp"}},
        {"detector": WIRED, "projector": {"driver": "dlpc900"}},
        {"detector": WIRED, "projector": {"driver": "lightcrafter4500", "fast": True}},
    ],
    ids=lambda choices: "-".join(choice["driver"] for choice in choices.values()),
)
def test_a_batch_reads_as_its_patterns_do_one_by_one(connect, choices):
    bench = connect(**choices)
    projector, detector = bench.projector, bench.detector
    assert detector.has_trigger and projector.batch_size(SHAPE) >= len(PATTERNS)
    for order in slice(None), slice(None, 4, -1):
        patterns = np.concatenate([np.ones((1, *SHAPE), np.float32), PATTERNS[order]])
        detector.arm(*projector.load(patterns, 1e-3))
        projector.play()
        if isinstance(projector, FreeRunningProjector):
            values = projector.match(detector.collect(exact=False))
        else:
            values = detector.collect()[: len(patterns)]
        values = values.reshape(len(patterns), len(channels_of(detector))).sum(axis=1)
        assert values[1:] / values[0] == pytest.approx(SHARES[order], abs=0.005)
    share = measure(bench, PATTERNS[0]) / measure(bench, np.ones(SHAPE))
    assert share == pytest.approx(SHARES[0], abs=0.005)
