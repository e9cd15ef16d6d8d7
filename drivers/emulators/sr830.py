"""An SR830 lock-in on a photodiode in chopped light, after its manual's remote commands."""

import cmath
import math

import numpy as np

from ..simulation import LightPort
from .light import measure
from .visa import VisaEmulator

_ANSWER_TIME = 0.005


class Sr830Emulator(VisaEmulator):
    """It starts with its answers going to the other port, and has no error queue."""

    units_per_watt = 200.0

    def __init__(self, port: LightPort, is_serial: bool = False) -> None:
        super().__init__(port.clock)
        self.filter_step, self.poles = 6, 2
        """As `OFLT` numbers it, so 10 ms; and 12 dB an octave."""
        self.sensitivity, self.phase, self.has_reference = 1.0, 0.0, True
        self._port, self._own_interface = port, str(int(not is_serial))
        self._is_answering = False
        self._stages = np.zeros(4)
        self._updated_at, self._status = port.clock.now(), 0

    def answer(self, header: str, argument: str) -> str | None:
        if header == "OUTX":
            self._is_answering = argument == self._own_interface
        if not self._is_answering:
            return None
        output = self._filter() * cmath.rect(1, math.radians(self.phase))
        if header == "LIAS?":
            status, self._status = self._status, 0
            return str(status)
        if header == "SNAP?":
            values = {"1": output.real, "2": output.imag, "3": abs(output)}
            return ",".join(f"{values[number.strip()]:.6g}" for number in argument.split(","))
        return {
            "*IDN?": "Stanford_Research_Systems,SR830,s/n00001,ver1.07",
            "OFLT?": str(self.filter_step),
            "OFSL?": str(self.poles - 1),
        }.get(header)

    def _filter(self) -> float:
        """Run the chain of equal RC stages up to now, on the present light."""
        volts = self.units_per_watt * measure(self._port, _ANSWER_TIME, 1)[0]
        time_constant = 1e-5 * 10 ** (self.filter_step // 2) * (1, 3)[self.filter_step % 2]
        elapsed = (self._clock.now() - self._updated_at) / time_constant
        self._updated_at = self._clock.now()
        decay = [math.exp(-elapsed) * elapsed**n / math.factorial(n) for n in range(4)]
        self._stages = volts + np.convolve(self._stages - volts, decay)[:4]
        output, limit = self._stages[self.poles - 1], 1.09 * self.sensitivity
        self._status |= (abs(output) > limit) << 2 | (not self.has_reference) << 3
        return float(np.clip(output, -limit, limit))
