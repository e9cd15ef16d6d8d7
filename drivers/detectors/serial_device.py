"""A serial device, such as an Arduino, that sends a line of one or more numbers."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import numpy as np

from ...common.settings import setting
from ..clock import Clock
from ..errors import ReadingFailed
from ..links.serial_port import SerialLink, SerialSettings, discover_ports
from ..links.text import Command, if_garbled, parse_readings
from ..simulation import LightPort
from .polled import PolledDetector, ScaleSettings

_MOST_LATE_LINES = 8


class SerialDetectorSettings(ScaleSettings, SerialSettings):
    query: Command = setting("?", "Query", "Asks for a reading; empty if the device sends unasked")
    unit: str = setting("counts", "Unit", "Of the readings", max_length=16)


class SerialDetector(PolledDetector):
    Settings = SerialDetectorSettings
    discover = staticmethod(discover_ports)

    def __init__(
        self,
        settings: SerialDetectorSettings,
        connect: Callable[[], Any] | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(settings, settings.unit, clock or Clock())
        self._settings = settings
        self._link = SerialLink(settings, self._clock, connect)
        self._answer_owed = False
        self._highest = np.zeros(len(self.channels))

    @classmethod
    def emulated(cls, settings: SerialDetectorSettings, port: LightPort) -> Self:
        from ..emulators.serial_devices import SensorEmulator

        emulator = SensorEmulator(port, settings.line_ending, settings.query, settings.inverted)
        detector = cls(settings, emulator.connect, port.clock)
        emulator.inputs = len(detector.channels)
        detector.emulator = emulator
        return detector

    def identity(self) -> str:
        return self._settings.port

    def open(self) -> None:
        self._link.open()
        self._check_answers()

    def close(self) -> None:
        self._link.close()

    def describe(self) -> dict[str, Any]:
        return {"model": "Serial device", **self._settings.model_dump(mode="json")}

    def _ask(self, first: bool) -> np.ndarray:
        if self._settings.query:
            line = self._query()
        else:
            if first:
                # What is buffered saw the last pattern, the next line may be cut short,
                # and the one after it may have been measured before now.
                self._link.discard_input()
                self._link.read_line()
                self._link.read_line()
            line = self._link.read_line()
        with if_garbled(self._distrust):
            values = parse_readings(self._fields(line), self._link.name, self._settings.full_scale)
        self._highest = np.maximum(self._highest, np.where(np.isinf(values), 0, values))
        # Falling from a high dark level, it ends at zero. A signed sensor may start there.
        falls_to_zero = self._highest > 0.05 * (self._settings.full_scale or math.inf)
        return np.where((values == 0) & self._settings.inverted & falls_to_zero, np.inf, values)

    def _fields(self, line: str) -> list[str]:
        fields = re.split(r"\s*[,;]\s*|\s+", line)
        if len(fields) != len(self.channels):
            raise ReadingFailed(
                f"{self._link.name} sent {line[:40]!r} in place of {len(self.channels)} "
                f"number{'s' * (len(self.channels) > 1)}; check its cable, and that `names` has "
                "a name for each number of a line."
            )
        return fields

    def _distrust(self) -> None:
        self._answer_owed = True

    def _query(self) -> str:
        self._link.discard_input()
        self._link.send(self._settings.query)
        was_owed, self._answer_owed = self._answer_owed, True
        line = self._link.read_line()
        if was_owed:
            # That may have been the late answer to an earlier query; ours is the last to come.
            with suppress(ReadingFailed):
                for _ in range(_MOST_LATE_LINES):
                    line = self._link.read_line()
        self._answer_owed = False
        return line
