"""A message-based VISA resource, and SCPI's rules for reading commands."""

import re
from abc import ABC, abstractmethod
from collections import deque
from functools import cache
from typing import Self

from pyvisa.constants import StatusCode
from pyvisa.errors import VisaIOError

from ..clock import Clock
from ..errors import InstrumentError
from .faults import Faults

GARBLED = b"\xfe+1.\x003E\xff\n"


@cache
def scpi_header(specification: str) -> re.Pattern[str]:
    """Matches `SENSe:POWer[:DC]`: short or long keywords, in any case, brackets optional."""
    pattern = re.sub(r"([A-Z]+)([a-z]+)", r"\1(?:\2)?", re.sub(r"[*?]", r"\\\g<0>", specification))
    return re.compile(":?" + pattern.replace("[", "(?:").replace("]", ")?"), re.IGNORECASE)


class VisaEmulator(ABC):
    """Takes and gives bytes. A `timeout` fault holds an answer back, and it then comes late."""

    def __init__(self, clock: Clock) -> None:
        self.faults = Faults()
        self.timeout = 2000
        self.has_device_clear = True
        self.received: deque[str] = deque(maxlen=1000)
        self._clock = clock
        self._output: deque[bytes] = deque()
        self._held = False

    @abstractmethod
    def answer(self, header: str, argument: str) -> str | None:
        """Obey one command. Returns its reply, if it has one."""

    def connect(self) -> Self:
        if self.faults.unplugged:
            raise InstrumentError("The emulated instrument is not plugged in; check its cable.")
        self.faults.handles += 1
        return self

    def close(self) -> None:
        self.faults.handles -= 1

    def clear(self) -> None:
        if not self.has_device_clear:
            raise VisaIOError(StatusCode.error_nonsupported_operation)
        self._output.clear()
        self._held = False

    def write_raw(self, message: bytes) -> int:
        fault = self.faults.next()
        if fault == "unplug":
            raise VisaIOError(StatusCode.error_connection_lost)
        if not message.endswith((b"\n", b"\r")):
            return len(message)
        line = message.decode("ascii").strip()
        self.received.append(line)
        header, _, argument = line.partition(" ")
        start = self._clock.now()
        answer = self.answer(header, argument.strip())
        if answer is not None:
            self._output.append(GARBLED if fault == "garble" else f"{answer}\n".encode())
            self._held = fault == "timeout" or self._clock.now() - start > self.timeout / 1000
        return len(message)

    def read_raw(self) -> bytes:
        if self._held or not self._output:
            self._held = False
            self._clock.sleep(self.timeout / 1000)
            raise VisaIOError(StatusCode.error_timeout)
        return self._output.popleft()
