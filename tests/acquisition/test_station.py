import threading

import pytest

from ghostbench.acquisition import Scan, Station
from ghostbench.drivers.bench import BenchConfig, Choice
from ghostbench.drivers.errors import InstrumentError
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.storage import load_run


def optics_of(station):
    return station.submit(lambda bench: bench.optics).result()


def test_the_source_stays_warm_until_the_station_closes(plan, path):
    with Station() as station:
        optics = optics_of(station)
        station.submit(Scan(plan, path).run).result()
        assert (optics.source, station.busy, station.connected) == (1, False, True)
    assert (optics.source, station.connected) == (0, False)


def test_the_source_goes_off_when_idle(plan, path, wait_until):
    with Station(BenchConfig(idle_time=0.01)) as station:
        optics = optics_of(station)
        station.submit(Scan(plan, path).run).result()
        wait_until(lambda: optics.source == 0)
        assert station.submit(Scan(plan, path, force=True).run).result().status == "complete"


def test_a_shutter_closes_between_scans(plan, path):
    config = BenchConfig(emulated=True, external_source=True, shutter=Choice(driver="nidaq"))
    with Station(config) as station:
        assert station.submit(Scan(plan, path).run).result().status == "complete"
        assert not optics_of(station).shutter_open


def test_an_error_darkens_the_bench_and_the_next_job_reconnects(plan, path):
    def fail(bench):
        bench.set_light(True)
        raise InstrumentError("The cable is out.")

    with Station() as station:
        optics = optics_of(station)
        with pytest.raises(InstrumentError):
            station.submit(fail).result()
        assert (optics.source, station.connected) == (0, False)
        assert station.submit(Scan(plan, path).run).result().status == "complete"


def test_a_replaced_station_stops_its_scan_and_drops_waiting_jobs(plan, path, wait_until):
    old = Station(BenchConfig(simulation=parse_simulation("rate=500")))
    scan = Scan(plan.replace(repeats=1000), path)
    old.submit(scan.run, scan.stop)
    waiting = old.submit(print)
    wait_until(lambda: scan.progress.done > 3)
    with Station(replaces=old) as new:
        optics_of(new)
    assert waiting.cancelled()
    assert load_run(path).status == "stopped"
    with pytest.raises(InstrumentError, match="closed"):
        old.submit(print)


def test_no_waiting_job_starts_however_quickly_the_running_one_ends(wait_until):
    told_to_end = threading.Event()

    def interrupt():
        told_to_end.set()
        wait_until(waiting.done)

    with Station() as station:
        running = station.submit(lambda _: told_to_end.wait(), interrupt)
        waiting = station.submit(lambda bench: bench.set_light(True))
        wait_until(running.running)
    assert waiting.cancelled()


def test_a_shutter_that_no_longer_closes_is_reported(plan, path):
    def scan_then_unplug(bench):
        Scan(plan, path, force=True).run(bench)
        bench.shutter.emulator.faults.inject("unplug")
        return bench.shutter.emulator.faults

    config = BenchConfig(emulated=True, external_source=True, shutter=Choice(driver="serial"))
    with Station(config) as station:
        faults = station.submit(scan_then_unplug).result()
        assert "switch it off by hand" in station.light_warning
        faults.clear()
        assert not optics_of(station).shutter_open
    assert station.light_warning == ""
