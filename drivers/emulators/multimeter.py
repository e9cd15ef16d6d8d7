"""A SCPI multimeter across a photodiode's amplifier."""

from ..simulation import LightPort
from .visa import VisaEmulator

_APERTURE = 0.02
_RANGE = 12.0


class MultimeterEmulator(VisaEmulator):
    """Answers the one query that the bench names, and takes any set-up command in silence."""

    units_per_watt = 2000.0

    def __init__(
        self, port: LightPort, query: str = "READ?", field: int = 1, inverted: bool = False
    ) -> None:
        super().__init__(port.clock)
        self._port, self._query, self._field = port, query.upper().split(), field
        self._gain = -self.units_per_watt if inverted else self.units_per_watt

    def answer(self, header: str, argument: str) -> str | None:
        if f"{header} {argument}".upper().split() == self._query:
            volts = self._gain * self._port.measure(_APERTURE)
            reading = f"{volts:+.8E}" if abs(volts) < _RANGE else "+9.90000000E+37"
            return "+0.00000000E+00," * (self._field - 1) + reading
        return {"*IDN?": "ghostbench,Emulated multimeter,0,1.0", "*OPC?": "1"}.get(header.upper())
