"""Finding and talking to TI's DLP controllers. The DLPC350 and the DLPC900 share this framing."""

import struct
import sys
from typing import Any, NamedTuple

from ..errors import InstrumentError, ReadingFailed
from ..links.usb_discovery import usb_bus
from ..protocols import Found

TI_VENDOR = 0x0451
REPORT_SIZE = 64
READ, REPLY_WANTED, ERROR = 0x80, 0x40, 0x20
LED_BITS = {"none": 0, "red": 1, "green": 2, "blue": 4, "white": 7}
_LONGEST_MESSAGE = 512
_TIMEOUT_MS = 2000
_STALE_REPORTS = 16
_LATE_REPLY_MS = 100


class Board(NamedTuple):
    name: str
    product: int
    echoes_sequence: bool
    """Whether a reply is promised to carry its command's number. If not, all are sent as 0."""


class CommandRefused(InstrumentError):
    """The board understood a command and set the error flag in its reply."""


def reports(flags: int, sequence: int, command: int, data: bytes) -> list[bytes]:
    """A message as the 65-byte buffers that hidapi writes, each led by report ID 0."""
    message = struct.pack("<BBHH", flags, sequence, len(data) + 2, command) + data
    message += bytes(-len(message) % REPORT_SIZE)
    return [b"\0" + message[at : at + REPORT_SIZE] for at in range(0, len(message), REPORT_SIZE)]


def version_text(data: bytes) -> str:
    patch, minor, major = struct.unpack_from("<HBB", data)
    return f"{major}.{minor}.{patch}"


class DlpLink:
    """One open HID handle. `hid` is the hidapi module, or an emulator with its functions."""

    def __init__(self, board: Board, hid: Any = None) -> None:
        self.board = board
        self._hid = hid
        self._device: Any = None
        self._sequence = 0
        self._reply_owed = False

    def discover(self) -> list[Found]:
        """Boards that can be opened. One that is there but out of reach raises an error."""
        count = len(self._paths())
        for number in range(1, count + 1):
            self.open(number)
            self.close()
        if count == 1:
            return [Found(self.board.name, {})]
        return [Found(f"{self.board.name}, board {n}", {"board": n}) for n in range(1, count + 1)]

    def open(self, number: int | None) -> None:
        name, paths = self.board.name, self._paths()
        if not paths:
            raise InstrumentError(f"The {name} is not plugged in; check its USB cable and power.")
        if (number or 1) > len(paths) or (number is None and len(paths) > 1):
            raise InstrumentError(
                f"Boards of the kind {name} plugged in: {len(paths)}; "
                f"set board to a number from 1 to {len(paths)}."
            )
        device = self._library().device()
        try:
            device.open_path(paths[(number or 1) - 1])
        except OSError as error:
            raise InstrumentError(_cannot_open(name)) from error
        self._device, self._reply_owed = device, False

    def close(self) -> None:
        device, self._device = self._device, None
        if device:
            device.close()

    def write(self, command: int, *data: int) -> None:
        self._send(REPLY_WANTED, command, bytes(data))
        self._reply(REPLY_WANTED, command)

    def stream(self, command: int, data: bytes) -> None:
        """Write without asking for an acknowledgement."""
        self._send(0, command, data)

    def read(self, command: int, size: int = 1) -> bytes:
        """The reply's data, of which there must be at least `size` bytes."""
        self._send(READ | REPLY_WANTED, command, b"")
        report = self._reply(READ | REPLY_WANTED, command)
        length, data = int.from_bytes(report[2:4], "little"), report[4:]
        if not size <= length <= _LONGEST_MESSAGE:
            raise self._garbled()
        while len(data) < length:
            data += self._report()
        return data[:length]

    def _send(self, flags: int, command: int, data: bytes) -> None:
        self._sequence = (self._sequence + self.board.echoes_sequence) % 256
        try:
            for report in reports(flags, self._sequence, command, data):
                if self._device is None or self._device.write(report) < 0:
                    raise OSError("write failed")
        except OSError as error:
            raise self._lost() from error

    def _reply(self, flags: int, command: int) -> bytes:
        """The first report of this command's reply; late replies to earlier ones are skipped."""
        report = self._numbered_reply() if self.board.echoes_sequence else self._last_reply()
        if len(report) < 4 or report[0] & ~ERROR != flags:
            raise self._garbled()
        if report[0] & ERROR:
            raise CommandRefused(
                f"The {self.board.name} refused command {command:04X}; close TI's program, "
                "switch the board off and on, and connect again."
            )
        return report

    def _numbered_reply(self) -> bytes:
        for _ in range(_STALE_REPORTS):
            if (report := self._report())[1:2] == bytes([self._sequence]):
                return report
        raise self._garbled()

    def _last_reply(self) -> bytes:
        """Without numbers, ours is the last to come. Such a board's replies fit one report."""
        was_owed, self._reply_owed = self._reply_owed, True
        report = self._report()
        for _ in range(_STALE_REPORTS * was_owed):
            if not (later := self._poll(_LATE_REPLY_MS)):
                break
            report = later
        self._reply_owed = False
        return report

    def _poll(self, milliseconds: int) -> bytes:
        try:
            return bytes(self._device.read(REPORT_SIZE, milliseconds))
        except OSError as error:
            raise self._lost() from error

    def _report(self) -> bytes:
        if not (report := self._poll(_TIMEOUT_MS)):
            raise ReadingFailed(
                f"The {self.board.name} did not answer; close TI's program and check the USB cable."
            )
        return report

    def _garbled(self) -> ReadingFailed:
        return ReadingFailed(
            f"The {self.board.name} sent a garbled reply; close TI's program and check the cable."
        )

    def _lost(self) -> InstrumentError:
        return InstrumentError(
            f"The {self.board.name} was unplugged or lost power; check its USB cable and power, "
            "then connect again."
        )

    def _paths(self) -> list[bytes]:
        entries = self._library().enumerate(TI_VENDOR, self.board.product)
        # macOS may hide interface numbers; the command interface is the one on the vendor's page.
        paths = {
            entry["path"]
            for entry in entries
            if entry["interface_number"] == 0
            or (entry["interface_number"] == -1 and entry["usage_page"] == 0xFF00)
        }
        if not paths and (entries or (self._hid is None and _is_on_the_bus(self.board))):
            raise InstrumentError(
                f"The {self.board.name} is plugged in but has the wrong driver; on Windows, "
                "uninstall its libusb or WinUSB driver in Device Manager, then plug it in again."
            )
        return sorted(paths)

    def _library(self) -> Any:
        if self._hid:
            return self._hid
        import hid

        if not hasattr(hid, "device"):
            raise InstrumentError(
                "The Python package 'hid' hides 'hidapi'; run: python -m pip uninstall hid"
            )
        return hid


def _is_on_the_bus(board: Board) -> bool:
    """libusb still sees a board that was bound to it, which hidapi does not."""
    return any(
        (one.idVendor, one.idProduct) == (TI_VENDOR, board.product) for one in usb_bus() or []
    )


def _cannot_open(name: str) -> str:
    if sys.platform == "linux":
        return (
            f"No permission to open the {name}, or another program holds it; copy "
            "resources/udev/60-ghostbench.rules to /etc/udev/rules.d and plug it in again."
        )
    return f"No permission to open the {name}; close TI's program and any other that uses it."
