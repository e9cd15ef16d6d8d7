"""A TI DLP controller as hidapi shows it: USB entries, 65-byte writes and 64-byte reads."""

import struct
from abc import ABC, abstractmethod
from collections import deque
from typing import Any, Self

from ..clock import Clock
from .faults import Faults

_BUFFER = 512
_READ, _REPLY_WANTED, _ERROR = 0x80, 0x40, 0x20


class Refused(Exception):
    """The controller sets the error flag; a DLPC900 also keeps this code."""

    def __init__(self, code: int = 6) -> None:
        self.code = code


def require(condition: object, code: int = 6) -> None:
    if not condition:
        raise Refused(code)


class DlpHid(ABC):
    """Stands in for both the `hid` module and its device. A subclass obeys the commands.

    A `timeout` fault holds a reply back until the next one is sent.
    """

    product: int
    echoes_sequence = True

    def __init__(self, clock: Clock) -> None:
        self.faults = Faults()
        self.permitted = True
        """False is a board that is listed but cannot be opened."""
        self.log: deque[bytes] = deque(maxlen=4096)
        """The latest messages, without padding."""
        self._clock = clock
        self._open = False
        self._message = b""
        self._replies: deque[bytes] = deque()
        self._late: list[bytes] = []

    def enumerate(self, vendor: int, product: int) -> list[dict[str, Any]]:
        if self.faults.unplugged or (vendor, product) != (0x0451, self.product):
            return []
        return [
            {"path": b"if1", "interface_number": 1, "usage_page": 0x0001},
            {"path": b"if0", "interface_number": 0, "usage_page": 0xFF00},
        ]

    def device(self) -> Self:
        return self

    def open_path(self, path: bytes) -> None:
        if path != b"if0" or self._open or self.faults.unplugged or not self.permitted:
            raise OSError("open failed")
        self._open, self._message = True, b""
        self._replies.clear()
        self._late.clear()
        self.faults.handles += 1

    def close(self) -> None:
        self.faults.handles -= self._open
        self._open = False

    def write(self, report: bytes) -> int:
        if not self._open:
            raise ValueError("not open")
        if self.faults.unplugged or len(report) != 65 or report[0] != 0:
            return -1
        self._message += bytes(report[1:])
        size = 4 + int.from_bytes(self._message[2:4], "little")
        if len(self._message) >= min(size, _BUFFER):
            message, self._message = self._message[:size], b""
            self._receive(message, whole=6 <= size <= _BUFFER)
        return len(report)

    def read(self, size: int, timeout_ms: int) -> list[int]:
        if self._replies:
            return list(self._replies.popleft()[:size])
        if self.faults.unplugged:
            raise OSError("read error")
        self._clock.sleep(timeout_ms / 1000)
        return []

    @abstractmethod
    def _obey(self, command: int, data: bytes) -> None:
        """Carry out a write, or raise `Refused`."""

    @abstractmethod
    def _answer(self, command: int) -> bytes:
        """The data of a read, or raise `Refused`."""

    def _note_result(self, command: int, code: int) -> None:  # noqa: B027 (optional)
        """Called after each command, with 0 or the code of its refusal."""

    def _receive(self, message: bytes, whole: bool) -> None:
        self.log.append(message)
        flags, sequence = message[:2]
        command = int.from_bytes(message[4:6], "little")
        data, code = message[4:6], 0
        try:
            require(whole)
            if flags & _READ:
                data = self._answer(command)
            else:
                self._obey(command, message[6:])
        except Refused as refusal:
            flags, data, code = flags | _ERROR, b"", refusal.code
        self._note_result(command, code)
        if flags & _REPLY_WANTED:
            sequence *= self.echoes_sequence
            self._reply(struct.pack("<BBH", flags, sequence, len(data)) + data)

    def _reply(self, reply: bytes) -> None:
        fault = self.faults.next()
        if fault == "garble":
            reply = bytes([reply[0] ^ 0x9F]) + reply[1:]
        # Padding is whatever was in the buffer.
        reply += b"\xa5" * (-len(reply) % 64)
        reports = [reply[at : at + 64] for at in range(0, len(reply), 64)]
        if fault == "timeout":
            self._late = reports
        elif fault != "unplug":
            self._replies += self._late + reports
            self._late = []
