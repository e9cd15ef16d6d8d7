"""An ideal projector and an ideal power meter, attached straight to the optics."""

from typing import Any

import numpy as np

from ...common.progress import Progress
from ..errors import ReadingFailed
from ..protocols import Region
from ..settings import Settings, setting
from .optics import LightPort, Optics

_BATCH_PIXELS = 2**22


class SimulatedProjectorSettings(Settings):
    pass


class SimulatedDetectorSettings(Settings):
    trigger: bool = setting(False, "Triggered", "Take batches, as a DAQ with a trigger wire does")


class SimulatedProjector:
    Settings = SimulatedProjectorSettings
    has_light = True
    frame_period = 0.0
    settling_time = 0.01

    def __init__(self, optics: Optics) -> None:
        self._optics = optics
        self._batch = np.empty((0, 1, 1)), Region(), 0.0

    @classmethod
    def emulated(cls, settings: SimulatedProjectorSettings, optics: Optics) -> SimulatedProjector:
        return cls(optics)

    def open(self) -> None:
        self.set_light(False)

    def close(self) -> None:
        self.set_light(False)

    def describe(self) -> dict[str, Any]:
        return {"model": "Simulated projector"}

    def field(self, shape: tuple[int, int], region: Region | None = None) -> Region:
        return Region(*region or ())

    def show(self, pattern: np.ndarray, region: Region | None = None) -> None:
        self._optics.illuminate(pattern, Region(*region or ()))

    def check_shown(self) -> None:
        pass

    def set_light(self, on: bool) -> None:
        self._optics.set_source(float(on))

    def batch_size(self, shape: tuple[int, int]) -> int:
        return min(max(_BATCH_PIXELS // (shape[0] * shape[1]), 1), 1024)

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Progress | None = None,
    ) -> tuple[int, float]:
        period = max(period, 50e-6)
        self._batch = patterns, Region(*region or ()), period
        return len(patterns), period

    def play(self) -> None:
        patterns, region, period = self._batch
        self._optics.play(patterns, region, period, 0.8 * period)
        self.show(np.zeros((1, 1)))


class SimulatedDetector:
    Settings = SimulatedDetectorSettings
    unit = "W"

    def __init__(self, settings: SimulatedDetectorSettings, port: LightPort) -> None:
        self.has_trigger = settings.trigger
        self.channels = port.channels
        self._port = port
        self._integration = 0.01
        self._pulses = 0

    @classmethod
    def emulated(cls, settings: SimulatedDetectorSettings, port: LightPort) -> SimulatedDetector:
        return cls(settings, port)

    def open(self) -> None:
        pass

    def close(self) -> None:
        pass

    def describe(self) -> dict[str, Any]:
        return {"model": "Simulated power meter", "trigger": self.has_trigger}

    def set_integration(self, seconds: float) -> float:
        self._integration = seconds
        return seconds

    def set_range(self, peak: float | None) -> float | None:
        return None

    def read(self) -> float | np.ndarray:
        if len(self.channels) > 1:
            return self._port.measure_channels(self._integration)
        return self._port.measure(self._integration)

    def arm(self, pulses: int, period: float) -> None:
        self._pulses = pulses
        self._port.listen()

    def collect(self, exact: bool = True) -> np.ndarray:
        trains = self._port.take_pulses()
        parts = [train.values if train.channels is None else train.channels for train in trains]
        values = np.concatenate(parts) if parts else np.empty(0)
        if exact and len(values) != self._pulses:
            raise ReadingFailed(f"{len(values)} trigger pulses came in place of {self._pulses}.")
        return values
