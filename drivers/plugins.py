"""Completes a lab's small class into a whole driver, and words its exceptions for users."""

import math
from typing import Any

import numpy as np

from .errors import InstrumentError, OverRange, ReadingFailed
from .protocols import Region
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
    role = "detector"

    def __init__(self, driver: Any, settings: Settings, port: LightPort | None) -> None:
        super().__init__(driver, settings, port)
        self.unit: str = getattr(self.instrument, "unit", "")
        self.has_trigger: bool = getattr(self.instrument, "has_trigger", False)
        self._pulses = 0

    def set_integration(self, seconds: float) -> float:
        return self._call("set_integration", seconds, default=seconds)

    def set_range(self, peak: float | None) -> float | None:
        return self._call("set_range", peak)

    def read(self) -> float:
        value = self._guard(float, self._call("read"))
        if math.isinf(value):
            raise OverRange(f"{self._name} is over its range; dim the light.")
        if math.isnan(value):
            raise ReadingFailed(f"{self._name} read NaN; check the instrument.")
        return value

    def arm(self, pulses: int, period: float) -> None:
        self._pulses = pulses
        self._call("arm", pulses, period)

    def collect(self, exact: bool = True) -> np.ndarray:
        values = self._guard(np.asarray, self._call("collect"), float)
        if exact and values.shape != (self._pulses,):
            raise ReadingFailed(
                f"{self._name} gave {values.size} readings for {self._pulses} pulses; "
                "check the trigger wire."
            )
        return values


class PluginShutter(_Plugin):
    role = "shutter"

    def open(self) -> None:
        super().open()
        self.set_open(False)

    def set_open(self, is_open: bool) -> None:
        self._call("set_open", is_open)
