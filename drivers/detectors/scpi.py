"""Any instrument that answers a query with a number over VISA: a multimeter, a lock-in."""

from contextlib import suppress
from typing import Any, Self

from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..links.text import LINE_ENDINGS, Command, LineEnding, if_garbled, parse_reading
from ..links.usb_discovery import find_usb_instruments
from ..links.visa import Connect, VisaLink, open_resource
from ..protocols import Found
from ..settings import Settings, setting
from ..simulation import LightPort
from .polled import PolledDetector, ScaleSettings
from .thorlabs import VENDOR as THORLABS


class _Connection(Settings):
    address: Command = setting("", "VISA address", "Such as GPIB0::22::INSTR")
    query: Command = setting("READ?", "Query", "Asks for one fresh reading", min_length=1)
    setup: Command = setting("", "Set-up commands", "Sent on connecting, separated by semicolons")
    unit: str = setting("V", "Unit", "Of the readings", max_length=16)
    field: int = setting(
        1, "Field", "Which of several comma-separated numbers to take", advanced=True, ge=1, le=64
    )
    timeout: float = setting(
        3.0, "Timeout", "Longest wait for an answer", unit="s", advanced=True, gt=0, le=600
    )
    line_ending: LineEnding = setting("LF", "Line ending", "Ends every message", advanced=True)
    baud_rate: int = setting(
        9600, "Baud rate", "For an ASRL address only", advanced=True, ge=50, le=20_000_000
    )


class ScpiSettings(ScaleSettings, _Connection):
    pass


class ScpiDetector(PolledDetector):
    Settings = ScpiSettings

    def __init__(
        self, settings: ScpiSettings, connect: Connect | None = None, clock: Clock | None = None
    ) -> None:
        super().__init__(settings, clock or Clock())
        self.unit = settings.unit
        self._settings = settings
        self._ending = LINE_ENDINGS[settings.line_ending]
        self._link = VisaLink("The SCPI instrument", connect or self._connect, self._ending)

    @classmethod
    def emulated(cls, settings: ScpiSettings, port: LightPort) -> Self:
        from ..emulators.multimeter import MultimeterEmulator

        emulator = MultimeterEmulator(port, settings.query, settings.field, settings.inverted)
        detector = cls(settings, emulator.connect, port.clock)
        detector.emulator = emulator
        return detector

    @staticmethod
    def discover() -> list[Found]:
        found = find_usb_instruments(lambda vendor, _: vendor != THORLABS, "a USB instrument")
        return [Found(each.address, {"address": each.address}) for each in found]

    def identity(self) -> str:
        return self._settings.address

    def open(self) -> None:
        self._link.open(self._settings.timeout)
        # Old instruments have no *IDN?; the first reading shows whether anyone is there.
        with suppress(InstrumentError):
            retry(self._link.identify, attempts=2)
        retry(self._send_setup)
        self._check_answers()

    def close(self) -> None:
        self._link.close()

    def describe(self) -> dict[str, Any]:
        return {"model": self._link.identity, **self._settings.model_dump(mode="json")}

    def _connect(self) -> Any:
        if not self._settings.address:
            raise InstrumentError("The SCPI instrument has no address; give its VISA address.")
        return open_resource(self._settings.address, self._ending, self._settings.baud_rate)

    def _send_setup(self) -> None:
        for command in filter(None, map(str.strip, self._settings.setup.split(";"))):
            # An answer that nobody reads would be taken for the first reading.
            (self._link.query if "?" in command else self._link.write)(command)

    def _ask(self, first: bool) -> float:
        reply = self._link.query(self._settings.query)
        fields, wanted = reply.split(","), self._settings.field
        with if_garbled(self._link.distrust):
            if wanted > len(fields):
                raise ReadingFailed(
                    f"The answer {reply[:40]!r} has no field {wanted}; check the query."
                )
            return parse_reading(fields[wanted - 1], self._link.name, self._settings.full_scale)
