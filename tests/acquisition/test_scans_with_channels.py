from dataclasses import replace

import h5py
import numpy as np
import pytest

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.acquisition.calibration import calibrate
from ghostbench.acquisition.selftest import self_test
from ghostbench.acquisition.survey import measure_flat_field
from ghostbench.analysis import solve
from ghostbench.analysis.diagnosis import diagnose, repaired
from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Flag

CUBE = np.random.default_rng(0).random((5, 16, 16)) * np.arange(1, 6)[:, None, None] / 5
SHARP = "defocus=0,channels=5,"
TRIGGERED = Choice(driver="simulated", trigger=True)


def misfit(run, bench):
    """Of the readings against the truth, over the mean reading."""
    ideal = run.patterns.forward(run.truth * bench.response((16, 16))).T
    light = run.readings - run.dark
    error = light * ideal[:, 0].mean() / light[:, 0].mean() - ideal
    return np.sqrt(np.nanmean((error - np.nanmean(error, axis=0)) ** 2)) / ideal.mean()


@pytest.mark.parametrize("detector", ["simulated", TRIGGERED])
def test_each_channel_is_recorded_and_corrected(open_bench, path, detector):
    bench = open_bench(SHARP + "drift=0.3,noise=0.002", CUBE, detector=detector)
    Scan(ScanPlan(size=(16, 16), count=400), path).run(bench)
    run = load_run(path)
    assert (run.readings.shape, run.dark.shape, run.noise.shape) == ((400, 5), (5,), (5,))
    assert run.channels[1] == ("475 nm", "W", 475) and run.truth == pytest.approx(CUBE)
    assert misfit(run, bench) < 0.004
    assert run.noise / run.readings.mean() == pytest.approx(0.002, rel=0.5)
    with h5py.File(path) as file:
        assert np.array_equal(file["exposures"]["value"], run.raw["value"])

    for part, columns in (run.channel("475 nm"), [1]), (run.band(500, 650), [2, 3]):
        assert part.readings - part.dark == pytest.approx(
            (run.readings - run.dark)[:, columns].sum(axis=1), rel=1e-3
        )
        assert part.truth.shape == (16, 16) and not part.has_channels
    assert run.total.readings == pytest.approx(run.readings.sum(axis=1), rel=1e-3)


def test_resume_repeats_and_video(open_bench, plan, path, tmp_path):
    bench = open_bench(SHARP, CUBE)
    once = Scan(plan, path).run(bench)
    run = Scan.resume_from(path, count=150, repeats=4).run(bench)
    assert np.array_equal(run.raw["value"][: len(once.raw)], once.raw["value"])
    assert run.readings.shape == (150, 5) and misfit(run, bench) < 0.7 * misfit(once, bench)
    with pytest.raises(ValueError, match=r"5 channels .* 3 channels \(red, green, blue\)"):
        Scan.resume_from(path, count=200).run(open_bench("channels=3", CUBE))

    video = Scan(plan.replace(frames=3), tmp_path / "video.h5").run(bench)
    first, last = video.frame(0), video.frame(2)
    assert misfit(first, bench) < 0.005 and not np.array_equal(first.readings, last.readings)
    assert first.channel(4).readings == pytest.approx(first.readings[:, 4])


def test_a_saturated_channel_is_missing_alone(open_bench, plan, path):
    bench = open_bench(SHARP, CUBE)
    read, top = bench.detector.read, 1e-3 / 5 * 0.235
    bench.detector.read = lambda: np.where((values := read()) > top, np.inf, values)
    run = Scan(plan.replace(patterns="white"), path).run(bench)
    missing = np.isnan(run.readings)
    assert 10 < missing[:, 4].sum() < 90 and not missing[:, :3].any()
    assert not (run.raw["flags"] & (Flag.RETAKE | Flag.OVER_RANGE)).any()
    assert np.isfinite(run.total.readings).all() and misfit(run, bench) < 0.005
    assert "700 nm" in next(e for e in run.events if e["kind"] == "saturated-channels")["message"]
    assert len(Scan.resume_from(path, count=120).run(bench).readings) == 120
    assert "700 nm" in self_test(bench).table()


def test_the_range_holds_the_brightest_channel_and_not_the_sum(open_bench, plan):
    bench, peaks = open_bench(SHARP, CUBE), []
    bench.detector.set_range = peaks.append
    found = calibrate(bench, plan)
    assert peaks[-1] / found.all_on == pytest.approx(1.5 / 3, rel=0.1)


def test_a_run_beyond_the_limit_is_refused_before_the_light_is_on(open_bench, path):
    bench = open_bench("channels=8192")
    with pytest.raises(ValueError, match="at most 4 GiB"):
        Scan(ScanPlan(size=(16, 16), count=256, repeats=1000), path).run(bench)
    assert not path.exists() and bench.clock.now() == 0


def test_a_colour_object_is_grey_to_a_single_detector(open_bench, plan, path):
    run = Scan(plan, path).run(open_bench(scene=CUBE[:3]))
    assert run.readings.shape == (100,) and run.total is run
    assert run.truth == pytest.approx(np.tensordot([0.299, 0.587, 0.114], CUBE[:3], 1))


LAB = """
import builtins, numpy as np
class Dmd:
    settling_time = 0
    def show(self, pattern): builtins.shown = pattern
    def set_light(self, on): pass
class Diodes:
    calls = 0
    def read(self):
        self.calls += 1
        light = builtins.shown.mean()
        return np.inf if self.calls == 1 else light * np.array({gains})
"""


@pytest.mark.parametrize("gains", [1, [1, 2, 3]])
def test_a_plugin_is_read_only_under_a_pattern_and_shows_its_channels(path, monkeypatch, gains):
    def bench(gains):
        monkeypatch.setattr("builtins.shown", None, raising=False)
        lab = path.with_name(f"lab{np.size(gains)}.py")
        lab.write_text(LAB.format(gains=gains))
        drivers = {"projector": {"driver": f"{lab}:Dmd"}, "detector": {"driver": f"{lab}:Diodes"}}
        return Bench(BenchConfig(**drivers))

    with bench(gains) as lab:
        Scan(ScanPlan(size=(8, 8), count=20), path).run(lab)
    with bench([1, 2]) as lab, pytest.raises(ValueError, match="not this detector's"):
        Scan.resume_from(path, count=40).run(lab)
    with bench(gains) as lab:
        run = Scan.resume_from(path, count=40).run(lab)
    shown = np.asarray(run.patterns).mean(axis=(1, 2))
    assert run.readings == pytest.approx(np.multiply.outer(shown, gains))


def mended(run):
    return repaired(run, diagnose(run))


PLAN = ScanPlan(size=(16, 16), count=400)


@pytest.mark.parametrize("fault", ["lag=2,drift=0.2,room_drift=0.2", "soft_limit=1.5"])
def test_a_fault_of_the_bench_is_undone_in_every_channel(open_bench, path, fault):
    bench = open_bench(SHARP + "noise=0.001," + fault, CUBE)
    run = mended(Scan(PLAN, path).run(bench))
    assert misfit(run, bench) < 0.002
    assert run.channel(4).readings == pytest.approx(run.readings[:, 4], rel=1e-4, nan_ok=True)


def test_a_light_that_changes_its_colour_is_corrected(open_bench, path):
    bench = open_bench(SHARP + "noise=0.001", CUBE)
    run = Scan(PLAN, path).run(bench)
    raw, warmth = run.raw.copy(), 1 - np.exp(-2 * np.linspace(0, 1, len(run.raw)))
    raw["value"] += (raw["value"] - run.dark) * np.outer(warmth, [0.1, 0.05, 0.1, 0, -0.1])
    drifting = replace(run, raw=raw)
    assert np.std(drifting.readings / run.readings, axis=0).max() < 0.002
    assert np.std(drifting.channel(4).readings / run.readings[:, 4]) < 0.002


def test_a_channel_that_clips_without_saying_so_is_missing_there(open_bench, path):
    run = Scan(PLAN, path).run(open_bench(SHARP, CUBE))
    raw, limit = run.raw.copy(), np.quantile(run.readings[:, 4], 0.7)
    raw["value"][:, 4] = raw["value"][:, 4].clip(None, limit)
    clipped = replace(run, raw=raw)
    assert np.isnan(clipped.readings).sum(axis=0) == pytest.approx([0, 0, 0, 0, 120], rel=0.1)
    [finding] = [one for one in diagnose(clipped).findings if not one.corrected]
    assert finding.kind == "clipping" and "700 nm" in finding.evidence
    assert "clipping" in diagnose(clipped.total).kinds
    assert "clipping" not in diagnose(clipped.channel(0)).kinds


@pytest.mark.parametrize("clean", ["noise=0,drift=0", "coarse=0.01", "photons=300"])
def test_readings_that_merely_repeat_are_not_taken_for_clipped(open_bench, path, clean):
    run = Scan(PLAN, path).run(open_bench(SHARP + clean, CUBE))
    assert np.isfinite(run.exposures["value"]).all()


def test_a_flat_field_evens_every_channel(open_bench, path):
    uneven = SHARP + "uneven=0.6,noise=0.0003"
    flat_field = measure_flat_field(open_bench(uneven, None), PLAN)
    run = Scan(PLAN, path, flat_field=flat_field).run(open_bench(uneven, 0.2 + 0 * CUBE))
    cube = solve(run).values
    assert (cube.std(axis=(1, 2)) < 0.04 * cube.mean(axis=(1, 2))).all()
