"""Any instrument that answers a query with numbers over VISA: a multimeter, a lock-in."""

from contextlib import suppress
from typing import Any, Self

import numpy as np

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..links.scpi_setup import send_setup
from ..links.text import LINE_ENDINGS, Command, LineEnding, if_garbled, parse_readings
from ..links.usb_discovery import find_usb_instruments
from ..links.visa import Connect, VisaLink, open_resource
from ..protocols import Found
from ..simulation import LightPort
from .polled import PolledDetector, ScaleSettings
from .thorlabs import VENDOR as THORLABS


class _Connection(Settings):
    address: Command = setting("", "VISA address", "Such as GPIB0::22::INSTR")
    query: Command = setting("READ?", "Query", "Asks for one fresh reading", min_length=1)
    setup: Command = setting("", "Set-up commands", "Sent on connecting, separated by semicolons")
    unit: str = setting("V", "Unit", "Of the readings", max_length=16)
    field: int = setting(
        1, "Field", "The first of the comma-separated numbers to take", advanced=True, ge=1, le=64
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
        super().__init__(settings, settings.unit, clock or Clock())
        self._settings = settings
        self._ending = LINE_ENDINGS[settings.line_ending]
        self._link = VisaLink("The SCPI instrument", connect or self._connect, self._ending)

    @classmethod
    def emulated(cls, settings: ScpiSettings, port: LightPort) -> Self:
        from ..emulators.multimeter import MultimeterEmulator

        emulator = MultimeterEmulator(port, settings.query, settings.field, settings.inverted)
        detector = cls(settings, emulator.connect, port.clock)
        detector.emulator, emulator.inputs = emulator, len(detector.channels)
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
        retry(lambda: send_setup(self._link, self._settings.setup))
        self._check_answers()

    def close(self) -> None:
        self._link.close()

    def describe(self) -> dict[str, Any]:
        return {"model": self._link.identity, **self._settings.model_dump(mode="json")}

    def _connect(self) -> Any:
        if not self._settings.address:
            raise InstrumentError("The SCPI instrument has no address; give its VISA address.")
        return open_resource(self._settings.address, self._ending, self._settings.baud_rate)

    def _ask(self, first: bool) -> np.ndarray:
        reply = self._link.query(self._settings.query)
        fields, start = reply.split(","), self._settings.field - 1
        end = start + len(self.channels)
        with if_garbled(self._link.distrust):
            if end > len(fields):
                raise ReadingFailed(
                    f"The answer {reply[:40]!r} has no field {end}; check the query."
                )
            return parse_readings(fields[start:end], self._link.name, self._settings.full_scale)
