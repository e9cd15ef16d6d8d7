import time
from contextlib import ExitStack

import numpy as np
import pytest

from ghostbench.acquisition import ScanPlan
from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.drivers.simulation import parse_simulation


@pytest.fixture
def scene():
    picture = np.zeros((16, 16))
    picture[2:13, 3:6] = picture[2:5, 3:12] = 1
    return picture


@pytest.fixture
def plan():
    return ScanPlan(size=(16, 16), count=100)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


@pytest.fixture
def open_bench(scene):
    """Instruments are given by a driver's name or by a `Choice`, and are emulated."""
    with ExitStack() as benches:

        def make(sim="", scene=scene, **options):
            for role in ("projector", "detector", "monitor", "shutter"):
                if isinstance(options.get(role), str):
                    options[role] = Choice(driver=options[role])
            config = BenchConfig(emulated=True, simulation=parse_simulation(sim), **options)
            return benches.enter_context(Bench(config, scene))

        yield make


@pytest.fixture
def at_reading():
    """Calls `action` once, as the detector is about to take a scan's reading number `done`."""

    def arrange(bench, scan, done, action):
        read = bench.detector.read

        def hooked():
            if scan.snapshot() and scan.progress.done >= done:
                bench.detector.read = read
                action()
            return bench.detector.read() if bench.detector.read is not hooked else read()

        bench.detector.read = hooked

    return arrange


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait


@pytest.fixture
def misfit():
    """How far a run's readings are from those of its true object, over their spread."""

    def measure(run):
        expected = run.patterns.forward(run.truth)
        return float(np.sqrt(1 - np.corrcoef(expected, run.readings)[0, 1] ** 2))

    return measure
