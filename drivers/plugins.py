"""Completes a lab's small class into a whole driver, and words its exceptions for users."""

import math
from typing import Any

import numpy as np

from .errors import InstrumentError, OverRange, ReadingFailed
from .protocols import Channel, Region, spectral_channels
from .registry import REQUIRED_METHOD, Role
from .settings import Settings
from .simulation import LightPort


class _Plugin:
    """Whatever the lab's class defines wins; the rest has defaults."""

    role: Role

    def __init__(self, driver: Any, settings: Settings, port: LightPort | None) -> None:
        self._name = getattr(driver, "__name__", str(driver))
        self._settings = settings
        if not hasattr(driver, required := REQUIRED_METHOD[self.role]):
            raise ValueError(f"The plug-in {self._name} has no {required}() method; add one.")
        if port and not hasattr(driver, "emulated"):
            raise ValueError(
                f"The plug-in {self._name} has no emulator; set emulated = false to use the "
                "instrument, or give the class an emulated() method."
            )
        if port:
            self.instrument = self._guard(driver.emulated, settings, port)
        else:
            self.instrument = self._guard(driver, *[settings] * hasattr(driver, "Settings"))

    def open(self) -> None:
        self._call("open")

    def close(self) -> None:
        self._call("close")

    def describe(self) -> dict[str, Any]:
        described = {"model": self._name, **self._settings.model_dump(mode="json")}
        return described | self._call("describe", default={})

    def identity(self) -> str:
        return self._call("identity", default=f"{self._name} {self._settings}".strip())

    def _call(self, method: str, *arguments: Any, default: Any = None) -> Any:
        if not hasattr(self.instrument, method):
            return default
        return self._guard(getattr(self.instrument, method), *arguments)

    def _guard(self, function: Any, *arguments: Any) -> Any:
        try:
            return function(*arguments)
        except InstrumentError:
            raise
        except Exception as error:
            kind = ReadingFailed if isinstance(error, TimeoutError) else InstrumentError
            raise kind(
                f"The plug-in {self._name} failed ({type(error).__name__}: {error}); "
                "check the instrument and the plug-in's code."
            ) from error


class PluginProjector(_Plugin):
    role = "projector"

    def __init__(self, driver: Any, settings: Settings, port: LightPort | None) -> None:
        super().__init__(driver, settings, port)
        self.frame_period: float = getattr(self.instrument, "frame_period", 0.0)
        self.settling_time: float = getattr(self.instrument, "settling_time", 0.2)
        self.has_light = hasattr(self.instrument, "set_light")
        self._shape = (1, 1)

    def field(self, shape: tuple[int, int], region: Region | None = None) -> Region:
        if region not in (None, Region()) and not hasattr(self.instrument, "field"):
            raise ValueError(f"The plug-in {self._name} cannot scan a region; scan the field.")
        return self._call("field", shape, region, default=Region())

    def show(self, pattern: np.ndarray, region: Region | None = None) -> None:
        self._shape = pattern.shape
        self._call("show", pattern, *[region] * hasattr(self.instrument, "field"))

    def check_shown(self) -> None:
        self._call("check_shown")

    def set_light(self, on: bool) -> None:
        self._call("set_light", on)
        if not on and not self.has_light:
            self.show(np.zeros(self._shape, np.float32))

    def batch_size(self, shape: tuple[int, int]) -> int:
        return self._call("batch_size", shape, default=0)

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Any = None,
    ) -> tuple[int, float]:
        return self._call("load", patterns, period, region)

    def play(self) -> None:
        self._call("play")


class PluginDetector(_Plugin):
    """Its first answer says how many channels there are; the class may also name them.

    It is never read just to find out: one that replays recorded values would be shifted.
    """

    role = "detector"

    def __init__(self, driver: Any, settings: Settings, port: LightPort | None) -> None:
        super().__init__(driver, settings, port)
        self.unit: str = getattr(self.instrument, "unit", "")
        self.has_trigger: bool = getattr(self.instrument, "has_trigger", False)
        self._pulses = 0
        self._channels: tuple[Channel, ...] = ()

    def open(self) -> None:
        self._channels = ()
        super().open()

    @property
    def channels(self) -> tuple[Channel, ...]:
        return self._channels or (Channel("", self.unit),)

    def set_integration(self, seconds: float) -> float:
        return self._call("set_integration", seconds, default=seconds)

    def set_range(self, peak: float | None) -> float | None:
        return self._call("set_range", peak)

    def read(self) -> float | np.ndarray:
        values = self._answer()
        if np.isinf(values).all():
            raise OverRange(f"{self._name} is over its range; dim the light.")
        if np.isnan(values).all():
            raise ReadingFailed(f"{self._name} read NaN; check the instrument.")
        return values if len(values) > 1 else float(values[0])

    def arm(self, pulses: int, period: float) -> None:
        self._pulses = pulses
        self._call("arm", pulses, period)

    def collect(self, exact: bool = True) -> np.ndarray:
        values = self._guard(np.array, self._call("collect"), float)
        if values.size and values.ndim <= 2:
            self._learn_channels(math.prod(values.shape[1:]))
        width = len(self.channels)
        if values.size and (values.ndim > 2 or math.prod(values.shape[1:]) != width):
            raise InstrumentError(
                f"The plug-in {self._name} collected an array of shape {values.shape}, but it has "
                f"{width} channels; return one row for each pulse."
            )
        values = values.reshape(-1, width)
        if exact and len(values) != self._pulses:
            raise ReadingFailed(
                f"{self._name} gave {len(values)} readings for {self._pulses} pulses; "
                "check the trigger wire."
            )
        return values if width > 1 else values[:, 0]

    def _answer(self) -> np.ndarray:
        """A copy, since an instrument's library may fill the same array again."""
        values = self._guard(_as_vector, self._call("read"))
        if len(values) > 1 or math.isfinite(values[0]):
            self._learn_channels(len(values))
        if len(values) != len(self._channels) and np.isfinite(values).any():
            raise ReadingFailed(
                f"{self._name} read {len(values)} values in place of {len(self._channels)}; "
                "check the instrument."
            )
        return values

    def _learn_channels(self, count: int) -> None:
        if not self._channels:
            self._channels = self._guard(self._name_channels, count)
            self.unit = self._channels[0].unit

    def _name_channels(self, count: int) -> tuple[Channel, ...]:
        if count == 1:
            return (Channel("", self.unit),)
        declared = getattr(self.instrument, "channels", None)
        wavelengths = getattr(self.instrument, "wavelengths", None)
        if wavelengths is not None:
            channels = spectral_channels(wavelengths, self.unit)
        elif declared is None or isinstance(declared, int):
            channels = tuple(Channel(str(index), self.unit) for index in range(count))
        else:
            named = (one if isinstance(one, Channel) else Channel(str(one)) for one in declared)
            channels = tuple(one._replace(unit=one.unit or self.unit) for one in named)
        if len(channels) != count:
            raise ValueError(f"it declares {len(channels)} channels but read {count} values")
        return channels


def _as_vector(answer: Any) -> np.ndarray:
    values = np.array(answer if np.ndim(answer) else float(answer), float)
    if values.size == 0:
        return np.array([math.nan])
    if values.size != max(values.shape, default=1):
        raise ValueError(f"read() gave shape {values.shape}, not a number or a row of numbers")
    return values.ravel()


class PluginShutter(_Plugin):
    role = "shutter"

    def open(self) -> None:
        super().open()
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self._call("set_open", is_open)
