"""Devices on a serial port, behind the calls of pyserial's `Serial`."""

import errno
from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from ..clock import Clock
from ..errors import InstrumentError
from ..links.text import LINE_ENDINGS, LineEnding
from ..simulation import LightPort, Optics
from .faults import Faults
from .light import measure
from .visa import GARBLED

_CONVERSION_TIME = 0.01


class _SerialEmulator(ABC):
    """A `timeout` fault holds a line back until the next one is sent."""

    def __init__(self, clock: Clock, ending: LineEnding) -> None:
        self.faults = Faults()
        self._clock, self._ending = clock, LINE_ENDINGS[ending].encode()
        self._input = self._output = self._late = b""

    @abstractmethod
    def answer(self, command: str) -> str | None:
        """Obey one command. Returns its reply, if it has one."""

    def connect(self) -> Self:
        if self.faults.unplugged:
            raise InstrumentError("The emulated serial device is not plugged in; check its cable.")
        self._input = self._output = self._late = b""
        self.faults.handles += 1
        return self

    def close(self) -> None:
        self.faults.handles -= 1

    def reset_input_buffer(self) -> None:
        self._check_cable()
        self._output = b""

    def write(self, data: bytes) -> int:
        self._check_cable()
        *commands, self._input = (self._input + data).split(self._ending)
        for command in commands:
            self._handle(command.decode("ascii", "replace"))
        return len(data)

    def read_until(self, expected: bytes, size: int) -> bytes:
        self._check_cable()
        line, found, self._output = self._output.partition(expected)
        if not found:
            self._clock.sleep(1.0)
        return line + found

    def _handle(self, command: str) -> None:
        fault = self.faults.next()
        if (answer := self.answer(command)) is None:
            return
        line = (GARBLED.strip() if fault == "garble" else answer.encode()) + self._ending
        if fault == "timeout":
            self._late += line
        else:
            self._output, self._late = self._output + self._late + line, b""

    def _check_cable(self) -> None:
        if self.faults.unplugged:
            raise OSError(errno.EIO, "Input/output error")


class SensorEmulator(_SerialEmulator):
    """Photodiodes on a 16-bit converter. With no query, it sends readings unasked."""

    units_per_watt = 5e7

    def __init__(
        self, port: LightPort, ending: LineEnding = "LF", query: str = "?", inverted: bool = False
    ) -> None:
        super().__init__(port.clock, ending)
        self._port, self._query, self._inverted = port, query, inverted
        self._cut_short = False
        self.inputs = 1

    def answer(self, command: str) -> str | None:
        if command != self._query:
            return None
        watts = measure(self._port, _CONVERSION_TIME, self.inputs)
        counts = np.clip(np.rint(self.units_per_watt * watts), 0, 65_535).astype(int)
        return ",".join(map(str, 65_535 - counts if self._inverted else counts))

    def reset_input_buffer(self) -> None:
        super().reset_input_buffer()
        self._cut_short = not self._query

    def read_until(self, expected: bytes, size: int) -> bytes:
        if not self._query and not self._output:
            self._handle("")
        if self._cut_short:
            self._output, self._cut_short = self._output[1:], False
        return super().read_until(expected, size)


class ShutterEmulator(_SerialEmulator):
    def __init__(
        self, optics: Optics, ending: LineEnding, commands: dict[str, bool], reply: str
    ) -> None:
        super().__init__(optics.clock, ending)
        self._optics, self._commands, self._reply = optics, commands, reply

    def answer(self, command: str) -> str | None:
        if command not in self._commands:
            return None
        self._optics.set_shutter(self._commands[command])
        return self._reply or None
