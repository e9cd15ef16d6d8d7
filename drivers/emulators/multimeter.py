"""A SCPI multimeter across a photodiode's amplifier."""

from ..simulation import LightPort
from .light import measure
from .visa import VisaEmulator, scpi_header

_APERTURE = 0.02
_RANGE = 12.0


class MultimeterEmulator(VisaEmulator):
    """Answers the one query that the bench names.

    It takes any set-up command, unless `headers` lists the ones that it knows.
    """

    units_per_watt = 2000.0

    def __init__(
        self, port: LightPort, query: str = "READ?", field: int = 1, inverted: bool = False
    ) -> None:
        super().__init__(port.clock)
        self.inputs = 1
        self.headers: list[str] | None = None
        self.obeyed: list[str] = []
        self.errors = ['-410,"Query INTERRUPTED"']
        self._port, self._query, self._field = port, query.upper().split(), field
        self._gain = -self.units_per_watt if inverted else self.units_per_watt

    def answer(self, header: str, argument: str) -> str | None:
        if f"{header} {argument}".upper().split() == self._query:
            volts = [0.0] * (self._field - 1)
            volts += list(self._gain * measure(self._port, _APERTURE, self.inputs))
            return ",".join(f"{one if abs(one) < _RANGE else 9.9e37:+.8E}" for one in volts)
        if scpi_header("SYSTem:ERRor[:NEXT]?").fullmatch(header):
            return self.errors.pop(0) if self.errors else '+0,"No error"'
        if header.startswith("*") or self._knows(header):
            self.obeyed.append(f"{header} {argument}".strip())
        else:
            self.errors.append('-113,"Undefined header"')
        return {"*IDN?": "ghostbench,Emulated multimeter,0,1.0", "*OPC?": "1"}.get(header.upper())

    def _knows(self, header: str) -> bool:
        return self.headers is None or any(scpi_header(h).fullmatch(header) for h in self.headers)
