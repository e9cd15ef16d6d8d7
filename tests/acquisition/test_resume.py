from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from ghostbench.acquisition import Scan
from ghostbench.analysis.diagnosis import diagnose, repair_run
from ghostbench.reconstruction.bench_model.repairs import Repair
from ghostbench.storage import Run, load_run, save_run, update_run


@pytest.fixture
def stop_halfway(open_bench, plan, path, at_reading):
    def scan_half(sim="", after=60, **changes):
        bench, scan = open_bench(sim), Scan(plan.replace(**changes), path)
        at_reading(bench, scan, after, scan.stop)
        return scan.run(bench)

    return scan_half


@pytest.mark.parametrize("family", ["multiscale", "white", "zigzag", "raster", "fourier"])
@pytest.mark.parametrize("sim", ["", "noise=0", "noise=0.05", "drift=0.3,lag=2", "flicker=0.05"])
def test_an_unchanged_bench_resumes(stop_halfway, open_bench, path, sim, family):
    first = stop_halfway(sim, patterns=family)
    run = Scan.resume_from(path).run(open_bench(sim))
    assert (run.status, set(run.counts)) == ("complete", {1})
    assert run.raw[: len(first.raw)].tobytes() == first.raw.tobytes()
    assert (np.diff(run.raw["time"]) > 0).all()


@pytest.mark.parametrize("family", ["white", "zigzag"])
@pytest.mark.parametrize(
    ("sim", "shift", "evidence"),
    [("power=7e-4", 0, "-30 %"), ("background=1", 0, "dark level"), ("", 1, "have moved")],
)
def test_a_change_is_refused_and_the_run_untouched(
    stop_halfway, open_bench, path, scene, family, sim, shift, evidence
):
    stop_halfway(patterns=family)
    before, bench = path.read_bytes(), open_bench(sim, np.roll(scene, shift, axis=1))
    with pytest.raises(ValueError, match=evidence):
        Scan.resume_from(path).run(bench)
    assert path.read_bytes() == before
    run = Scan.resume_from(path, agreed=["changed"]).run(bench)
    assert evidence in run.events[-1]["message"]


def test_an_extended_scan_is_the_longer_scan(open_bench, plan, path, misfit):
    Scan(plan, path).run(open_bench("drift=0.2"))
    run = Scan.resume_from(path, count=250, repeats=2).run(open_bench("drift=0.2"))
    assert run.patterns.checksum == plan.replace(count=250).make_patterns().checksum
    assert set(load_run(path).counts) == {2}
    assert misfit(run) < 0.15


def test_a_video_resumes_and_gains_frames(stop_halfway, open_bench, path):
    stop_halfway(count=25, frames=3)
    run = Scan.resume_from(path, frames=5).run(open_bench())
    # The object may have moved since the third frame was cut off.
    assert [run.frame(k).counts.sum() for k in range(run.frame_count)] == [25, 25, 11, 25, 25]


def test_a_paused_video_goes_on_with_the_next_frame(open_bench, plan, path, at_reading, wait_until):
    bench, scan = open_bench(), Scan(plan.replace(count=25, frames=3), path)
    at_reading(bench, scan, 30, scan.pause)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, bench)
        wait_until(lambda: scan.progress.state == "paused")
        scan.resume()
    run = future.result()
    assert [run.frame(k).counts.sum() for k in range(3)] == [25, 6, 25]
    assert (run.status, [event["kind"] for event in run.events]) == ("complete", ["pause"])


@pytest.mark.parametrize("lag", [0, 1])
@pytest.mark.parametrize("stored", [False, True])
def test_a_lag_is_undone_only_while_the_bench_lags(open_bench, plan, path, misfit, lag, stored):
    Scan(plan.replace(count=300), path).run(open_bench("lag=1"))
    update_run(path, repairs=[Repair("lag", shift=1)] * stored)
    Scan.resume_from(path, count=500).run(open_bench(f"lag={lag}"))
    assert misfit(load_run(path)) < 0.15


@pytest.mark.parametrize("lag", [0, 1])
def test_so_does_that_of_a_noisy_video(open_bench, plan, path, misfit, lag):
    Scan(plan.replace(count=100, frames=2), path).run(open_bench("lag=1,noise=0.01"))
    update_run(path, repairs=[Repair("lag", shift=1)])
    Scan.resume_from(path, frames=3).run(open_bench(f"lag={lag},noise=0.01"))
    assert max(misfit(load_run(path).frame(k)) for k in range(3)) < 0.4


@pytest.mark.parametrize("repaired", ["before", "after", "by version 0.3"])
def test_the_repair_of_a_slip_leaves_resumed_readings_alone(
    open_bench, plan, path, misfit, repaired
):
    run = Scan(plan.replace(count=400), path).run(open_bench())
    raw = run.raw.copy()
    raw["value"][201:] = raw["value"][200:-1]
    repairs = [Repair("lag", shift=1, start=200)] * (repaired == "by version 0.3")
    run = save_run(replace(run, raw=raw, repairs=repairs), path, force=True)
    if repaired == "before":
        repair_run(run, diagnose(run))
    run = Scan.resume_from(path, count=600).run(open_bench())
    if repaired == "after":
        repair_run(run, diagnose(run))
    run = load_run(path)
    error = np.abs(run.readings / run.patterns.forward(run.truth))
    assert np.mean(np.abs(error / np.nanmedian(error) - 1) > 0.03) < 0.02


@pytest.mark.parametrize(("fault", "counts"), [("dropout", {1}), ("clipping", {0, 1})])
def test_readings_left_out_are_taken_again_unless_they_would_clip_again(
    open_bench, plan, path, fault, counts
):
    run = Scan(plan, path).run(open_bench())
    update_run(path, repairs=[Repair(fault, missing=run.pattern_rows[50:55])])
    assert set(Scan.resume_from(path, count=250).run(open_bench()).counts) == counts


@pytest.mark.parametrize("changes", [{"references": False}, {"count": 70}, {"count": 400}])
def test_a_small_step_in_the_light_is_taken_out_and_is_no_fault(
    stop_halfway, open_bench, path, misfit, changes
):
    stop_halfway(patterns="white", **changes)
    run = Scan.resume_from(path).run(open_bench("power=9.3e-4"))
    assert misfit(run) < 0.1
    assert all(finding.corrected for finding in diagnose(run).findings)


def test_a_warm_up_is_not_taken_for_a_step_at_the_resume(stop_halfway, open_bench, path):
    stop_halfway(after=200, count=400, references=False)
    run = Scan.resume_from(path).run(open_bench())
    raw = run.raw.copy()
    raw["value"] *= 1 - 0.05 * np.exp(-np.arange(len(raw)) / 25)
    rows = run.pattern_rows
    np.testing.assert_allclose(replace(run, raw=raw).readings, raw["value"][rows], rtol=2e-3)


def test_a_late_step_is_taken_out_where_the_readings_show_it(
    stop_halfway, open_bench, path, misfit
):
    stop_halfway(after=200, count=400, size=(32, 32), references=False)
    assert misfit(Scan.resume_from(path).run(open_bench("power=9.3e-4"))) < 0.1


def test_a_drift_is_repaired_across_a_step_in_the_light(open_bench, plan, path, misfit):
    Scan(plan.replace(count=300, references=False), path).run(open_bench())
    run = Scan.resume_from(path, count=600).run(open_bench("power=9.3e-4"))
    raw = run.raw.copy()
    raw["value"] = (raw["value"] - run.dark) * np.linspace(1, 0.8, len(raw)) + run.dark
    run = save_run(replace(run, raw=raw), path, force=True)
    assert misfit(run) > 0.15
    assert misfit(repair_run(run, diagnose(run))) < 0.12


@pytest.mark.parametrize("change", [{"count": 99}, {"seed": 1}, {"frames": 2}])
def test_a_resumed_scan_can_only_grow(stop_halfway, path, change):
    stop_halfway()
    with pytest.raises(ValueError, match=r"grow|start a new scan"):
        Scan.resume_from(path, **change)


def test_a_run_stays_on_its_kind_of_bench(stop_halfway, open_bench, path):
    stop_halfway()
    with pytest.raises(ValueError, match="the bench that began it"):
        Scan.resume_from(path).run(open_bench(detector="thorlabs-pm"))


def test_an_imported_run_cannot_be_resumed(plan, path):
    save_run(Run.from_readings(plan.make_patterns(), np.ones(5)), path)
    with pytest.raises(ValueError, match="imported or averaged"):
        Scan.resume_from(path)


def test_the_shutter_is_closed_while_a_change_is_asked_about(
    open_bench, plan, path, wait_until, misfit
):
    Scan(plan, path).run(open_bench(shutter="serial"))
    bench = open_bench("power=7e-4", shutter="serial")
    scan = Scan.resume_from(path, attended=True, count=150)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, bench)
        wait_until(lambda: scan.progress.question)
        was_open = bench.optics.shutter_open
        scan.answer(True)
    assert not was_open
    assert misfit(future.result()) < 0.2
