from importlib.resources import files

import numpy as np
import pytest
from PIL import Image

from ghostbench.drivers.simulation import Optics, SimulationSettings

IDEAL = {"noise": 0, "background": 0, "uneven": 0, "defocus": 0, "leakage": 0, "drift": 0}


@pytest.fixture(scope="session")
def load_target():
    def load(name):
        with Image.open(str(files("ghostbench.resources") / "targets" / f"{name}.png")) as image:
            return np.asarray(image.convert("L")) / 255

    return load


@pytest.fixture(scope="session")
def ideal():
    """Simulation settings with no effect but those that are named."""
    return lambda **keys: SimulationSettings(**IDEAL | keys)


@pytest.fixture
def lamp(ideal):
    """Ideal optics with 100 µW on the detector; `set_source` scales that."""
    optics = Optics(ideal(power=1e-4))
    optics.illuminate(np.ones((1, 1)))
    return optics
