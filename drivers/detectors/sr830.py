"""Stanford Research's SR830 and SR810 lock-in amplifiers, set up on their own panel."""

from typing import Any, Literal, Self

import numpy as np

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed, retry
from ..links.text import Command, if_garbled, parse_number
from ..links.visa import Connect, VisaLink, open_resource
from ..simulation import LightPort
from .readings import as_reading, named_channels, split_names

_NAME = "The lock-in"
_SETTLING = 6.9, 9.2, 11.2, 13.1
"""Time constants until 0.1 % of a step is left, with one to four poles (6 to 24 dB an octave)."""
_LONGEST_TIME_CONSTANT = 3.0
_OVERLOADS, _REFERENCE_LOST = 0b0111, 0b1000


class Sr830Settings(Settings):
    address: Command = setting("GPIB0::8::INSTR", "VISA address", "GPIB, or ASRL for RS-232")
    outputs: Literal["X", "X, Y", "R"] = setting(
        "X", "Outputs", "X needs the phase set; R does not, but noise biases it upwards"
    )
    baud_rate: int = setting(
        9600, "Baud rate", "For an ASRL address only", advanced=True, ge=300, le=19_200
    )


class Sr830:
    """A query gives the filter's present output, so each reading first waits for the filter."""

    Settings = Sr830Settings
    unit = "V"

    def __init__(
        self, settings: Sr830Settings, connect: Connect | None = None, clock: Clock | None = None
    ) -> None:
        self._settings, self._clock = settings, clock or Clock()
        self._outputs = split_names(settings.outputs)
        self.channels = named_channels(self._outputs, self.unit)
        self._is_serial = settings.address.upper().startswith("ASRL")
        self._ending = "\r" if self._is_serial else "\n"
        self._link = VisaLink(_NAME, connect or self._connect, self._ending)
        self._state: dict[str, Any] = {}
        self._integration = self._wait = self._phase = self._strongest = 0.0
        self.emulator: Any = None

    @classmethod
    def emulated(cls, settings: Sr830Settings, port: LightPort) -> Self:
        from ..emulators.sr830 import Sr830Emulator

        emulator = Sr830Emulator(port, settings.address.upper().startswith("ASRL"))
        lock_in = cls(settings, emulator.connect, port.clock)
        lock_in.emulator = emulator
        return lock_in

    def identity(self) -> str:
        return self._settings.address

    def open(self) -> None:
        self._link.open(timeout=2.0)
        # It answers on the port that it was last told to use, not the one that asked.
        self._link.write(f"OUTX {int(not self._is_serial)}")
        self._state = {"model": retry(self._link.identify)}
        retry(self._read_panel)

    def close(self) -> None:
        self._link.close()

    def describe(self) -> dict[str, Any]:
        return self._settings.model_dump(mode="json") | self._state

    def set_integration(self, seconds: float) -> float:
        retry(self._read_panel)
        self._integration = seconds
        return self._wait + seconds

    def set_range(self, peak: float | None) -> float | None:
        if peak is None:
            self._strongest = 0.0
        return None

    def read(self) -> float | np.ndarray:
        self._number("LIAS?")  # Its flags stay set until they are read.
        self._clock.sleep(self._wait)
        end = self._clock.now() + self._integration
        samples = [self._sample()]
        while self._clock.now() < end:
            samples.append(self._sample())
        signal, status = np.mean(samples), int(self._number("LIAS?"))
        if status & _REFERENCE_LOST:
            raise ReadingFailed("The lock-in lost its reference; check the chopper and its cable.")
        if abs(signal) > self._strongest:
            self._strongest, self._phase = abs(signal), float(np.angle(signal, deg=True))
        outputs = {"X": signal.real, "Y": signal.imag, "R": abs(signal)}
        values = np.array([outputs[name] for name in self._outputs])
        return as_reading(
            values + (np.inf if status & _OVERLOADS else 0),
            "The lock-in is overloaded; choose a less sensitive range on its panel.",
        )

    def advice(self, level: float) -> str | None:
        """A sentence if much of the signal is in Y while only X is read."""
        if self._outputs == ["X"] and abs(self._phase) > 20:
            return (
                f"The lock-in's signal lies {self._phase:.0f}° from X, which loses some of it; "
                "press Auto Phase with the light on."
            )
        return None

    def _connect(self) -> Any:
        return open_resource(self._settings.address, self._ending, self._settings.baud_rate)

    def _read_panel(self) -> None:
        step, slope = int(self._number("OFLT?")), int(self._number("OFSL?"))
        if not (0 <= step <= 19 and 0 <= slope <= 3):
            raise ReadingFailed("The lock-in's filter is unknown; check that it is an SR830.")
        time_constant = 1e-5 * 10 ** (step // 2) * (3 if step % 2 else 1)
        if time_constant > _LONGEST_TIME_CONSTANT:
            raise InstrumentError(
                f"With a time constant of {time_constant:g} s each pattern would take minutes; "
                "shorten it on the lock-in's panel."
            )
        self._wait = _SETTLING[slope] * time_constant
        self._state |= {"time_constant": time_constant, "db_per_octave": 6 * (slope + 1)}

    def _sample(self) -> complex:
        """X and Y of one instant."""
        x, _, y = self._link.query("SNAP? 1,2").partition(",")
        with if_garbled(self._link.distrust):
            return complex(parse_number(x, _NAME), parse_number(y, _NAME))

    def _number(self, query: str) -> float:
        with if_garbled(self._link.distrust):
            return parse_number(self._link.query(query), _NAME)
