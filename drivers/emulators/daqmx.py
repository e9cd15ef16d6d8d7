"""A 16-bit, 1 MS/s multiplexed DAQ behind the calls of the nidaqmx package.

Its faults: `timeout` is error -200284, and `garble` spoils the trigger line of a batch (one
pulse lost) or overflows the device in a stepped reading.
"""

import math
from collections.abc import Callable
from enum import Enum
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np

from ..clock import Clock
from ..simulation import LightPort, Optics, Pulses
from .faults import Faults
from .light import measure, share_out

_RANGES = (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0)
_FASTEST = 1e6
_TIMEBASE = 100e6
_LOGIC_HIGH = 3.3
_START_TIME = 0.001
_DIFFERENTIAL_INPUTS = 8
"""Of 16. Each pairs with one of the upper eight, and is differential unless told otherwise."""


class Error(Exception):
    pass


class DaqError(Error):
    def __init__(self, message: str, error_code: int) -> None:
        super().__init__(message)
        self.error_code = error_code


class _Wire(NamedTuple):
    port: LightPort
    is_trigger: bool
    inverted: bool
    has_minus_lead: bool = True
    place: tuple[int, int] = (0, 1)
    """Which of how many photodiodes at its port."""


class DaqmxEmulator:
    errors = SimpleNamespace(Error=Error, DaqError=DaqError)
    constants = SimpleNamespace(
        TerminalConfiguration=Enum("TerminalConfiguration", "DEFAULT RSE NRSE DIFF PSEUDO_DIFF"),
        AcquisitionType=Enum("AcquisitionType", "FINITE CONTINUOUS"),
        TaskMode=Enum("TaskMode", "TASK_COMMIT"),
    )
    stream_readers = SimpleNamespace(AnalogMultiChannelReader=lambda stream: stream)
    units_per_watt = 2000.0
    _benches: ClassVar[WeakValueDictionary[int, Any]] = WeakValueDictionary()

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.faults = Faults()
        self.rise_time = 1.5e-6
        """Time constant of the photodiode's amplifier."""
        self.differential_ranges: tuple[float, ...] = ()
        """Wider ranges that a single-ended input lacks, as on a USB-6009."""
        self.ghosting = 0.0
        """Share of the trigger's voltage that the multiplexer carries over into a signal."""
        self.switching_time = 1e-9
        """Time constant with which the converter's amplifier settles on another range."""
        self.system = SimpleNamespace(Device=self._device, PhysicalChannel=self._channel)
        self.wires: dict[str, _Wire] = {}
        self.lines: dict[str, Callable[[bool], None]] = {}
        self.reserved: dict[str, Task] = {}
        self.noise = np.random.default_rng(0).standard_normal(4099)

    @classmethod
    def on(cls, clock: Clock) -> Self:
        """The one library that detector, monitor and shutter of a bench share."""
        return cls._benches.setdefault(id(clock), cls(clock))

    def wire_photodiodes(
        self, channels: list[str], port: LightPort, inverted: bool, has_minus_lead: bool
    ) -> None:
        for index, channel in enumerate(channels):
            place = index, len(channels)
            self.wires[channel] = _Wire(port, False, inverted, has_minus_lead, place)

    def wire_trigger(self, channel: str, port: LightPort, active_low: bool) -> None:
        self.wires.setdefault(channel, _Wire(port, True, active_low))

    def wire_shutter(self, line: str, optics: Optics, open_when_low: bool) -> None:
        self.lines[line] = lambda high: optics.set_shutter(high != open_when_low)

    def Task(self) -> Task:
        return Task(self)

    def check_cable(self) -> None:
        if self.faults.unplugged:
            raise DaqError("Device cannot be accessed.", -201003)

    def _channel(self, name: str) -> SimpleNamespace:
        modes = ["RSE", "NRSE"] + ["DIFF"] * _has_pair(name)
        return SimpleNamespace(
            ai_term_cfgs=[self.constants.TerminalConfiguration[m] for m in modes]
        )

    def _device(self, name: str) -> SimpleNamespace:
        self.check_cable()
        return SimpleNamespace(
            product_type="Emulated DAQ",
            serial_num=1,
            ai_max_multi_chan_rate=_FASTEST,
            ai_simultaneous_sampling_supported=False,
            ai_voltage_rngs=[
                limit for top in _RANGES + self.differential_ranges for limit in (-top, top)
            ],
        )


def _has_pair(channel: str) -> bool:
    return int(channel.rpartition("ai")[2]) < _DIFFERENTIAL_INPUTS


class Task:
    """Also stands in for its own channel lists, timing and stream."""

    def __init__(self, daq: DaqmxEmulator) -> None:
        self.ai_channels = self.do_channels = self.timing = self.in_stream = self
        self.samp_clk_rate = 1000.0
        self._daq = daq
        self._inputs: list[tuple[_Wire, float]] = []
        self._floating: list[int] = []
        self._device = self._line = ""
        self._continuous, self._buffer = False, 0
        self._started_at: float | None = None
        daq.faults.handles += 1

    def add_ai_voltage_chan(
        self, physical_channel: str, *, terminal_config: Enum, min_val: float, max_val: float
    ) -> None:
        self._daq.check_cable()
        if physical_channel not in self._daq.wires:
            raise DaqError("Physical channel specified does not exist on this device.", -200170)
        limit = max(-min_val, max_val)
        single_ended = terminal_config.name in ("RSE", "NRSE") or not _has_pair(physical_channel)
        ranges = _RANGES if single_ended else _RANGES + self._daq.differential_ranges
        if terminal_config.name == "PSEUDO_DIFF" or limit > ranges[-1]:
            raise DaqError("Requested value is not a supported value for this property.", -200077)
        top = next(top for top in ranges if top >= limit)
        if not (single_ended or self._daq.wires[physical_channel].has_minus_lead):
            self._floating.append(len(self._inputs))
        self._inputs.append((self._daq.wires[physical_channel], top))
        self._device = physical_channel.partition("/")[0]

    def add_do_chan(self, lines: str) -> None:
        self._daq.check_cable()
        self._line = lines

    def cfg_samp_clk_timing(self, rate: float, *, sample_mode: Enum, samps_per_chan: int) -> None:
        if rate * len(self._inputs) > _FASTEST * (1 + 1e-9):
            raise DaqError("Sample rate exceeds the maximum for the number of channels.", -200081)
        self.samp_clk_rate = _TIMEBASE / math.floor(_TIMEBASE / rate)
        self._continuous, self._buffer = sample_mode.name == "CONTINUOUS", samps_per_chan

    def control(self, action: Enum | None) -> None:
        self._daq.check_cable()
        if self._daq.reserved.setdefault(self._device, self) is not self:
            raise DaqError("The specified resource is reserved.", -50103)

    def start(self) -> None:
        self.control(None)
        if self._started_at is not None:
            raise DaqError("Operation cannot be performed while the task is running.", -200479)
        self._started_at = self._daq.clock.now()
        self._daq.clock.sleep(_START_TIME)
        if self._continuous:
            for wire, _ in self._inputs:
                wire.port.listen()

    def stop(self) -> None:
        self._started_at = None

    def close(self) -> None:
        self._daq.faults.handles -= 1
        if self._daq.reserved.get(self._device) is self:
            del self._daq.reserved[self._device]

    def write(self, data: bool) -> None:
        self._exchange()
        self._daq.lines[self._line](data)

    def read_many_sample(
        self, data: np.ndarray, number_of_samples_per_channel: int, timeout: float
    ) -> int:
        count, garbled = number_of_samples_per_channel, self._exchange()
        if data.shape != (len(self._inputs), count):
            raise DaqError("The array passed is not shaped correctly.", -200299)
        if self._started_at is None:
            raise DaqError("Samples will never be acquired: the task has stopped.", -200278)
        if count > self._buffer:
            raise DaqError("The application is not able to keep up with the hardware.", -200279)
        if self._continuous:
            self._record(data, self._started_at, lose_pulse=garbled)
        elif garbled:
            raise DaqError("Onboard device memory overflow.", -200361)
        else:
            self._hold(data)
        self._carry_over(data)
        # An open minus input charges up, and takes the difference with it.
        data[self._floating] -= 0.3 * np.sin(self._daq.clock.now())
        for row, (_, top) in zip(data, self._inputs, strict=True):
            step = top / 2**15
            codes = np.rint(row / step + np.resize(self._daq.noise, count))
            row[:] = step * np.clip(codes, -(2**15), 2**15 - 1)
        return count

    def _hold(self, data: np.ndarray) -> None:
        counts = {wire.port: wire.place[1] for wire, _ in self._inputs}
        seconds = data.shape[1] / self.samp_clk_rate
        watts = {port: measure(port, seconds, count) for port, count in counts.items()}
        for row, (wire, _) in zip(data, self._inputs, strict=True):
            row[:] = self._gain(wire) * watts[wire.port][wire.place[0]]

    def _carry_over(self, data: np.ndarray) -> None:
        between = 1 / (self.samp_clk_rate * len(self._inputs))
        left = math.exp(-between / self._daq.switching_time)
        for index, (_, top) in enumerate(self._inputs):
            if left and top != self._inputs[index - 1][1]:
                data[index] += left * (data[index - 1] - data[index])

    def _exchange(self) -> bool:
        self._daq.check_cable()
        fault = self._daq.faults.next()
        if fault == "timeout":
            raise DaqError("Some or all of the samples have not yet been acquired.", -200284)
        return fault == "garble"

    def _gain(self, wire: _Wire) -> float:
        return -self._daq.units_per_watt if wire.inverted else self._daq.units_per_watt

    def _record(self, data: np.ndarray, start: float, lose_pulse: bool) -> None:
        ports = {wire.port for wire, _ in self._inputs}
        heard = {port: port.take_pulses() for port in ports}
        for row, (wire, _) in zip(data, self._inputs, strict=True):
            row[:] = 0
            for train in heard[wire.port]:
                self._draw(row, wire, train, train.start - start, lose_pulse)
            if wire.is_trigger and wire.inverted:
                row[:] = _LOGIC_HIGH - row
        data[:-1] += self._daq.ghosting * data[-1]

    def _draw(
        self, row: np.ndarray, wire: _Wire, train: Pulses, offset: float, lose_pulse: bool
    ) -> None:
        rate, count = self.samp_clk_rate, len(train.values)
        first = math.ceil(offset * rate)
        last = min(math.ceil((offset + count * train.period) * rate), len(row))
        time = np.maximum(np.arange(first, last) / rate - offset, 0)
        pulse = np.minimum((time / train.period).astype(np.intp), count - 1)
        time -= pulse * train.period
        lit = time < train.width
        if wire.is_trigger:
            row[first:last] = _LOGIC_HIGH * (lit & ((pulse != count // 2) | (not lose_pulse)))
        else:
            risen = -np.expm1(-np.minimum(time / self._daq.rise_time, 40))
            index, inputs = wire.place
            spectra = train.values[:, None] if train.channels is None else train.channels
            watts = share_out(spectra, inputs)[pulse, index]
            row[first:last] = self._gain(wire) * watts * risen * lit
