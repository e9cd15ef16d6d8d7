"""The light's path. Simulated and emulated projectors light it; their detectors read it."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..clock import Clock, Pacer, VirtualClock
from ..protocols import Channel, Region
from . import effects
from .geometry import Shape, Stage
from .mishaps import Mishaps
from .settings import SimulationSettings
from .spectrum import as_planes, mixing, simulated_channels

_WHOLE = Region()
_MONITOR_SHARE = 0.05
_MONITOR_NOISE = 0.1
"""Of the bucket's relative noise: a monitor looks straight at the source."""


class Pulses(NamedTuple):
    """A train of trigger pulses, with the watts on a detector during each."""

    values: np.ndarray
    start: float
    period: float
    width: float
    channels: np.ndarray | None = None
    """(pulses, channels), where the light has several; `values` are then their sums."""


class LightPort(ABC):
    """A place where a detector can stand."""

    channels: tuple[Channel, ...] = simulated_channels(1)

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._heard: list[Pulses] | None = None

    @abstractmethod
    def measure(self, integration: float) -> float:
        """Watts, averaged over `integration` seconds."""

    def measure_channels(self, integration: float) -> np.ndarray:
        """As `measure`, with the watts in each of `channels`."""
        return np.array([self.measure(integration)])

    def listen(self) -> None:
        """Start keeping trigger pulses."""
        self._heard = []

    def take_pulses(self) -> list[Pulses]:
        """The pulses since `listen`."""
        heard, self._heard = self._heard or [], None
        return heard

    def hear(self, pulses: Pulses) -> None:
        if self._heard is not None:
            self._heard.append(pulses)


class Optics(LightPort):
    """Source, mirrors, object and bucket. With no scene, the light meets no object.

    With several channels, the light is followed in each of the object's planes, along the first
    axis of every array. The detector then spreads the planes over its channels.
    """

    def __init__(
        self,
        settings: SimulationSettings | None = None,
        scene: np.ndarray | None = None,
        clock: Clock | None = None,
    ) -> None:
        super().__init__(clock or VirtualClock())
        self.settings = settings = settings or SimulationSettings()
        self.channels = simulated_channels(settings.channels)
        self.source = 1.0
        self.shutter_open = True
        self._rng = np.random.default_rng(settings.seed)
        self._mishaps = Mishaps(settings, np.random.default_rng([settings.seed, 3]))
        self._pacer = Pacer()
        self._mixing = np.empty((0, 0))
        self._picture, self._region = np.zeros((1, 1)), _WHOLE
        self._shape, self._field = (64, 64), _WHOLE
        self._index, self._span, self._fill = 0, math.inf, 0.5
        self.gain = 1.0
        """The source's drift, flicker and jitter at the latest reading."""
        self.monitor = _Monitor(self)
        self.set_scene(scene)

    @property
    def beam(self) -> float:
        """Relative power that reaches the mirrors."""
        return self.source * self.shutter_open

    def set_scene(self, scene: np.ndarray | None) -> None:
        settings = self.settings
        self._scene = as_planes(np.ones((1, 1)) if scene is None else scene, settings.channels)
        planes = self._scene.shape[:-2]
        # Light that is still on its way stays, unless the new object has other planes.
        if self._mixing.shape[1] != math.prod(planes):
            self._mixing = mixing(math.prod(planes), settings.channels) / settings.channels
            self._response = effects.SlowResponse(settings.delay, settings.settling)
            self._late: deque[effects.Values] = deque(
                [np.zeros(planes) if planes else 0.0] * settings.lag
            )
        self._set_stage()

    def place(self, shape: Shape, field: Region) -> None:
        """Stretch the object over `field`, where patterns of `shape` land."""
        if (shape, field) != (self._shape, self._field):
            self._shape, self._field = shape, field
            self._set_stage()

    def begin_scan(self, exposures: int, fill: float = 0.5, done: int = 0) -> None:
        """Spread the drift over `exposures` readings of patterns that are `fill` on, on average."""
        self._index, self._fill = done, fill
        self._span = exposures - 1 if exposures > 1 else math.inf
        self._mishaps.mended = False
        self._mend()
        if done:
            # A resumed scan must not replay the noise of its first part.
            self._rng = np.random.default_rng([self.settings.seed, 2, done])
        self._scale_noise()

    def truth(self, shape: Shape, region: Region | None = None) -> np.ndarray:
        """The object's transmission in each pixel of a scan, and in each channel if several."""
        planes = self._stage.truth(shape, region or self._field)
        if planes.ndim == 2:
            return planes
        return np.tensordot(self._mixing * len(self.channels), planes, 1).astype(np.float32)

    def response(self, shape: Shape, region: Region | None = None) -> np.ndarray:
        """Watts per pixel of a clear object. Divide an image by it to compare it with `truth`.

        Channels share the power evenly, and this is one channel's part.
        """
        return self._stage.response(shape, region or self._field) / len(self.channels)

    def set_source(self, power: float) -> None:
        self.source = power
        self._mend()
        self._update()

    def set_shutter(self, is_open: bool) -> None:
        self.shutter_open = is_open
        self._mend()
        self._update()

    def illuminate(self, light: np.ndarray, region: Region = _WHOLE, delay: float = 0.0) -> None:
        """After `delay`, set the mirrors: a picture in 0..1 over `region`, and off elsewhere."""
        self._picture, self._region = light, region
        self._update(delay)

    def measure(self, integration: float) -> float:
        watts = self._measure(integration)
        return float(watts if len(self.channels) == 1 else watts.sum())

    def measure_channels(self, integration: float) -> np.ndarray:
        return np.atleast_1d(self._measure(integration))

    def play(
        self, lights: Iterable[np.ndarray], region: Region, period: float, pulse: float
    ) -> None:
        """Show pictures one `period` apart, with the trigger line high for `pulse` on each."""
        if isinstance(lights, np.ndarray):
            weights = self._weights_for(lights.shape[1:], region).astype(np.float32)
            passed = lights.reshape(len(lights), -1).astype(np.float32, copy=False) @ weights.T
            levels = self.beam * (self._stage.leak + passed.astype(float))
        else:
            levels = np.array([self._level(light, region) for light in lights])
        count, start = len(levels), self.clock.now()
        before, constant = self._response.target, self.settings.settling
        settled = effects.settle(levels.T, before, period / 2, constant).T
        queue = np.concatenate([np.reshape(self._late, (-1, *levels.shape[1:])), settled])
        self._late = deque(queue[count:])
        steps = np.arange(count)
        gain = effects.source_gain(self.settings, self._index + steps, self._span, self._rng)
        light = self._disturbed(self._in_channels(queue[:count].T), gain, self._index + steps)
        self._index += count
        values = self._detect(light, start + steps * period, period)
        self.clock.sleep(count * period)
        self._pace(count)
        if values.ndim == 1:
            self.hear(Pulses(values, start, period, pulse))
        else:
            self.hear(Pulses(values.sum(axis=0), start, period, pulse, values.T))
        self.monitor.hear(Pulses(self.monitor.power(gain), start, period, pulse))

    def _measure(self, integration: float) -> effects.Values:
        start = self.clock.now()
        self.clock.sleep(integration)
        self._pace(1)
        self._late.append(self._response.mean(start, start + integration))
        self.gain = float(effects.source_gain(self.settings, self._index, self._span, self._rng))
        light = self._disturbed(self._in_channels(self._late.popleft()), self.gain, self._index)
        self._index += 1
        return self._detect(light, start, integration)

    def _in_channels(self, planes: effects.Values) -> effects.Values:
        return planes if len(self.channels) == 1 else self._mixing @ planes

    def _set_stage(self) -> None:
        self._stage = Stage(self._scene, self._shape, self._field, self.settings)
        self._weights: dict[tuple[tuple[int, ...], Region], np.ndarray] = {}
        self._scale_noise()
        self._update()

    def _scale_noise(self) -> None:
        stage = self._stage
        signal = stage.leak + self._fill * (stage.all_on - stage.leak)
        # A detector's noise and its limit are the same in all of its channels.
        self._mean = float(effects.mean_signal(self.settings, np.mean(self._in_channels(signal))))
        self._all_on = float(np.max(self._in_channels(stage.all_on)))

    def _update(self, delay: float = 0.0) -> None:
        self._response.step(self.clock.now(), self._level(self._picture, self._region), delay)

    def _level(self, light: np.ndarray, region: Region) -> effects.Values:
        passed = self._weights_for(light.shape, region) @ light.ravel()
        level = self.beam * (self._stage.leak + passed)
        return level if level.ndim else float(level)

    def _weights_for(self, shape: tuple[int, ...], region: Region) -> np.ndarray:
        if (shape, region) not in self._weights:
            if len(self._weights) > 8:
                self._weights.clear()
            rows, columns = shape
            weights = self._stage.weights((rows, columns), region)
            self._weights[shape, region] = weights.reshape(*weights.shape[:-2], -1)
        return self._weights[shape, region]

    def _mend(self) -> None:
        """Whoever switches the light or resumes a scan has seen to a fault that had begun."""
        if effects.progress(self._index, self._span) > self.settings.fault_at:
            self._mishaps.mended = True

    def _disturbed(
        self, level: effects.Values, gain: effects.Values, index: effects.Values
    ) -> effects.Values:
        if self._mishaps.wanted:
            done = effects.progress(np.atleast_1d(index), self._span)
            in_time = level if np.ndim(index) else np.expand_dims(level, -1)
            light = self._mishaps.disturb(in_time, gain, done, self._mean)
            light = light.reshape(np.shape(level))
        else:
            light = level * gain
        return light + self._mean * effects.room_change(self.settings, index, self._span)

    def _detect(self, light: effects.Values, start: effects.Values, time: float) -> effects.Values:
        light = light + self._mean * effects.hum(self.settings, start, time)
        return effects.detect(self.settings, light, self._mean, self._all_on, self._rng)

    def _pace(self, readings: int) -> None:
        if self.settings.rate:
            self._pacer.wait(readings / self.settings.rate)


class _Monitor(LightPort):
    """A pick-off before the mirrors. It sees the source as the latest bucket reading did."""

    def __init__(self, optics: Optics) -> None:
        super().__init__(optics.clock)
        self._optics = optics
        self._rng = np.random.default_rng([optics.settings.seed, 1])

    def measure(self, integration: float) -> float:
        self.clock.sleep(integration)
        return float(self.power(self._optics.gain))

    def power(self, gain: effects.Values) -> effects.Values:
        settings = self._optics.settings
        noise = self._rng.normal(0, _MONITOR_NOISE * settings.noise, np.shape(gain))
        return _MONITOR_SHARE * settings.power * (self._optics.beam * gain + noise)
