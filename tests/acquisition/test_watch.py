from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

from ghostbench.acquisition import Scan, spoiled_patterns
from ghostbench.analysis import diagnose
from ghostbench.drivers.bench import Choice
from ghostbench.drivers.errors import InstrumentError
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Kind

POINT = np.pad([[1.0]], ((9, 6), (4, 11)))


@pytest.fixture
def plan(plan):
    return plan.replace(count=240)


def lost(scan, bench, words):
    with pytest.raises(InstrumentError, match=f"{words}.*can be resumed"):
        scan.run(bench)
    return load_run(scan.path)


@pytest.mark.parametrize("fault", ["frozen", "blocked"])
@pytest.mark.parametrize("onset", [26, 75, 100, 131, 236])
@pytest.mark.parametrize("references", [True, False])
def test_a_script_fails_within_50_patterns_and_resumes_whole(
    open_bench, plan, path, at_reading, misfit, fault, onset, references
):
    bench, scan = open_bench(), Scan(plan.replace(references=references), path)

    def break_bench():
        if fault == "frozen":
            bench.projector.show = lambda *_: None
        else:
            bench.optics.set_shutter(False)

    at_reading(bench, scan, onset, break_bench)
    run = lost(scan, bench, fault)
    assert len(run.readings) <= onset + 50
    assert np.isnan(run.readings[onset + 1 :]).all()
    assert np.isfinite(run.readings[: max(onset - 50, 0)]).all()

    resumed = Scan.resume_from(path).run(open_bench())
    assert resumed.raw[: len(run.raw)].tobytes() == run.raw.tobytes()
    assert set(load_run(path).counts) == {1}
    assert misfit(resumed) < 0.15


@pytest.mark.parametrize("sim", ["lag=3", "photons=10", "noise=0", "flicker=0.1", "memory=0.2"])
@pytest.mark.parametrize("fault", ["frozen", "blocked"])
def test_other_faults_do_not_hide_it(open_bench, plan, path, sim, fault):
    run = lost(Scan(plan, path), open_bench(f"{sim},{fault}=1,fault_at=0.3"), fault)
    assert len(run.readings) < 170
    assert np.isnan(run.readings[67:]).all()


def test_every_channel_loses_its_spoiled_readings(open_bench, plan, path):
    run = lost(Scan(plan, path), open_bench("channels=3,blocked=1"), "blocked")
    assert np.isnan(run.readings[-1]).all() and np.isnan(run.channel(0).readings[-1])
    run = Scan.resume_from(path).run(open_bench("channels=3"))
    light = run.readings / run.patterns.forward(run.truth).T
    assert light / light.mean() == pytest.approx(1, abs=0.1)


def test_a_triggered_scan_fails_after_its_batch(open_bench, plan, path):
    bench = open_bench("frozen=1,fault_at=0.1", detector=Choice(driver="simulated", trigger=True))
    run = lost(Scan(plan.replace(count=3000), path), bench, "frozen")
    assert len(run.readings) < 600


@pytest.mark.parametrize("changes", [{}, {"repeats": 2}])
def test_an_attended_scan_pauses_until_the_beam_is_clear(
    open_bench, plan, path, at_reading, wait_until, misfit, changes
):
    bench = open_bench(idle_time=0.01)
    scan = Scan(plan.replace(**changes), path, attended=True)
    at_reading(bench, scan, 100, lambda: bench.optics.set_shutter(False))
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, bench)
        for cleared in False, True:
            wait_until(lambda: scan.progress.question and not bench.optics.source)
            state, text = scan.progress.state, scan.progress.question.text
            bench.optics.set_shutter(cleared)
            scan.answer(True)
    run = future.result()
    assert (state, run.status, "beam is blocked" in text) == ("paused", "complete", True)
    assert set(run.counts) == {changes.get("repeats", 1)}
    assert scan.progress.done == scan.progress.total
    assert misfit(run) < 0.15


def test_stopping_at_that_pause_keeps_the_good_readings(open_bench, plan, path, wait_until):
    scan = Scan(plan, path, attended=True)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, open_bench("frozen=1"))
        wait_until(lambda: scan.progress.question)
        scan.stop()
    assert not isinstance(future.exception(), CancelledError)
    assert future.result().status == "stopped"
    assert 70 < load_run(path).counts.sum() < 122


@pytest.mark.parametrize("family", ["white", "zigzag", "raster", "fourier"])
@pytest.mark.parametrize(
    "sim", ["noise=0", "noise=0.3", "photons=1", "source_step=-0.6", "room_step=2", "lag=10"]
)
def test_a_working_bench_is_never_stopped(open_bench, plan, path, scene, family, sim):
    for references, shown in (True, POINT), (False, scene):
        scan = Scan(plan.replace(patterns=family, references=references), path, force=True)
        assert scan.run(open_bench(sim, shown)).status == "complete"


def test_groundless_doubts_cost_little(open_bench, plan, path):
    stripes = np.indices((32, 32))[0] % 4 == 0
    scan = Scan(plan.replace(patterns="raster", size=(32, 32), count=1024, references=False), path)
    assert len(scan.run(open_bench("", stripes.astype(float))).raw) < 1024 + 32 + 70


def test_a_video_outlasts_its_object_but_not_a_freeze(open_bench, plan, path, at_reading):
    video = plan.replace(count=60, frames=5)
    bench, scan = open_bench(), Scan(video, path)
    at_reading(bench, scan, 100, lambda: bench.set_scene(np.zeros((16, 16))))
    assert scan.run(bench).frame_count == 5
    assert lost(Scan(video, path, force=True), open_bench("frozen=1"), "frozen").frame_count < 5


@pytest.mark.parametrize("repeats", [1, 2])
def test_named_readings_are_replaced(open_bench, plan, path, misfit, repeats):
    bench = open_bench("dark_outliers=0.02,seed=1")
    run = Scan(plan.replace(repeats=repeats), path).run(bench)
    spoiled = spoiled_patterns(diagnose(run))
    assert misfit(run) > 0.4

    again = Scan.resume_from(path, retake=spoiled).run(open_bench())
    added = again.raw[len(run.raw) :]
    assert again.raw[: len(run.raw)].tobytes() == run.raw.tobytes()
    assert added["pattern"][added["kind"] == Kind.PATTERN].tolist() == spoiled.tolist() * repeats
    assert set(load_run(path).counts) == {repeats}
    assert misfit(load_run(path)) < 0.15
    assert not len(spoiled_patterns(diagnose(load_run(path))))


def test_the_right_readings_are_replaced_on_a_bench_that_lags(open_bench, plan, path, misfit):
    run = Scan(plan, path).run(open_bench("lag=2,blocked=0.02,fault_at=0.4"))
    spoiled = spoiled_patterns(diagnose(run))
    again = Scan.resume_from(path, retake=spoiled).run(open_bench("lag=2"))
    assert 3 < len(spoiled) < 7
    assert set(again.counts) == {1}
    assert misfit(again) < 0.15


def test_thousands_of_scattered_readings_can_be_replaced(open_bench, plan, path):
    bench = open_bench(detector=Choice(driver="simulated", trigger=True))
    Scan(plan.replace(count=12_000, size=(8, 8)), path).run(bench)
    Scan.resume_from(path, retake=range(0, 12_000, 2)).run(bench)
    assert set(load_run(path).counts) == {1}


@pytest.mark.parametrize(("frames", "retake"), [(1, [240]), (1, [-1]), (1, True), (2, [3])])
def test_what_cannot_be_retaken_is_refused(open_bench, plan, path, frames, retake):
    Scan(plan.replace(frames=frames), path).run(open_bench())
    with pytest.raises(ValueError, match=r"0 to 239|video"):
        Scan.resume_from(path, retake=retake)
