"""The light goes off however the program ends. Its instruments here write to a file."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from ghostbench.drivers import bench as bench_module
from ghostbench.drivers.bench import Bench, BenchConfig, load_bench
from ghostbench.drivers.guard_process import darken
from ghostbench.drivers.locks import instrument_lock

INSTRUMENTS = """
import pathlib, time
FOLDER = pathlib.Path(__file__).parent

def note(text):
    with (FOLDER / "log.txt").open("a") as log:
        print(text, file=log)

class Lamp:
    def identity(self): return f"lamp in {FOLDER}"
    def show(self, pattern): pass
    def set_light(self, on): note(f"lamp {'on' if on else 'off'}")

class Blade:
    def identity(self): return f"blade in {FOLDER}"
    def set_open(self, is_open):
        while (FOLDER / "stuck").exists():
            (FOLDER / "waiting").touch()
            time.sleep(0.01)
        note(f"shutter {'open' if is_open else 'closed'}")
"""
BENCH = """
projector.driver = "lab.py:Lamp"
shutter.driver = "lab.py:Blade"
detector.driver = "simulated"
"""
PROGRAM = """
import sys, threading
from ghostbench.acquisition.station import Station
from ghostbench.drivers.bench import load_bench

def shine(bench):
    bench.set_light(True)
    print(flush=True)
    stop.wait()

stop = threading.Event()
with Station(load_bench("bench.toml")) as station:
    station.submit(shine, stop.set)
    exec(sys.stdin.readline())
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signal")


def wait_for(condition):
    while not condition():
        time.sleep(0.02)


class Lab:
    def __init__(self, folder):
        self.folder = folder
        (folder / "lab.py").write_text(INSTRUMENTS)
        (folder / "bench.toml").write_text(BENCH)
        self.program = subprocess.Popen(
            [sys.executable, "-c", PROGRAM],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            process_group=None if sys.platform == "win32" else 0,
        )
        assert self.program.stdout.readline()
        self.lit = len(self.log(0))
        assert self.log(self.lit - 2) == ["lamp on", "shutter open"]
        self.guards = [one for one in psutil.process_iter() if self._is_guard(one)]
        assert self.guards

    def _is_guard(self, process):
        with suppress(psutil.Error, OSError):
            return self.folder.samefile(process.cwd()) and "guard_process" in process.cmdline()[-1]

    def log(self, start=None):
        lines = (self.folder / "log.txt").read_text().splitlines()
        return lines[self.lit if start is None else start :]

    def kill(self):
        """The whole tree, as an editor's Stop button does."""
        program = psutil.Process(self.program.pid)
        for process in *program.children(recursive=True), program:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.program.wait()

    def guard_has_ended(self):
        def has_ended(guard):
            with suppress(psutil.NoSuchProcess):
                return guard.status() == psutil.STATUS_ZOMBIE
            return True

        return all(map(has_ended, self.guards))


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    with lab.program:
        yield lab
        for process in lab.program, *lab.guards:
            with suppress(psutil.NoSuchProcess):
                process.kill()


@pytest.mark.parametrize("end", ["kill", "crash", pytest.param("quit key", marks=posix_only)])
def test_the_guard_closes_the_shutter_and_then_darkens_the_projector(lab, end):
    if end == "kill":
        lab.kill()
    elif end == "crash":
        print("import faulthandler; faulthandler._sigsegv()", file=lab.program.stdin, flush=True)
    else:
        os.killpg(lab.program.pid, signal.SIGQUIT)
    wait_for(lab.guard_has_ended)
    assert lab.log() == ["shutter closed", "lamp off"]


def test_after_an_orderly_end_the_guard_does_nothing(lab):
    lab.program.communicate("\n")
    closed = lab.log()
    wait_for(lab.guard_has_ended)
    assert lab.log() == closed and {"shutter closed", "lamp off"} == set(closed)


def test_a_bench_that_a_new_copy_has_opened_is_left_alone(lab):
    for guard in lab.guards:
        guard.suspend()
    lab.kill()
    with Bench(load_bench(lab.folder / "bench.toml")) as bench:
        assert lab.log() == ["shutter closed", "lamp off"]
        bench.set_light(True)
        for guard in lab.guards:
            guard.resume()
        wait_for(lab.guard_has_ended)
        assert lab.log()[-2:] == ["lamp on", "shutter open"]


def test_a_stuck_shutter_holds_up_no_lamp_and_a_new_copy_waits_for_the_guard(lab):
    (lab.folder / "stuck").touch()
    lab.kill()
    wait_for(lambda: lab.log() == ["lamp off"] and (lab.folder / "waiting").exists())
    threading.Timer(0.2, (lab.folder / "stuck").unlink).start()
    with instrument_lock(f"blade in {lab.folder}"):
        assert lab.log() == ["lamp off", "shutter closed"]


@posix_only
def test_a_serial_shutter_is_closed_through_its_real_port(tmp_path):
    device, port = os.openpty()
    shutter = f'driver = "serial", port = "{os.ttyname(port)}", boot_time = 0, travel_time = 0'
    simulated = 'projector.driver = "simulated"\ndetector.driver = "simulated"\n'
    (tmp_path / "bench.toml").write_text(f"{simulated}shutter = {{{shutter}}}\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with os.fdopen(device, "rb") as commands, os.fdopen(port, "rb"):
        with subprocess.Popen([sys.executable, "-c", PROGRAM], cwd=tmp_path, **pipes) as program:
            assert b"OPEN\n" in commands
            program.kill()
        assert commands.readline() == b"CLOSE\n"


@posix_only
def test_ctrl_z_darkens_the_bench_before_it_suspends(lab):
    program = psutil.Process(lab.program.pid)
    os.killpg(program.pid, signal.SIGTSTP)
    wait_for(lambda: program.status() == psutil.STATUS_STOPPED)
    assert {"shutter closed", "lamp off"} == set(lab.log())
    program.resume()
    lab.program.communicate("\n")
    assert lab.program.returncode == 0


@pytest.mark.parametrize(
    "keys", [{}, {"emulated": True, "projector": {"driver": "alp"}, "shutter": {"driver": "nidaq"}}]
)
def test_a_bench_that_is_not_real_starts_no_guard(monkeypatch, keys):
    monkeypatch.setattr(bench_module, "guarding", lambda _: pytest.fail("A guard was started"))
    with Bench(BenchConfig(**keys)) as bench:
        assert bench.kind != "real"


@pytest.mark.parametrize(
    ("role", "choice"),
    [
        ("shutter", {"driver": "nidaq", "open_when_low": True}),
        ("shutter", {"driver": "serial", "reply": "OK"}),
        ("projector", {"driver": "lightcrafter4500"}),
        ("projector", {"driver": "dlpc900", "led": "green"}),
        ("projector", {"driver": "alp"}),
    ],
    ids=lambda value: value if isinstance(value, str) else value["driver"],
)
def test_each_driver_darkens_a_device_that_was_left_on_within_a_second(ideal, role, choice):
    bench = Bench(BenchConfig(emulated=True, simulation=ideal(), **{role: choice}))
    with bench:
        bench.set_light(True)
        bench.projector.show(np.ones((8, 8)))
        bench.clock.sleep(1)
        assert bench.optics.measure(0.01) > 0
        left_on, optics = bench.instruments[role], bench.optics
        # The system frees a dead program's handles, and the device carries on.
        device = left_on.emulator
        if hasattr(device, "close"):
            device.close()
        elif choice["driver"] == "alp":
            device.faults.handles = 0
        driver, settings = bench.config.driver(role)
        port = device.connect if choice["driver"] == "serial" else getattr(device, "load", device)
        levels, start, sleep = [], optics.clock.now(), optics.clock.sleep

        def watching(seconds):
            if optics.clock.now() + seconds > start + 1:
                levels.append(optics._response.target)
            sleep(seconds)

        optics.clock.sleep = watching
        darken(role, driver(settings, port, clock=optics.clock))
        assert not any([*levels, optics._response.target])
        if hasattr(device, "open_path"):
            device.open_path(b"if0")  # For the first driver, which did not really die, to close.
