"""A serial port that carries lines of text."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, require
from ..protocols import Found
from .text import LINE_ENDINGS, LineEnding

_LONGEST_LINE = 256


class SerialSettings(Settings):
    port: str = setting("", "Port", "Such as COM3 or /dev/ttyACM0")
    baud_rate: int = setting(115_200, "Baud rate", "As set in the device", ge=50, le=20_000_000)
    line_ending: LineEnding = setting("LF", "Line ending", "Ends every line", advanced=True)
    timeout: float = setting(
        1.0, "Timeout", "Longest wait for the device", unit="s", advanced=True, gt=0, le=600
    )
    boot_time: float = setting(
        2.0,
        "Start-up time",
        "An Arduino restarts when its port is opened",
        unit="s",
        advanced=True,
        ge=0,
        le=60,
    )


def discover_ports() -> list[Found]:
    """USB serial ports. Nothing is opened, since any device could be behind them."""
    ports = require("serial.tools.list_ports", "serial").comports()
    return [
        Found(f"{port.description} on {port.device}", {"port": port.device})
        for port in sorted(ports)
        if port.vid is not None
    ]


class SerialLink:
    def __init__(
        self, settings: SerialSettings, clock: Clock, connect: Callable[[], Any] | None = None
    ) -> None:
        self.name = f"The device on {settings.port or 'the serial port'}"
        self._settings, self._clock = settings, clock
        self._connect = connect or self._open_port
        self._ending = LINE_ENDINGS[settings.line_ending].encode()
        self._port: Any = None

    def open(self, first_command: str = "") -> None:
        """`first_command` is sent at once, for a device that does not restart."""
        self.close()
        self._port = self._connect()
        if first_command:
            self.send(first_command)
        self._clock.sleep(self._settings.boot_time)

    def close(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(OSError):
                port.close()

    def send(self, command: str) -> None:
        with self._connected() as port:
            port.write(command.encode("ascii") + self._ending)

    def discard_input(self) -> None:
        with self._connected() as port:
            port.reset_input_buffer()

    def read_line(self) -> str:
        """A whole line: the start of a number must never pass for the number."""
        with self._connected() as port:
            line = port.read_until(self._ending[-1:], _LONGEST_LINE)
        if not line.endswith(self._ending[-1:]):
            raise ReadingFailed(
                f"{self.name} sent no whole line in time; check the baud rate, the line ending "
                "and the cable."
            )
        return line.decode("ascii", "replace").strip()

    def _open_port(self) -> Any:
        serial, settings = require("serial", "serial"), self._settings
        if not settings.port:
            raise InstrumentError("No serial port is named; find it with `ghostbench devices`.")
        try:
            return serial.Serial(
                settings.port,
                settings.baud_rate,
                timeout=settings.timeout,
                write_timeout=settings.timeout,
                exclusive=True,
            )
        except (OSError, ValueError) as error:
            raise InstrumentError(_why_not_open(settings.port, error)) from error

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        if self._port is None:
            raise InstrumentError(f"{self.name} is not connected; connect the bench first.")
        try:
            yield self._port
        # After an unplug pyserial lets termios.error through, which is no OSError.
        except Exception as error:
            raise InstrumentError(
                f"{self.name} is gone; plug it back in and start again."
            ) from error


def _why_not_open(port: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code == errno.EACCES:
        return f"This user has no permission for {port}; join the dialout group and log in again."
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return f"Nothing is plugged in as {port}; check the cable, and see `ghostbench devices`."
    return (
        f"Cannot open {port} ({error}); close any program that uses it, such as a serial monitor."
    )
