"""Photodiodes on an NI-DAQ, stepped or triggered.

The trigger is recorded on another analog input. Clocking samples from it would read each
pattern at its first instant, before the light has settled.
"""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed
from ..links.daqmx import Daqmx
from ..protocols import Found
from ..simulation import LightPort
from .nidaq_settings import NiDaqSettings
from .pulses import average_pulses, check_pulses, find_pulses
from .readings import as_reading, named_channels, split_names

_TERMINALS = {
    "default": "DEFAULT",
    "differential": "DIFF",
    "rse": "RSE",
    "nrse": "NRSE",
    "pseudo-differential": "PSEUDO_DIFF",
}
_FASTEST = 500e3
_STEPPED_SAMPLES = 1000
_BATCH_SAMPLES = 8e6
_FEWEST_PER_PULSE, _ENOUGH_PER_PULSE = 8, 32
_FEWEST_PER_GAP, _ENOUGH_PER_GAP = 1.5, 2
"""Samples between two pulses. With fewer than one, some pairs of pulses look like one pulse."""
_MULTIPLEXER_SETTLING = 10e-6
"""Seconds that NI-DAQmx adds between two inputs' conversions, when the sample rate leaves room."""
_WAIT_FOR_PROJECTOR = 5.0
_CLIPPED = 0.999
_USUAL_RANGE = 10.0
"""Small USB devices list a wider one too, but refuse it on a single-ended input."""


class NiDaq:
    Settings = NiDaqSettings
    unit = "V"

    def __init__(
        self, settings: NiDaqSettings, library: Any = None, clock: Clock | None = None
    ) -> None:
        self.emulator = library
        self._settings = settings
        self._inputs = settings.inputs
        names = split_names(settings.names) or [one.partition("/")[2] for one in self._inputs]
        self.channels = named_channels(names, self.unit)
        self._daqmx = Daqmx(settings.device, library)
        self._clock = clock or Clock()
        self._leader = self
        self._members = [self]
        """The detectors in this one's task: a device runs only one at a time."""
        self._share: Any = None
        self._task: Any = None
        self._layout: tuple[Any, ...] = ()
        self._state: dict[str, Any] = {}
        self._ranges: list[float] = []
        self._top = self._rate = self._armed_at = self._period = self._highest_sample = 0.0
        self._integration, self._pulses, self._gap = 0.02, 0, math.inf
        self._terminals: dict[str, str] = {}

    @classmethod
    def emulated(cls, settings: NiDaqSettings, port: LightPort) -> Self:
        from ..emulators.daqmx import DaqmxEmulator

        emulator = DaqmxEmulator.on(port.clock)
        has_minus_lead = settings.terminal in ("differential", "default")
        emulator.wire_photodiodes(settings.inputs, port, settings.inverted, has_minus_lead)
        if settings.trigger_channel:
            emulator.wire_trigger(settings.trigger_channel, port, settings.trigger_active_low)
        return cls(settings, emulator, port.clock)

    @staticmethod
    def discover() -> list[Found]:
        with Daqmx("").calling() as daqmx:
            return [
                Found(f"{device.product_type} as {device.name}", {"channel": names[0]})
                for device in daqmx.system.System.local().devices
                if (names := device.ai_physical_chans.channel_names)
            ]

    @property
    def has_trigger(self) -> bool:
        return self._leader._settings.trigger_channel is not None

    def identity(self) -> str:
        return f"the DAQ {self._settings.device}"

    def join(self, detector: object) -> None:
        """As a monitor on the detector's device, be sampled with it and report what it took."""
        if isinstance(detector, NiDaq) and detector._settings.device == self._settings.device:
            if {*self._inputs} & {*detector._inputs, detector._settings.trigger_channel}:
                raise ValueError(f"The detector uses {self._settings.channel}; move the monitor.")
            self._leader = detector
            detector._members.append(self)

    def follow(self, projector: object) -> None:
        """Once open, ask the projector for gaps between its pulses that these samples show."""
        if self.has_trigger and (widen := getattr(projector, "widen_trigger_gap", None)):
            self._gap = widen(_ENOUGH_PER_GAP / self._leader._fastest(triggered=True))

    def open(self) -> None:
        with self._daqmx.calling() as daqmx:
            device = daqmx.system.Device(self._settings.device)
            self._ranges = sorted(top for top in device.ai_voltage_rngs if top > 0)
            self._state = {
                "model": device.product_type,
                "serial": f"{device.serial_num:08X}",
                "fastest_rate": device.ai_max_multi_chan_rate,
                "multiplexed": not device.ai_simultaneous_sampling_supported,
            }
            wired = filter(None, [*self._inputs, self._settings.trigger_channel])
            self._terminals = {name: self._terminal(daqmx, name) for name in wired}
        self.set_range(None)

    def close(self) -> None:
        task, self._task, self._layout = self._task, None, ()
        self._daqmx.close_task(task)

    def describe(self) -> dict[str, Any]:
        return (
            self._settings.model_dump(mode="json")
            | self._state
            | {"range": self._top, "terminals": self._terminals}
        )

    def set_integration(self, seconds: float) -> float:
        self._integration = max(seconds, 1e-4)
        return self._integration if self._leader is self else 0.0

    def set_range(self, peak: float | None) -> float | None:
        fixed, widest = self._settings.voltage_range, self._ranges[-1]
        if fixed and fixed > widest:
            raise InstrumentError(f"The DAQ's widest range is {widest:g} V; lower voltage_range.")
        if peak is None:
            self._highest_sample, peak = 0.0, _USUAL_RANGE
        # Chopped light, as from a colour wheel, has samples far above a reading.
        automatic = min(max(abs(peak), 1.2 * self._highest_sample), _USUAL_RANGE)
        self._top = self._range_for(fixed or automatic)
        return self._top

    def read(self) -> float | np.ndarray:
        if self._leader is self or np.ndim(self._share) != 1:
            self._leader._read_together()
        values, self._share = self._share, None
        return as_reading(
            values,
            f"{self._settings.channel} is over its {self._top:g} V range; "
            "lower the amplifier's gain or raise the range.",
        )

    def arm(self, pulses: int, period: float) -> None:
        if self._leader is not self:
            return
        needed = max(_ENOUGH_PER_PULSE / period, _ENOUGH_PER_GAP / self._gap)
        rate = min(self._rate_for(needed, triggered=True), _BATCH_SAMPLES / (pulses * period))
        if rate * self._gap < _FEWEST_PER_GAP:
            raise InstrumentError(
                f"At {rate / 1e3:.3g} kHz an input, the DAQ would miss the "
                f"{1e6 * self._gap:.0f} µs gap between this projector's pulses; it needs "
                f"{_ENOUGH_PER_GAP / self._gap / 1e3:.3g} kHz, so raise sample_rate, use fewer "
                "inputs or a faster DAQ, or scan stepped."
            )
        if rate * period < _FEWEST_PER_PULSE:
            raise InstrumentError(
                f"The DAQ is too slow for {1 / period:.0f} patterns a second; make the pattern "
                f"period at least {1e6 * _FEWEST_PER_PULSE / rate:.0f} µs."
            )
        buffer = math.ceil(rate * (pulses * period + _WAIT_FOR_PROJECTOR))
        self._pulses, self._period = pulses, period
        with self._daqmx.calling():
            self._configure(rate, buffer, triggered=True)
            self._armed_at = self._clock.now()
            self._task.start()

    def collect(self, exact: bool = True) -> np.ndarray:
        if self._leader is self:
            self._collect_together(exact)
        values, self._share = self._share, None
        if np.ndim(values) != 2:
            raise ReadingFailed("The monitor has no batch, because the detector's was lost.")
        return values.T if len(values) > 1 else values[0]

    def _read_together(self) -> None:
        rate = min(self._rate_for(0.0, triggered=False), _STEPPED_SAMPLES / self._integration)
        count = max(round(rate * self._integration), 2)
        with self._daqmx.calling():
            self._configure(rate, count, triggered=False)
            self._task.start()
        for member, volts in self._by_member(self._fetch(count)):
            highest = np.abs(volts).max(axis=1)
            member._highest_sample = max(member._highest_sample, highest.max())
            clipped = highest >= _CLIPPED * member._top
            member._share = np.where(clipped, np.inf, member._sign * volts.mean(axis=1))

    def _collect_together(self, exact: bool) -> None:
        settings = self._settings
        # A USB device hands over samples late, so ask for all up to now, not for those at hand.
        elapsed = self._clock.now() - self._armed_at + 2 * self._period
        samples = self._fetch(math.ceil(elapsed * self._rate))
        high = (samples[-1] > settings.trigger_threshold) != settings.trigger_active_low
        starts, ends = find_pulses(high)
        if exact:
            check_pulses(starts, ends, self._pulses)
        discard = None if settings.discard is None else math.ceil(settings.discard * self._rate)
        for member, signal in self._by_member(samples):
            volts = average_pulses(signal, starts, ends, discard, _CLIPPED * member._top)
            member._highest_sample = max(member._highest_sample, signal.max(), -signal.min())
            member._share = np.where(np.isinf(volts), np.inf, member._sign * volts)

    @property
    def _sign(self) -> float:
        return -1.0 if self._settings.inverted else 1.0

    def _range_for(self, volts: float) -> float:
        return next((top for top in self._ranges if top >= volts), self._ranges[-1])

    def _terminal(self, daqmx: Any, name: str) -> str:
        """NI's own default is differential on the low inputs, where a single wire floats."""
        if self._settings.terminal != "automatic":
            return _TERMINALS[self._settings.terminal]
        offered = daqmx.system.PhysicalChannel(name).ai_term_cfgs
        return "RSE" if daqmx.constants.TerminalConfiguration["RSE"] in offered else "DEFAULT"

    def _task_inputs(self, triggered: bool) -> list[tuple[str, str, float]]:
        """Name, terminal mode and range of each input that is sampled. The trigger is last."""
        inputs = [(one, name, one._top) for one in self._members for name in one._inputs]
        if triggered:
            trigger = self._settings.trigger_channel or ""
            inputs.append((self, trigger, self._range_for(_USUAL_RANGE)))
        return [(name, one._terminals[name], top) for one, name, top in inputs]

    def _by_member(self, samples: np.ndarray) -> Iterator[tuple[Self, np.ndarray]]:
        ends = np.cumsum([len(member._inputs) for member in self._members])
        return zip(self._members, np.split(samples, ends), strict=False)

    def _fastest(self, triggered: bool) -> float:
        sharing = len(self._task_inputs(triggered)) if self._state["multiplexed"] else 1
        return min(self._state["fastest_rate"] / sharing, self._settings.sample_rate or _FASTEST)

    def _rate_for(self, needed: float, triggered: bool) -> float:
        """Switching between ranges at top speed carries each input over into the next."""
        fastest, tops = self._fastest(triggered), [top for *_, top in self._task_inputs(triggered)]
        if self._settings.sample_rate or not self._state["multiplexed"] or len(set(tops)) == 1:
            return fastest
        settled = 1 / (len(tops) * (1 / self._state["fastest_rate"] + _MULTIPLEXER_SETTLING))
        return min(max(settled, needed), fastest)

    def _configure(self, rate: float, samples: int, triggered: bool) -> None:
        """Making a task is slow, so one is kept for as long as it fits."""
        for member in self._members:
            member._share = None
        inputs = self._task_inputs(triggered)
        layout = rate, samples, inputs
        if layout == self._layout:
            self._task.stop()
            return
        self.close()
        with self._daqmx.calling() as daqmx:
            constants = daqmx.constants
            self._task = task = daqmx.Task()
            for channel, terminal_mode, top in inputs:
                terminal = constants.TerminalConfiguration[terminal_mode]
                task.ai_channels.add_ai_voltage_chan(
                    channel, terminal_config=terminal, min_val=-top, max_val=top
                )
            mode = constants.AcquisitionType["CONTINUOUS" if triggered else "FINITE"]
            task.timing.cfg_samp_clk_timing(rate, sample_mode=mode, samps_per_chan=samples)
            task.control(constants.TaskMode["TASK_COMMIT"])
            self._rate, self._layout = task.timing.samp_clk_rate, layout

    def _fetch(self, count: int) -> np.ndarray:
        if self._task is None:
            raise ReadingFailed("The DAQ was not armed for this batch.")
        samples = np.empty((len(self._layout[-1]), count))
        try:
            with self._daqmx.calling() as daqmx:
                reader = daqmx.stream_readers.AnalogMultiChannelReader(self._task.in_stream)
                reader.read_many_sample(samples, count, timeout=2 + self._integration)
                self._task.stop()
        except InstrumentError:
            self.close()
            raise
        return samples
