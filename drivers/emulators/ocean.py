"""A USB2000+ spectrometer behind the calls of seabreeze's device and its features.

The sensor runs freely. After a pause it first hands over a spectrum from before the pause, and then
one that had begun in it; both may have the exposure from before a change.
"""

from collections import deque
from types import SimpleNamespace
from typing import Self

import numpy as np
from numpy.polynomial.polynomial import polyval

from ..simulation import LightPort
from .faults import Faults

_WAVELENGTHS = polyval(np.arange(2048), [339.6, 0.3817, -1.6e-5, -2.1e-9])
_COVERED = range(6, 21)
_FULL_SCALE, _SATURATION, _BASELINE = 65535.0, 62000.0, 1500.0
_NONLINEARITY = [1.0, -1e-6]
_LIMITS = 1000, 655_350_000
_TRANSFER_TIME = 0.002


class SeaBreezeError(Exception):
    pass


class OceanEmulator:
    """Also stands in for its own spectrometer and nonlinearity features."""

    model = "USB2000PLUS"
    units_per_watt = 2e9
    """Counts a second in a pixel, for white light."""

    def __init__(self, port: LightPort, serial: str = "") -> None:
        self.faults = Faults()
        self.serial_number = serial or "USB2+H00001"
        self.f = SimpleNamespace(
            spectrometer=self, nonlinearity_coefficients=self, data_buffer=None
        )
        self._port = port
        self._is_open = False
        self._exposure, self._trigger_mode = 0.1, 3  # As another program may have left it.
        self._ready: deque[np.ndarray] = deque()
        self._latest, self._read_at = np.full(len(_WAVELENGTHS), _BASELINE), -np.inf
        self._noise = np.random.default_rng(0).normal(0, 5, 2 * len(_WAVELENGTHS))

    def list_devices(self) -> list[Self]:
        return [] if self.faults.unplugged else [self]

    def open(self) -> None:
        self.faults.handles += not self._is_open
        self._is_open = True

    def close(self) -> None:
        self.faults.handles -= self._is_open
        self._is_open = False

    def get_wavelengths(self) -> np.ndarray:
        return _WAVELENGTHS.copy()

    def get_electric_dark_pixel_indices(self) -> list[int]:
        return list(_COVERED)

    def get_maximum_intensity(self) -> float:
        return _FULL_SCALE

    def get_integration_time_micros_limits(self) -> tuple[int, int]:
        return _LIMITS

    def get_nonlinearity_coefficients(self) -> list[float]:
        return _NONLINEARITY

    def set_trigger_mode(self, mode: int) -> None:
        self._exchange()
        self._trigger_mode = mode

    def set_integration_time_micros(self, integration_time_micros: int) -> None:
        self._exchange()
        if not _LIMITS[0] <= integration_time_micros < _LIMITS[1]:
            raise SeaBreezeError(f"Integration not in {list(_LIMITS)}")
        self._exposure, self._read_at = integration_time_micros / 1e6, -np.inf

    def get_intensities(self) -> np.ndarray:
        self._exchange()
        clock = self._port.clock
        if self._trigger_mode:
            raise SeaBreezeError("Data transfer error")
        if clock.now() > self._read_at:
            self._ready = deque([self._latest] * 2)
        if self._ready:
            spectrum = self._ready.popleft()
            clock.sleep(_TRANSFER_TIME if self._ready else self._exposure / 2)
        else:
            spectrum = self._latest = self._expose()
        self._read_at = clock.now()
        return spectrum.copy()

    def _expose(self) -> np.ndarray:
        watts = self._port.measure_channels(self._exposure)
        known = np.array([channel.wavelength or 0.0 for channel in self._port.channels])
        order = np.argsort(known)
        light = len(watts) * np.interp(_WAVELENGTHS, known[order], watts[order])
        light[: _COVERED.stop] = 0
        ideal = np.clip(self.units_per_watt * self._exposure * light, -1e3, 1e6)
        # The stored polynomial undoes this: counts / (1 - 1e-6 counts) is the ideal.
        counts = ideal / (1 - _NONLINEARITY[1] * ideal)
        self._noise = np.roll(self._noise, 389)
        return np.minimum(np.rint(_BASELINE + counts + self._noise[: len(counts)]), _SATURATION)

    def _exchange(self) -> None:
        if not self._is_open or self.faults.next():
            raise SeaBreezeError("Data transfer error")
