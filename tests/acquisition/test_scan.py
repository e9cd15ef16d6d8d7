from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

from ghostbench.acquisition import Scan
from ghostbench.acquisition.convergence import Convergence
from ghostbench.acquisition.regions import region_of
from ghostbench.analysis import Solver
from ghostbench.storage import Run, load_run
from ghostbench.storage.exposures import Kind


def test_a_scan_has_dark_and_all_on_at_both_ends_and_references_between(
    open_bench, plan, path, misfit
):
    scan = Scan(plan, path, label="corner", notes="µ")
    scan.run(open_bench())
    run = load_run(path)
    kinds = run.raw["kind"].tolist()
    assert kinds[:16] == kinds[:-17:-1] == [Kind.DARK] * 8 + [Kind.ALL_ON] * 8
    assert kinds.count(Kind.REFERENCE) == kinds.count(Kind.DARK_REFERENCE) == 2
    assert (np.diff(run.raw["time"]) > 0).all()
    assert (run.status, run.source, run.label, run.notes) == (
        "complete",
        "simulated",
        "corner",
        "µ",
    )
    assert misfit(run) < 0.15
    assert (scan.progress.state, scan.progress.done, scan.progress.total) == ("complete", 100, 100)


def test_references_take_out_drift(open_bench, plan, path, misfit):
    plan = plan.replace(count=200)
    assert misfit(Scan(plan, path).run(open_bench("drift=0.3"))) < 0.15
    bare = Scan(plan.replace(references=False), path, force=True).run(open_bench("drift=0.3"))
    assert misfit(bare) > 0.4


def test_a_monitor_takes_out_source_jitter(open_bench, plan, path, misfit):
    assert misfit(Scan(plan, path).run(open_bench("jitter=0.05", monitor="simulated"))) < 0.15


def test_repeats_are_averaged(open_bench, plan, path, misfit):
    once = Scan(plan, path).run(open_bench("noise=0.05"))
    often = Scan(plan.replace(repeats=9), path, force=True).run(open_bench("noise=0.05"))
    assert set(often.counts) == {9}
    assert misfit(often) < 0.55 * misfit(once)


def test_video_frames_follow_a_moving_object(open_bench, plan, path, scene, at_reading):
    bench, scan = open_bench(), Scan(plan.replace(frames=3), path)
    at_reading(bench, scan, 200, lambda: bench.set_scene(scene[::-1]))
    run = scan.run(bench)
    assert run.frame_count == 3
    for frame, truth in enumerate([scene, scene, scene[::-1]]):
        assert np.corrcoef(run.frame(frame).readings, run.patterns.forward(truth))[0, 1] > 0.98


def test_a_mask_is_a_virtual_object(open_bench, plan, path, scene, misfit):
    run = Scan(plan, path, mask=scene).run(open_bench(scene=None))
    assert run.virtual
    assert misfit(run) < 0.15


def test_a_dragged_region_is_rescanned_finer(open_bench, plan, path, scene, misfit):
    bench = open_bench()
    region = region_of(Scan(plan, path).run(bench), top=0, left=0, height=8, width=8)
    closer = Scan(plan.replace(region=region), path, force=True).run(bench)
    np.testing.assert_allclose(closer.truth, np.kron(scene[:8, :8], np.ones((2, 2))), atol=1e-6)
    assert misfit(closer) < 0.3


def test_a_scan_stopped_inside_a_pair_is_a_shorter_run(open_bench, plan, path, at_reading):
    bench, scan = open_bench(), Scan(plan.replace(pairs=True), path)
    at_reading(bench, scan, 30, scan.stop)
    scan.run(bench)
    run = load_run(path)
    assert (run.status, len(run.patterns), len(run.readings)) == ("stopped", 31, 31)
    assert run.dark is not None


def test_stopping_before_any_reading_keeps_the_old_file(open_bench, plan, path):
    path.write_text("precious")
    scan = Scan(plan, path, force=True)
    scan.stop()
    with pytest.raises(CancelledError):
        scan.run(open_bench())
    assert path.read_text() == "precious"


def test_a_long_pause_darkens_the_bench_and_loses_nothing(
    open_bench, plan, path, at_reading, wait_until, misfit
):
    bench, scan = open_bench(idle_time=0), Scan(plan, path)
    at_reading(bench, scan, 40, scan.pause)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, bench)
        wait_until(lambda: scan.progress.message == "The light is off.")
        paused = scan.progress.state, len(scan.snapshot().readings), bench.optics.beam
        scan.resume()
    assert paused == ("paused", 41, 0)
    assert set(future.result().counts) == {1}
    assert misfit(future.result()) < 0.15


def test_readings_begin_only_once_the_source_is_steady(open_bench, plan, path):
    bench = open_bench("noise=0.0005")
    read = bench.detector.read
    bench.detector.read = lambda: read() * (1 + 0.5 * np.exp(-bench.clock.now() / 3))
    raw = Scan(plan, path).run(bench).raw
    all_on = raw["value"][raw["kind"] == Kind.ALL_ON]
    assert all_on[:8].mean() == pytest.approx(all_on[8:].mean(), rel=0.01)


def test_the_image_counts_as_done_only_once_it_is(open_bench, plan, path):
    run = Scan(plan.replace(count=600), path).run(open_bench())
    convergence = Convergence(Solver())
    done_at = next(
        count
        for count in range(1, 600)
        if convergence.is_reached(Run.from_readings(run.patterns, run.readings[:count], run.dark))
    )
    assert 64 < done_at < 300


def test_a_scan_stops_by_itself_when_asked_to(open_bench, plan, path):
    plan = plan.replace(count=3000, auto_stop=True)
    run = Scan(plan, path).run(open_bench("rate=200"))
    assert (run.status, run.events[-1]["kind"]) == ("complete", "converged")
    assert len(run.readings) < 3000
    assert run.raw["kind"][-1] == Kind.DARK
