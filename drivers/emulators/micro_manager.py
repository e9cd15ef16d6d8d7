"""A 12-bit camera behind the calls of pymmcore-plus' core. It has one hot pixel."""

from typing import Self

import numpy as np

from ..simulation import LightPort
from .faults import Faults
from .sensor import Sensor

_BITS = 12
_EXPOSURES_MS = 0.05, 10_000.0
_READOUT_TIME = 0.005


class CoreEmulator:
    units_per_watt = 5e8

    def __init__(self, port: LightPort, is_colour: bool = False, offset: float = 0.0) -> None:
        self.faults = Faults()
        self._sensor = Sensor(port, 3 if is_colour else 1, noise=1.0)
        self._clock, self._is_colour, self._offset = port.clock, is_colour, offset
        self._exposure_ms = 10.0
        self._picture: np.ndarray | None = None

    def load(self) -> Self:
        """The core as loading a configuration leaves it."""
        if self.faults.unplugged:
            raise RuntimeError("Error in device Camera: no camera found")
        self.faults.handles += 1
        return self

    def unloadAllDevices(self) -> None:
        self.faults.handles -= 1

    def getCameraDevice(self) -> str:
        return "Camera"

    def getDeviceName(self, label: str) -> str:
        return "Emulated camera"

    def setAutoShutter(self, state: bool) -> None:
        pass

    def getImageBitDepth(self) -> int:
        return _BITS

    def getNumberOfComponents(self) -> int:
        return 4 if self._is_colour else 1

    def hasProperty(self, label: str, propName: str) -> bool:
        return propName == "Exposure"

    hasPropertyLimits = hasProperty

    def getPropertyLowerLimit(self, label: str, propName: str) -> float:
        return _EXPOSURES_MS[0]

    def getPropertyUpperLimit(self, label: str, propName: str) -> float:
        return _EXPOSURES_MS[1]

    def setExposure(self, milliseconds: float) -> None:
        if self.faults.next() or not _EXPOSURES_MS[0] <= milliseconds <= _EXPOSURES_MS[1]:
            raise RuntimeError('Cannot set property "Exposure"')
        self._exposure_ms = milliseconds

    def getExposure(self) -> float:
        return self._exposure_ms

    def snapImage(self) -> None:
        if self.faults.next():
            raise RuntimeError("Error in device Camera: snap failed")
        counts = self._offset + self._sensor.expose(self._exposure_ms / 1e3, self.units_per_watt)
        counts[3, 5] += 5 * self._exposure_ms
        self._clock.sleep(_READOUT_TIME)
        self._picture = np.clip(np.rint(counts), 0, 2**_BITS - 1).astype(np.uint16)

    def getImage(self) -> np.ndarray:
        if self._picture is None:
            raise RuntimeError("Camera image buffer read failed")
        return self._picture if self._is_colour else self._picture[..., 0]
