import json

import numpy as np
import pytest

from ghostbench.drivers.registry import driver_class
from ghostbench.drivers.simulation import Optics, SimulationSettings

SHAPE = 8, 12
IDEAL = SimulationSettings(noise=0, background=0, leakage=0, drift=0, uneven=0, defocus=0)


class Rig:
    """An emulated projector that lights a known object through ideal optics."""

    def __init__(self, name, simulation, settings):
        self.scene = np.random.default_rng(7).random(SHAPE)
        self.optics = Optics(IDEAL.replace(**simulation), self.scene)
        driver = driver_class("projector", name)
        self.projector = driver.emulated(driver.Settings(**settings), self.optics)
        self.emulator = self.projector.emulator

    def start(self):
        self.projector.open()
        self.optics.place(SHAPE, self.projector.field(SHAPE))
        self.projector.set_light(True)
        return self

    def patterns(self, count):
        return np.random.default_rng(count).integers(0, 2, (count, *SHAPE)).astype(np.float32)

    def expected(self, patterns):
        watts = self.optics.settings.power * np.mean(patterns * self.scene, axis=(-2, -1))
        return pytest.approx(watts, rel=5e-3)

    def read(self, pattern=None):
        if pattern is not None:
            self.projector.show(pattern)
        self.optics.clock.sleep(self.projector.settling_time)
        return self.optics.measure(0.001)

    def play(self):
        self.optics.listen()
        self.projector.play()
        self.trains = self.optics.take_pulses()
        return np.concatenate([train.values for train in self.trains])


@pytest.fixture
def rig():
    rigs = []

    def make(name, simulation=None, **settings):
        rigs.append(Rig(name, simulation or {}, settings))
        return rigs[-1]

    yield make
    for one in rigs:
        one.projector.close()


@pytest.fixture(scope="session")
def wire_vectors(shared_data):
    return json.loads((shared_data.parent / "wire_vectors.json").read_text(encoding="utf-8"))


@pytest.fixture
def sent():
    """The messages that an emulator got, in hex, with their sequence bytes set to 0."""
    return lambda emulator: [(one[:1] + b"\0" + one[2:]).hex() for one in emulator.log]
