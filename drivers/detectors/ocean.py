"""Ocean Optics spectrometers on USB, through seabreeze."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.polynomial.polynomial import polyval

from ...common.settings import setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..links.seabreeze import Backend, list_devices, plugged_in, translated
from ..protocols import Found, spectral_channels
from ..simulation import LightPort
from .exposing import ExposingDetector, ExposureSettings, Frame

_FREE_RUNNING = 0


class OceanSettings(ExposureSettings):
    serial: str = setting("", "Serial number", "Needed only if several are plugged in")
    shortest: float | None = setting(
        None, "Shortest wavelength", "To keep", unit="nm", gt=0, empty="all"
    )
    longest: float | None = setting(
        None, "Longest wavelength", "To keep", unit="nm", gt=0, empty="all"
    )
    binning: int = setting(1, "Binning", "Pixels averaged into one channel", ge=1, le=4096)
    backend: Backend = setting(
        "automatic", "Backend", "A model may work with only one of seabreeze's two", advanced=True
    )


class OceanSpectrometer(ExposingDetector):
    """`devices` lists seabreeze's devices, or emulators that stand in for them."""

    Settings = OceanSettings

    def __init__(
        self,
        settings: OceanSettings,
        devices: Callable[[], list[Any]] | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(settings, clock)
        self._settings = settings
        self._devices = devices or (lambda: list_devices(settings.backend))
        self._device: Any = None
        self._bins = self._covered = np.empty(0, int)
        self._nonlinearity: list[float] = []

    @classmethod
    def emulated(cls, settings: OceanSettings, port: LightPort) -> Self:
        from ..emulators.ocean import OceanEmulator

        emulator = OceanEmulator(port, settings.serial)
        spectrometer = cls(settings, emulator.list_devices, port.clock)
        spectrometer.emulator = emulator
        return spectrometer

    @staticmethod
    def discover() -> list[Found]:
        return [Found(f"Ocean Optics {model}", {}) for model, _ in plugged_in()]

    def identity(self) -> str:
        return f"the spectrometer {self._settings.serial}".strip()

    def close(self) -> None:
        device, self._device = self._device, None
        if device is not None:
            with suppress(InstrumentError), translated():
                device.close()

    def _connect(self) -> None:
        with translated():
            self._device = self._choose(self._devices())
            self._device.open()
        retry(self._set_up)

    def _choose(self, devices: list[Any]) -> Any:
        wanted = self._settings.serial
        if len(devices) == 1 and not wanted:
            return devices[0]
        by_serial = dict(filter(None, map(_with_serial, devices)))
        if not by_serial:
            raise InstrumentError(
                "No free Ocean Optics spectrometer is plugged in; check its USB cable, close "
                "OceanView, and run seabreeze_os_setup once."
            )
        if wanted not in by_serial:
            problem = f"The spectrometer {wanted} is not" if wanted else "Several spectrometers are"
            raise InstrumentError(
                f"{problem} plugged in; set the bench's serial to {' or '.join(by_serial)}."
            )
        return by_serial[wanted]

    def _set_up(self) -> None:
        device = self._device
        with translated():
            sensor = device.f.spectrometer
            # Left waiting for an external trigger by another program, it would never answer.
            sensor.set_trigger_mode(_FREE_RUNNING)
            wavelengths = np.asarray(sensor.get_wavelengths())
            self._covered = np.array(sensor.get_electric_dark_pixel_indices(), int)
            self._state = {
                "model": device.model,
                "serial": device.serial_number,
                "full_scale": float(sensor.get_maximum_intensity()),
            }
        self._nonlinearity = self._stored_nonlinearity()
        self._state["nonlinearity"] = self._nonlinearity
        self._bins = _bins(wavelengths, self._covered, self._settings)
        self.channels = spectral_channels(wavelengths[self._bins].mean(axis=1), self.unit)

    def _stored_nonlinearity(self) -> list[float]:
        """The maker's polynomial of counts above dark, if there is one and it is plausible."""
        feature = self._device.f.nonlinearity_coefficients
        if feature is not None and len(self._covered):
            with suppress(ReadingFailed), translated():
                coefficients = [float(one) for one in feature.get_nonlinearity_coefficients()]
                gain = polyval(np.linspace(0, 0.9 * self._state["full_scale"]), coefficients)
                if np.all(np.abs(gain - 1) < 0.5):
                    return coefficients
        return []

    def _set_exposure(self, seconds: float) -> float:
        with translated():
            sensor = self._connected().f.spectrometer
            shortest, longest = sensor.get_integration_time_micros_limits()
            # It cannot be read back, and older models count it in whole milliseconds.
            microseconds = round(1e6 * seconds, -3 if seconds >= 1e-3 else -1)
            microseconds = int(min(max(microseconds, shortest), longest - 1000))
            sensor.set_integration_time_micros(microseconds)
        return microseconds / 1e6

    def _take(self) -> Frame:
        raw = self._spectrum()
        counts = raw[self._bins] - (raw[self._covered].mean() if len(self._covered) else 0.0)
        if self._nonlinearity:
            counts = counts / polyval(counts, self._nonlinearity)
        return Frame(counts.mean(axis=1), raw[self._bins].max(axis=1) / self._state["full_scale"])

    def _drop_stale(self) -> None:
        """The sensor runs freely, so its next spectrum was begun before now."""
        if (queue := self._connected().f.data_buffer) is not None:
            with translated():
                queue.clear()
        start = self._clock.now()
        self._spectrum()
        # If that one lay ready, the one behind it had begun too.
        if self._clock.now() - start < max(self._exposure, 0.01):
            self._spectrum()

    def _stale_time(self) -> float:
        return self._exposure

    def _spectrum(self) -> np.ndarray:
        with translated():
            return np.asarray(self._connected().f.spectrometer.get_intensities(), float)

    def _connected(self) -> Any:
        if self._device is None:
            raise InstrumentError("The spectrometer is not connected; connect the bench first.")
        return self._device


def _with_serial(device: Any) -> tuple[str, Any] | None:
    """Only opening a device tells its serial number. None if another program holds it."""
    with suppress(ReadingFailed), translated():
        device.open()
        serial = device.serial_number
        device.close()
        return serial, device
    return None


def _bins(wavelengths: np.ndarray, covered: np.ndarray, settings: OceanSettings) -> np.ndarray:
    """The pixels of each channel, as (channels, binning)."""
    kept = (wavelengths >= (settings.shortest or 0)) & (wavelengths <= (settings.longest or np.inf))
    # Pixels beyond the covered ones, at either end of the sensor, see no light either.
    middle = len(wavelengths) // 2
    kept[: covered[covered < middle].max(initial=-1) + 1] = False
    kept[covered[covered >= middle].min(initial=len(kept)) :] = False
    pixels = np.flatnonzero(kept)
    count = len(pixels) // settings.binning
    if not count:
        raise InstrumentError(
            f"The spectrometer covers {wavelengths.min():.0f} to {wavelengths.max():.0f} nm, and "
            f"{len(pixels)} of its pixels lie in the bench's range; correct shortest, longest or "
            "binning."
        )
    return pixels[: count * settings.binning].reshape(count, settings.binning)
