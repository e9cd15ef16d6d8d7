"""A PM100D with an S142C head, after Thorlabs' SCPI reference.

It starts as a meter that someone else has used: in dBm, relative, with the slow filter on, and in
peak mode if its `model` has one.
"""

import math
from collections import deque

from ..simulation import LightPort
from .visa import VisaEmulator, scpi_header

RANGES = (5.5e-6, 5.5e-5, 5.5e-4, 5.5e-3, 5.5e-2, 0.55, 5.5)
_SWITCH = {"0": 0, "OFF": 0, "1": 1, "ON": 1}
_SETTINGS = {
    "SENSe:CORRection:WAVelength": "wavelength",
    "SENSe:AVERage[:COUNt]": "count",
    "SENSe:POWer[:DC]:RANGe[:UPPer]": "range",
    "SENSe:POWer[:DC]:RANGe:AUTO": "auto",
    "SENSe:POWer[:DC]:REFerence:STATe": "relative",
    "SENSe:POWer[:DC]:UNIT": "unit",
    "INPut[:PDIode]:FILTer[:LPASs][:STATe]": "filter",
}
_ZERO = "SENSe:CORRection:COLLect:ZERO"
_FILTER_TIME = 1 / (2 * math.pi * 15)
_USB_TIME = 0.003
_WAIT_FOR_A_PEAK = 10.0


class ThorlabsEmulator(VisaEmulator):
    def __init__(self, port: LightPort, sample_time: float = 1 / 3000) -> None:
        super().__init__(port.clock)
        self.sample_time = sample_time
        self.model = "PM100D"
        self.mode = "PEAK"
        self.head = 'S142C,1700001,"01-Jan-2026",1,2,289'
        self.limits = {
            "wavelength": (350, 1100),
            "count": (1, 10_000),
            "range": (RANGES[0], RANGES[-1]),
        }
        self.values: dict[str, float] = {"wavelength": 1064, "count": 300, "range": RANGES[0]}
        self.values |= {"auto": 0, "relative": 1, "filter": 1}
        self.unit = "DBM"
        self.zero_offset = 0.0
        self._port = port
        self._errors: deque[str] = deque(['-113,"Undefined header"'], maxlen=30)
        self._zeroing_until = -math.inf
        self._filtered = self._filtered_at = 0.0

    def answer(self, header: str, argument: str) -> str | None:
        def is_(specification: str) -> bool:
            return bool(scpi_header(specification).fullmatch(header))

        if is_("READ?") or is_("MEASure[:SCALar][:POWer]?"):
            return self._read()
        if is_("*IDN?"):
            return f"Thorlabs,{self.model},P0000001,2.8.1"
        if is_("SYSTem:SENSor:IDN?"):
            return self.head
        if is_("SYSTem:ERRor[:NEXT]?"):
            return self._errors.popleft() if self._errors else '+0,"No error"'
        if is_(f"{_ZERO}[:INITiate]"):
            return self._zero()
        if is_(f"{_ZERO}:STATe?"):
            return str(int(self._clock.now() < self._zeroing_until))
        if is_(f"{_ZERO}:ABORt"):
            self._zeroing_until = -math.inf
            return None
        if is_("CONFigure[:SCALar][:POWer]"):
            return None
        if self._has_peak_mode and is_("SENSe:FREQuency:MODE") and argument in ("CW", "PEAK"):
            self.mode = argument
            return None
        for specification, name in _SETTINGS.items():
            if is_(f"{specification}?"):
                return self._get(name, argument.upper()[:3])
            if is_(specification):
                return self._set(name, argument.upper())
        return self._errors.append('-113,"Undefined header"')

    @property
    def _has_peak_mode(self) -> bool:
        return self.model in ("PM103", "PM103A", "PM103U", "PM100D2", "PM100D3")

    def _get(self, name: str, limit: str) -> str:
        if name == "unit":
            return self.unit
        value = self.limits[name][limit == "MAX"] if limit else self.values[name]
        return f"{value:.6E}" if name in ("wavelength", "range") else str(int(value))

    def _set(self, name: str, argument: str) -> None:
        try:
            if name == "unit":
                self.unit = {"W": "W", "DBM": "DBM"}[argument]
            elif name not in self.limits:
                self.values[name] = _SWITCH[argument]
            elif not self.limits[name][0] <= (value := float(argument)) <= self.limits[name][1]:
                self._errors.append('-222,"Data out of range"')
            elif name == "range":
                self.values |= {"range": _range_for(value), "auto": 0}
            else:
                self.values[name] = round(value)
        except KeyError, ValueError:
            self._errors.append('-224,"Illegal parameter value"')

    def _zero(self) -> None:
        power = self._port.measure(0.1)
        self._zeroing_until = self._clock.now() + 1.0
        if power > 2e-5:
            self._errors.append('-200,"Too much light for zeroing"')
        else:
            self.zero_offset = power

    def _read(self) -> str | None:
        if self._clock.now() < self._zeroing_until:
            return None
        if self._has_peak_mode and self.mode == "PEAK":
            self._clock.sleep(_WAIT_FOR_A_PEAK)  # Steady light has none.
            return None
        self._clock.sleep(_USB_TIME)
        power = self._port.measure(self.values["count"] * self.sample_time)
        if self.values["filter"]:
            kept = math.exp((self._filtered_at - self._clock.now()) / _FILTER_TIME)
            power += kept * (self._filtered - power)
        self._filtered, self._filtered_at = power, self._clock.now()
        if self.values["auto"]:
            self.values["range"] = _range_for(power)
        if power > self.values["range"]:
            return "9.900000E+37"
        power -= self.zero_offset + 1e-4 * self.values["relative"]
        if self.unit == "DBM":
            power = 10 * math.log10(max(power, 1e-15) / 1e-3)
        return f"{power:.8E}"


def _range_for(power: float) -> float:
    return next((top for top in RANGES if top >= power * (1 - 1e-6)), RANGES[-1])
