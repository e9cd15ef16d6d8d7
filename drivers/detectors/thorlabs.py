"""Thorlabs' PM100 family of power meters, with any power head."""

import csv
import math
from collections.abc import Callable
from typing import Any, Self

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..links import tlpmx
from ..links.text import if_garbled, parse_number, parse_reading
from ..links.usb_discovery import UsbInstrument, find_usb_instruments, parse_address
from ..links.visa import Connect, VisaLink, open_resource
from ..protocols import Found
from ..simulation import LightPort

VENDOR = 0x1313
MODELS = {
    0x8070: "PM100D",
    0x8071: "PM100A",
    0x8072: "PM100USB",
    0x8075: "PM400",
    0x8076: "PM101",
    0x8077: "PM102",
    0x8078: "PM100D",
    0x8079: "PM100A",
    0x807A: "PM103",
    0x807D: "PM400",
    0x8099: "PM100D2",
}
_NAME = "The power meter"
_SAMPLE_TIMES = (1 / 3000, 1e-3, 3e-3)
"""Thorlabs' documents give each of these for some meter, so the driver measures it."""
_PHOTODIODE, _POWER_HEAD, _WAVELENGTH_SETTABLE = 1, 1, 32
_ZEROING_LIMIT = 20.0
_WITH_PEAK_MODE = "PM103", "PM100D2", "PM100D3"


class ThorlabsSettings(Settings):
    serial: str = setting("", "Serial number", "Needed only if several meters are plugged in")
    wavelength: float | None = setting(
        None,
        "Wavelength",
        "Of the light; without it, the meter keeps its own",
        unit="nm",
        ge=100,
        le=30_000,
        empty="as the meter has it",
    )
    averaging: int | None = setting(
        None,
        "Averaging",
        "Samples per reading; without it, the scan's integration time decides",
        advanced=True,
        ge=1,
        le=10_000,
    )


class ThorlabsMeter:
    Settings = ThorlabsSettings
    unit = "W"

    def __init__(
        self, settings: ThorlabsSettings, connect: Connect | None = None, clock: Clock | None = None
    ) -> None:
        self._settings = settings
        self._clock = clock or Clock()
        self._link = VisaLink(_NAME, connect or self._connect)
        self._meter: Any = None
        self._state: dict[str, Any] = {}
        self._overhead = 0.0
        self.emulator: Any = None

    @classmethod
    def emulated(cls, settings: ThorlabsSettings, port: LightPort) -> Self:
        from ..emulators.thorlabs import ThorlabsEmulator

        emulator = ThorlabsEmulator(port)
        meter = cls(settings, emulator.connect, port.clock)
        meter.emulator = emulator
        return meter

    @staticmethod
    def discover() -> list[Found]:
        return [
            Found(f"{MODELS[meter.product]} {meter.serial}", {"serial": meter.serial})
            for meter in _meters()
        ]

    def identity(self) -> str:
        meters, serial = _meters(), self._settings.serial
        chosen = [meter for meter in meters if serial in ("", meter.serial)]
        if len(chosen) == 1:
            return chosen[0].address
        if not meters:
            raise InstrumentError(
                "No Thorlabs power meter is plugged in; check its USB cable and switch it on."
            )
        serials = " or ".join(meter.serial for meter in meters)
        problem = "Several power meters are" if chosen else f"The power meter {serial} is not"
        raise InstrumentError(f"{problem} plugged in; set the bench's serial to {serials}.")

    def open(self) -> None:
        from ThorlabsPM100 import ThorlabsPM100

        self._link.open(timeout=2.0)
        self._meter = ThorlabsPM100(self._link)
        retry(self._set_up)

    def close(self) -> None:
        self._link.close()

    def describe(self) -> dict[str, Any]:
        return dict(self._state)

    def set_integration(self, seconds: float) -> float:
        sample = self._state["sample_time"]
        count = self._settings.averaging or min(max(round(seconds / sample), 1), 10_000)
        retry(lambda: self._set_averaging(count))
        return self._overhead + count * sample

    def set_range(self, peak: float | None) -> float | None:
        retry(lambda: self._set_range(peak))
        return self._state["range"]

    def read(self) -> float:
        with if_garbled(self._link.distrust):
            return parse_reading(self._link.query("READ?"), _NAME)

    def zero(self) -> None:
        """Take what the head sees now as zero. The meter forgets it when it is switched off."""
        self._link.write("SENS:CORR:COLL:ZERO:INIT")

        def has_ended() -> bool:
            return not retry(lambda: self._number("SENS:CORR:COLL:ZERO:STAT?"))

        if not self._clock.wait_until(has_ended, _ZEROING_LIMIT, 0.1):
            self._link.write("SENS:CORR:COLL:ZERO:ABOR")
            raise InstrumentError("Zeroing did not end; switch the meter off and on.")
        if errors := retry(self._link.errors):
            raise InstrumentError(f"Zeroing failed ({errors[0]}); cover the head and try again.")

    def advice(self, level: float) -> str | None:
        """What is wrong with measuring patterns of this power, if anything."""
        if self._state["head"].startswith("S14") and level < 5e-6:
            return (
                f"The signal is close to the 1 µW floor of the {self._state['head']} head; "
                "use more light or a more sensitive head."
            )
        return None

    def _connect(self) -> Any:
        address = self.identity()
        if name := _on_thorlabs_driver().get(parse_address(address)):
            return tlpmx.TlpmxResource(name)
        return open_resource(address)

    def _set_up(self) -> None:
        identity = _fields(self._link.identify(), 4)
        self._link.errors()
        head = _fields(self._link.query("SYST:SENS:IDN?"), 6)
        kind, flags = (int(parse_number(head[index], _NAME)) for index in (3, 5))
        if not flags & _POWER_HEAD:
            raise InstrumentError(
                f"The meter has no power head (it reports {head[0]!r}); plug one in."
            )
        self._state = dict(zip(("maker", "model", "serial", "firmware"), identity, strict=True))
        self._state |= {"head": head[0], "head_serial": head[1], "head_calibrated": head[2]}

        # Settings outlive a power cycle, so every one that matters is set.
        power = self._meter.sense.power.dc
        self._meter.configure.scalar.power()
        power.unit = "W"
        if self._link.query("SENS:POW:UNIT?") != "W":
            raise ReadingFailed("The power meter did not switch to watts; set that on the meter.")
        power.reference.state = 0
        self._confirm("absolute readings", "SENS:POW:REF:STAT?", 0)
        if kind == _PHOTODIODE:
            if self._state["model"].upper().startswith(_WITH_PEAK_MODE):
                # In peak mode it ignores averaging, and waits 10 s for a pulse.
                self._link.write("SENS:FREQ:MODE CW")
            self._meter.input.pdiode.filter.lpass.state = 0
            self._confirm("full bandwidth", "INP:PDI:FILT:LPAS:STAT?", 0)
            self._state["slow_filter"] = False
        self._set_wavelength(settable=bool(flags & _WAVELENGTH_SETTABLE))
        self._time_samples()
        self._set_range(None)
        self._set_averaging(self._settings.averaging or 1)

    def _set_wavelength(self, settable: bool) -> None:
        wanted = self._settings.wavelength
        if wanted is not None and settable:
            low, high = (self._number(f"SENS:CORR:WAV? {limit}") for limit in ("MIN", "MAX"))
            if not low <= wanted <= high:
                raise InstrumentError(
                    f"The {self._state['head']} head covers {low:g} to {high:g} nm, "
                    f"not {wanted:g} nm; correct the bench's wavelength."
                )
            self._meter.sense.correction.wavelength = round(wanted)
            self._confirm("wavelength", "SENS:CORR:WAV?", round(wanted))
        self._state["wavelength_nm"] = self._number("SENS:CORR:WAV?") if settable else None

    def _time_samples(self) -> None:
        # On the top range, so that no range change gets into the timing.
        self._set_range(math.inf)
        short, long = (self._time_reading(count) for count in (1, 61))
        measured = max((long - short) / 60, 1e-5)
        known = [time for time in _SAMPLE_TIMES if abs(measured / time - 1) < 0.25]
        sample = self._state["sample_time"] = known[0] if known else measured
        self._overhead = max(short - sample, 0.0)

    def _time_reading(self, count: int) -> float:
        self._set_averaging(count)
        return min(self._duration(lambda: self._link.query("READ?")) for _ in range(3))

    def _duration(self, action: Callable[[], object]) -> float:
        start = self._clock.now()
        action()
        return self._clock.now() - start

    def _set_averaging(self, count: int) -> None:
        self._meter.sense.average.count = count
        self._confirm("averaging", "SENS:AVER:COUN?", count)
        self._state["averaging"] = count
        self._link.set_timeout(2 + count * max(*_SAMPLE_TIMES, self._state.get("sample_time", 0)))

    def _set_range(self, peak: float | None) -> None:
        ranges = self._meter.sense.power.dc.range
        if peak is not None:
            low, high = (self._number(f"SENS:POW:RANG? {limit}") for limit in ("MIN", "MAX"))
            ranges.upper = min(max(peak, low), high)
        ranges.auto = int(peak is None)
        self._confirm("range", "SENS:POW:RANG:AUTO?", int(peak is None))
        self._state["range"] = None if peak is None else self._number("SENS:POW:RANG?")

    def _confirm(self, what: str, query: str, expected: float) -> None:
        """The meter ignores a value that it dislikes, and ThorlabsPM100 never asks."""
        actual, errors = self._number(query), self._link.errors()
        if actual != expected or errors:
            reason = errors[0] if errors else f"it reports {actual:g}, not {expected:g}"
            raise ReadingFailed(
                f"The power meter did not take the {what} setting ({reason}); "
                "check that the head supports it."
            )

    def _number(self, query: str) -> float:
        with if_garbled(self._link.distrust):
            return parse_number(self._link.query(query), _NAME)


def _meters() -> list[UsbInstrument]:
    meters = list(filter(None, _on_thorlabs_driver()))
    try:
        meters += find_usb_instruments(_is_meter, "the Thorlabs power meter")
    except InstrumentError:
        if not meters:
            raise
    return list(dict.fromkeys(meters))


def _on_thorlabs_driver() -> dict[UsbInstrument | None, str]:
    """The USB meters that Thorlabs' Windows library sees, with its name for each."""
    names = {parse_address(name): name for name in tlpmx.list_addresses()}
    return {one: name for one, name in names.items() if one and _is_meter(one.vendor, one.product)}


def _is_meter(vendor: int, product: int) -> bool:
    return vendor == VENDOR and product in MODELS


def _fields(reply: str, count: int) -> list[str]:
    fields = next(csv.reader(reply.splitlines(), skipinitialspace=True), [])
    if len(fields) < count:
        raise ReadingFailed(f"The power meter answered {reply[:40]!r}; check its cable.")
    return fields[:count]
