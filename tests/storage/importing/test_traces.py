import numpy as np
import pytest

from ghostbench.reconstruction import make_patterns
from ghostbench.storage.importing import import_run

SIZE = (16, 16)
TEXTURE = np.random.default_rng(2).uniform(0, 0.2, SIZE)


def record(readings, period, duty=1.0, wander=0.0, lead=300, noise=0.01):
    """A detector that settles in a tenth of a period, and a trigger pulse for each pattern."""
    rng = np.random.default_rng(0)
    lengths = period * (1 + wander * np.sin(np.linspace(0, 5, len(readings))))
    edges = lead + np.append(0, np.cumsum(lengths))
    samples = np.arange(int(edges[-1]) + lead // 2)
    slot, phase = np.divmod(np.interp(samples, edges, np.arange(len(edges)), -1, -1), 1)
    during = (slot >= 0) & (slot < len(readings))
    light = np.where(during & (phase < duty), readings.take(slot.astype(int), mode="clip"), 0)
    kernel = np.exp(-np.arange(int(period)) / (period / 25))
    light = np.convolve(light, kernel / kernel.sum())[: len(light)]
    trigger = 5.0 * (during & (phase < 0.3)) + rng.normal(0, 0.2, len(light))
    return light + rng.normal(0, noise * readings.std(), len(light)), trigger


def assert_close(run, readings):
    assert np.abs(run.readings - readings).max() < 0.15 * readings.std()


@pytest.mark.parametrize(
    ("family", "pairs"),
    [("white", False), ("pink", False), ("zigzag", True), ("hadamard", False), ("walsh", False)],
)
@pytest.mark.parametrize(
    "timing",
    [
        {"period": 10},
        {"period": 7.37, "lead": 41},
        {"period": 8, "lead": 0},
        {"period": 60.2},
        {"period": 12.5, "duty": 0.5},
        {"period": 20, "duty": 0.7, "lead": 2500},
        {"period": 15, "wander": 0.004},
    ],
    ids=str,
)
def test_the_clock_is_found_without_a_trigger(tmp_path, scene, family, pairs, timing):
    readings = make_patterns(family, SIZE, 256, pairs=pairs).forward(scene + TEXTURE)
    np.save(path := tmp_path / "trace.npy", record(readings, **timing)[0])
    run = import_run(path, patterns=family, size=SIZE, pairs=pairs, count=256, trace=True)
    assert_close(run, readings)


@pytest.mark.parametrize("lead", [0, 300])
@pytest.mark.parametrize("edge", ["rising", "falling"])
def test_a_trigger_follows_any_timing(tmp_path, scene, lead, edge):
    readings = make_patterns("walsh", SIZE, 256).forward(scene)
    trace, trigger = record(readings, 14, wander=0.3, lead=lead)
    trigger = trigger if edge == "rising" else 5 - trigger
    table = np.c_[np.arange(len(trace)) * 1e-4, trace, trigger]
    np.savetxt(tmp_path / "scope.csv", table, delimiter=",", header="Time,CH1,CH2", comments="")
    np.savez(tmp_path / "scope.npz", CH1=trace, CH2=trigger)
    for name in ("scope.csv", "scope.npz"):
        options = {"trigger": "CH2", "trigger_edge": edge}
        assert_close(import_run(tmp_path / name, patterns="walsh", size=SIZE, **options), readings)


def test_a_lost_trigger_is_refused(tmp_path, scene):
    trace, trigger = record(make_patterns("white", SIZE, 100).forward(scene), 10)
    trigger[500:510] = 0
    np.savez(path := tmp_path / "scope.npz", light=trace, sync=trigger)
    with pytest.raises(ValueError, match=r"sample [45]\d\d"):
        import_run(path, patterns="white", size=SIZE, trigger="sync")


def test_cuts_by_hand(saved):
    path = saved([9, 9, 0, 1, 1, 7, 0, 3, 3, 7, 0, 2, 2, 7, 9])
    run = import_run(path, patterns="white", skip=2, period=4, window=(0.25, 0.75))
    assert run.readings.tolist() == [1, 3, 2]


def test_noise_has_no_clock(saved):
    path = saved(np.random.default_rng(0).normal(size=4000))
    with pytest.raises(ValueError, match="Cannot find 256 evenly timed patterns"):
        import_run(path, patterns="walsh", size=SIZE, trace=True)
