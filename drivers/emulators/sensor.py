"""What an emulated camera sees: a patch of diffuse light, with a little noise."""

import numpy as np

from ..simulation import LightPort
from .light import measure

SHAPE = 24, 32


class Sensor:
    def __init__(self, port: LightPort, colours: int, noise: float) -> None:
        self._port, self._colours = port, colours
        rows, columns = np.meshgrid(*(np.linspace(-1, 1, size) for size in SHAPE), indexing="ij")
        patch = np.exp(-(rows**2 + columns**2))
        self._patch = (patch / patch.mean())[..., None]
        self._noise = np.random.default_rng(0).normal(0, noise, (*SHAPE, colours))

    def expose(self, seconds: float, units_per_watt: float) -> np.ndarray:
        """Counts, as (rows, columns, colours). `units_per_watt` is a mean pixel's, a second."""
        self._noise = np.roll(self._noise, 101)
        watts = measure(self._port, seconds, self._colours)
        return self._patch * (units_per_watt * seconds * watts) + self._noise
