"""Shutters for a source that the projector cannot switch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Self

from .clock import Clock
from .errors import InstrumentError, ReadingFailed, retry
from .links.daqmx import Daqmx
from .links.serial_port import SerialLink, SerialSettings, discover_ports
from .links.text import Command, text_like
from .settings import Settings, setting
from .simulation import Optics

Line = Annotated[str, text_like(r"[^/,:]+/port\d+/line\d+", "a line such as Dev1/port0/line0")]


class _Travel(Settings):
    travel_time: float = setting(
        0.1, "Travel time", "How long the blade takes to move", unit="s", ge=0, le=60
    )


class DaqShutterSettings(_Travel):
    line: Line = setting(
        "Dev1/port0/line0",
        "Digital line",
        "Drives the shutter",
    )
    open_when_low: bool = setting(False, "Open when low", "A low line opens the shutter")


class SerialShutterSettings(_Travel, SerialSettings):
    open_command: Command = setting("OPEN", "Open command", "Opens it", min_length=1)
    close_command: Command = setting(
        "CLOSE", "Close command", "Closes it, whatever its state", min_length=1
    )
    reply: Command = setting(
        "", "Reply", "The line that confirms a command; empty if there is none"
    )


class _Shutter(ABC):
    def __init__(self, settings: _Travel, clock: Clock | None) -> None:
        self._travel = settings
        self._clock = clock or Clock()
        self._connected = False
        self.emulator: Any = None

    def open(self) -> None:
        self._connect()
        self._connected = True
        self.set_open(False)

    def close(self) -> None:
        if self._connected:
            with suppress(InstrumentError):
                self.set_open(False)
        self._connected = False
        self._disconnect()

    def describe(self) -> dict[str, Any]:
        return self._travel.model_dump(mode="json")

    def set_open(self, is_open: bool) -> None:
        try:
            retry(lambda: self._move(is_open))
        except InstrumentError as error:
            raise InstrumentError(f"The shutter may be open: block the beam. {error}") from error
        self._clock.sleep(self._travel.travel_time)

    @abstractmethod
    def _connect(self) -> None:
        """Open the line to the shutter."""

    @abstractmethod
    def _disconnect(self) -> None:
        """Free the line. Safe to repeat."""

    @abstractmethod
    def _move(self, is_open: bool) -> None:
        """Send the command, without waiting for the blade."""


class DaqShutter(_Shutter):
    Settings = DaqShutterSettings

    def __init__(
        self, settings: DaqShutterSettings, library: Any = None, clock: Clock | None = None
    ) -> None:
        super().__init__(settings, clock)
        self.emulator = library
        self._settings = settings
        self._daqmx = Daqmx(settings.line.partition("/")[0], library)
        self._task: Any = None

    @classmethod
    def emulated(cls, settings: DaqShutterSettings, optics: Optics) -> Self:
        from .emulators.daqmx import DaqmxEmulator

        emulator = DaqmxEmulator.on(optics.clock)
        emulator.wire_shutter(settings.line, optics, settings.open_when_low)
        return cls(settings, emulator, optics.clock)

    def identity(self) -> str:
        return f"the DAQ {self._daqmx.device}"

    def _connect(self) -> None:
        with self._daqmx.calling() as daqmx:
            self._task = daqmx.Task()
            self._task.do_channels.add_do_chan(self._settings.line)

    def _disconnect(self) -> None:
        task, self._task = self._task, None
        self._daqmx.close_task(task)

    def _move(self, is_open: bool) -> None:
        if self._task is None:
            raise InstrumentError("It is not connected.")
        with self._daqmx.calling():
            self._task.write(is_open != self._settings.open_when_low)


class SerialShutter(_Shutter):
    Settings = SerialShutterSettings
    discover = staticmethod(discover_ports)

    def __init__(
        self,
        settings: SerialShutterSettings,
        connect: Callable[[], Any] | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(settings, clock)
        if settings.open_command == settings.close_command:
            raise ValueError("A command that toggles cannot close a shutter safely; give two.")
        self._settings = settings
        self._link = SerialLink(settings, self._clock, connect)

    @classmethod
    def emulated(cls, settings: SerialShutterSettings, optics: Optics) -> Self:
        from .emulators.serial_devices import ShutterEmulator

        commands = {settings.open_command: True, settings.close_command: False}
        emulator = ShutterEmulator(optics, settings.line_ending, commands, settings.reply)
        shutter = cls(settings, emulator.connect, optics.clock)
        shutter.emulator = emulator
        return shutter

    def identity(self) -> str:
        return self._settings.port

    def _connect(self) -> None:
        self._link.open(first_command=self._settings.close_command)

    def _disconnect(self) -> None:
        self._link.close()

    def _move(self, is_open: bool) -> None:
        settings = self._settings
        self._link.discard_input()
        self._link.send(settings.open_command if is_open else settings.close_command)
        if settings.reply and (reply := self._link.read_line()) != settings.reply:
            raise ReadingFailed(f"It answered {reply[:40]!r}, not {settings.reply!r}.")
