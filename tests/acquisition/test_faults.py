import errno
import os
import shutil
import tempfile
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest

from ghostbench.acquisition import Scan
from ghostbench.drivers.bench import Choice
from ghostbench.drivers.errors import InstrumentError, ReadingFailed
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Flag, Kind


def flagged(run, flag):
    return run.raw[run.raw["flags"] & flag != 0]


@pytest.mark.parametrize("fault", ["timeout", "garble"])
def test_a_failed_reading_is_taken_again(open_bench, plan, path, at_reading, misfit, fault):
    bench, scan = open_bench(detector="thorlabs-pm"), Scan(plan, path)
    at_reading(bench, scan, 10, lambda: bench.detector.emulator.faults.inject(fault))
    run = scan.run(bench)
    assert flagged(run, Flag.FAILED)["pattern"].tolist() == [10]
    assert flagged(run, Flag.RETAKE)["pattern"].tolist() == [10]
    assert set(run.counts) == {1}
    assert misfit(run) < 0.15


def test_readings_that_keep_failing_end_the_scan(open_bench, plan, path, at_reading):
    bench, scan = open_bench(detector="thorlabs-pm"), Scan(plan, path)
    at_reading(bench, scan, 10, lambda: bench.detector.emulator.faults.inject("garble", times=999))
    with pytest.raises(InstrumentError, match="The light is off"):
        scan.run(bench)
    assert load_run(path).counts.sum() == 10


@pytest.mark.parametrize("role", ["detector", "projector"])
def test_a_pulled_cable_keeps_every_reading(open_bench, plan, path, at_reading, misfit, role):
    bench = open_bench(projector="lightcrafter4500", detector="thorlabs-pm")
    scan, faults = Scan(plan.replace(count=60), path), getattr(bench, role).emulator.faults
    at_reading(bench, scan, 10, lambda: faults.inject("unplug"))
    with pytest.raises(InstrumentError, match="can be resumed") as raised:
        scan.run(bench)
    assert ("The light is off" in str(raised.value)) == (role == "detector")
    assert role == "projector" or bench.optics.beam == 0
    run = load_run(path)
    assert run.status == "failed"
    assert run.counts.sum() == scan.progress.done >= 10

    bench.close()
    faults.clear()
    bench.open()
    run = Scan.resume_from(path).run(bench)
    assert set(run.counts) == {1}
    assert misfit(run) < 0.2


def test_a_full_disk_ends_the_scan_in_the_dark(
    open_bench, plan, path, at_reading, wait_until, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill_disk():
        wait_until(lambda: load_run(path).counts.sum() == 30)
        patch.setattr("ghostbench.storage.live_file.write_at", full)

    bench, scan = open_bench(), Scan(plan, path)
    with monkeypatch.context() as patch:
        at_reading(bench, scan, 30, fill_disk)
        with pytest.raises(OSError, match=r"disk is full.*The light is off.* Only 30 of the \d+ "):
            scan.run(bench)
    assert (scan.snapshot().status, scan.snapshot().path) == ("failed", None)
    assert load_run(path).counts.sum() == 30
    assert set(Scan.resume_from(path).run(bench).counts) == {1}


@pytest.mark.skipif(os.name != "posix", reason="Windows locks open files in place")
def test_readings_that_are_nowhere_are_not_called_saved(
    open_bench, plan, tmp_path, at_reading, monkeypatch
):
    def unplug():
        shutil.rmtree(stick)
        stick.touch()

    stick = tmp_path / "stick"
    monkeypatch.setenv("GHOSTBENCH_HOME", str(stick / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(stick / "temporary"))
    bench, scan = open_bench(), Scan(plan, stick / "run.h5")
    at_reading(bench, scan, 30, unplug)
    with pytest.raises(OSError, match=r"the readings were not saved\.$"):
        scan.run(bench)
    assert scan.progress.state == "failed"


def test_the_range_is_locked_with_headroom(open_bench, plan, path):
    # All-on lies just under one of the meter's ranges.
    run = Scan(plan, path).run(open_bench("power=5.3e-4", scene=None, detector="thorlabs-pm"))
    all_on = run.raw["value"][run.raw["kind"] == Kind.ALL_ON].max()
    assert all_on < 5.5e-4 < 1.4 * all_on < run.instruments["timing"]["range"]


@pytest.mark.parametrize("higher", [True, False])
def test_repeated_over_range_pauses_and_offers_a_higher_range(
    open_bench, plan, path, at_reading, wait_until, misfit, higher
):
    bench, scan = open_bench(detector="thorlabs-pm"), Scan(plan, path, attended=True)

    def brighten():
        bench.projector.set_light = lambda on: bench.optics.set_source(12.0 * on)
        bench.optics.set_source(12.0)

    at_reading(bench, scan, 80, brighten)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(scan.run, bench)
        wait_until(lambda: scan.progress.question)
        state = scan.progress.state
        scan.answer(higher)
    run = future.result()
    assert state == "paused"
    assert np.isnan(flagged(run, Flag.OVER_RANGE)["value"]).all()
    assert np.isnan(run.readings).sum() == (0 if higher else 20)
    if higher:
        assert run.events[-1]["kind"] == "range"
        assert misfit(run) < 0.2


def test_a_blocked_beam_is_named_before_any_file_is_made(open_bench, plan, path):
    bench = open_bench()
    bench.optics.set_shutter(False)
    with pytest.raises(InstrumentError, match="beam is blocked"):
        Scan(plan, path).run(bench)
    assert not path.exists()


def test_inverted_polarity_is_named(open_bench, plan, path):
    bench = open_bench()
    show = bench.projector.show
    bench.projector.show = lambda pattern, region: show(1 - pattern, region)
    with pytest.raises(InstrumentError, match="polarity is inverted"):
        Scan(plan, path).run(bench)


def test_a_saturated_detector_is_named(open_bench, plan, path):
    with pytest.raises(InstrumentError, match="saturated"):
        Scan(plan, path).run(open_bench("power=100", detector="thorlabs-pm"))


@pytest.mark.parametrize("sim", ["noise=1", "noise=0", "lag=3", "lag=10", "snr_db=-5"])
def test_poor_light_is_still_scanned(open_bench, plan, path, sim):
    assert Scan(plan, path).run(open_bench(sim)).status == "complete"


def test_a_laser_without_a_shutter_is_asked_about_once(open_bench, plan, path, wait_until):
    bench, shown = open_bench(external_source=True), []
    show = bench.projector.show
    bench.projector.show = lambda *picture: (shown.append(picture), show(*picture))
    with pytest.raises(ValueError, match="not under this program's control") as raised:
        Scan(plan, path).run(bench)
    assert "light is off" not in str(raised.value)

    def scan_answering(yes):
        scan = Scan(plan, path, attended=True)
        with ThreadPoolExecutor() as pool:
            future = pool.submit(scan.run, bench)
            wait_until(lambda: scan.progress.question)
            shown_before = len(shown)
            scan.answer(yes)
        assert shown_before == 0
        return future.result()

    with pytest.raises(CancelledError):
        scan_answering(False)
    assert scan_answering(True).status == "complete"
    assert Scan(plan, path, force=True).run(bench).status == "complete"


@pytest.mark.parametrize(("stepped", "mode"), [(False, "triggered"), (True, "stepped")])
def test_the_loop_triggers_where_both_ends_can(open_bench, plan, path, misfit, stepped, mode):
    wired = Choice(driver="simulated", trigger=True)
    bench = open_bench("jitter=0.05", detector=wired, monitor=wired)
    run = Scan(plan.replace(stepped=stepped), path).run(bench)
    assert run.instruments["timing"]["mode"] == mode
    assert misfit(run) < 0.15


def test_a_batch_with_a_wrong_pulse_count_is_taken_again(open_bench, plan, path, misfit):
    bench, scan = open_bench(detector=Choice(driver="simulated", trigger=True)), Scan(plan, path)
    collect, failures = bench.detector.collect, [ReadingFailed("A pulse is missing.")]

    def lose_a_pulse():
        values = collect()
        if len(values) > 100 and failures:
            raise failures.pop()
        return values

    bench.detector.collect = lose_a_pulse
    run = scan.run(bench)
    assert np.isnan(flagged(run, Flag.FAILED)["value"]).sum() == 104
    assert set(run.counts) == {1}
    assert misfit(run) < 0.15


@pytest.mark.parametrize("projector", ["lightcrafter4500", "screen", "dlpc900", "alp"])
def test_a_reading_taken_as_the_projector_died_does_not_count(
    open_bench, plan, path, at_reading, projector
):
    bench, scan = open_bench(projector=projector), Scan(plan, path)

    def cut_power():
        bench.projector.emulator.faults.inject("unplug")
        bench.optics.set_source(0)

    at_reading(bench, scan, 3, cut_power)
    with pytest.raises(InstrumentError, match="can be resumed"):
        scan.run(bench)
    run = load_run(path)
    assert len(run.readings) == 3
    assert run.readings.min() > 10 * run.dark


def test_a_reading_taken_as_the_pattern_window_crashed_is_taken_again(
    open_bench, plan, path, at_reading
):
    bench, scan = open_bench(projector="screen"), Scan(plan.replace(count=6), path)
    at_reading(bench, scan, 3, lambda: bench.projector.emulator.faults.inject("garble"))
    run = scan.run(bench)
    assert flagged(run, Flag.FAILED)["pattern"].tolist() == [3]
    assert set(run.counts) == {1}


@pytest.mark.parametrize(
    ("sim", "arrives"),
    [
        ("delay=0.02", "50%"),
        ("settling=0.02", "62%"),
        ("lag=2", "0%"),
        ("lag=3", "0%"),
        ("settling=0.005", "97%"),
        ("settling=0.1", "20%"),
        ("settling=0.4", "15%"),
        ("memory=0.05", "95%"),
        ("photons=3", None),
        ("flicker=0.05,flicker_period=40", None),
        ("", None),
        ("noise=0.5", None),
        ("flicker=0.05,drift=0.3", None),
    ],
)
def test_a_wait_that_is_too_short_is_called_out_at_the_start(open_bench, plan, path, sim, arrives):
    run = Scan(plan, path).run(open_bench(f"noise=0,{sim}" if arrives else sim))
    said = [event["message"].split()[1] for event in run.events if event["kind"] == "unsettled"]
    assert said == ([arrives] if arrives else [])
