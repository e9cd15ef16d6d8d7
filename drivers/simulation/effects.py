"""What source, room and detector do to the light. Each works on one reading or on arrays."""

import math
from typing import Any

import numpy as np

from .settings import SimulationSettings

Values = Any
"""A float or an array of them."""


def progress(index: Values, span: float) -> Values:
    """The share of a scan of `span` readings that is done at reading `index`."""
    return np.minimum(index / span, 1)


def source_gain(
    settings: SimulationSettings, index: Values, span: float, rng: np.random.Generator
) -> Values:
    """The source's relative power at reading `index` of a scan of `span` readings."""
    gain = 1 + settings.drift * progress(index, span)
    if settings.source_step:
        gain = gain * (1 + settings.source_step * (progress(index, span) > settings.fault_at))
    if settings.flicker:
        gain = gain * (1 + settings.flicker * np.sin(math.tau * index / settings.flicker_period))
    if settings.jitter:
        gain = gain * np.abs(rng.normal(1, settings.jitter, np.shape(index)))
    return gain


def room_change(settings: SimulationSettings, index: Values, span: float) -> Values:
    """What the room light has gained by reading `index`, over the mean signal."""
    if not (settings.room_drift or settings.room_step):
        return 0.0
    done = progress(index, span)
    return settings.room_drift * done + settings.room_step * (done > settings.fault_at)


def hum(settings: SimulationSettings, start: Values, duration: float) -> Values:
    """The room light's ripple averaged over a reading, over the mean signal."""
    if not settings.hum:
        return 0.0
    frequency = settings.hum_frequency
    ripple = np.sin(math.tau * frequency * (start + duration / 2)) * np.sinc(frequency * duration)
    return settings.hum * (1 + ripple)


def mean_signal(settings: SimulationSettings, signal: Values) -> Values:
    """The level that noise and room light scale with. A black object still has some of both."""
    return np.maximum(signal, 1e-9 * settings.power)


def detect(
    settings: SimulationSettings,
    light: Values,
    mean: Values,
    all_on: Values,
    rng: np.random.Generator,
) -> Values:
    """Add room light and noise to `light`, whose mean over the scan is `mean`, and limit it."""
    size = np.shape(light) or None
    room = settings.background * mean
    reading = light + room
    if settings.snr_db is not None:
        fluctuating = mean * 10 ** (-settings.snr_db / 10)
        reading = reading + fluctuating * rng.uniform(0, 2, size)
        room = room + fluctuating
    level = mean + room
    if settings.photons is not None:
        photon = level / settings.photons
        reading = photon * rng.poisson(np.maximum(reading, 0) / photon)
    elif settings.noise:
        variance = 1 - settings.shot + settings.shot * abs(reading) / level
        reading = reading + settings.noise * level * variance**0.5 * rng.standard_normal(size)
    if settings.soft_limit is not None:
        limit = settings.soft_limit * np.maximum(all_on + room, level)
        reading = limit * np.tanh(reading / limit)
    if settings.coarse:
        reading = settings.coarse * mean * np.round(reading / (settings.coarse * mean))
    if settings.saturation is not None:
        reading = np.minimum(reading, settings.saturation * (all_on + room))
    return reading


def settle(levels: np.ndarray, before: Values, wait: float, constant: float) -> np.ndarray:
    """What a slow detector reads `wait` after each step of `levels`, along the last axis."""
    return remember(levels, before, math.exp(-wait / constant) if constant else 0.0)


def remember(levels: np.ndarray, before: Values, kept: float) -> np.ndarray:
    """Readings of `levels`, along the last axis, that each keep a share of the one before."""
    if not kept:
        return levels
    settled = np.empty_like(levels)
    for step in range(levels.shape[-1]):
        before = settled[..., step] = levels[..., step] * (1 - kept) + before * kept
    return settled


class SlowResponse:
    """A level that follows its target after a delay, with a time constant."""

    def __init__(self, delay: float, constant: float) -> None:
        self._delay, self._constant = delay, constant
        self._steps: list[tuple[float, Values]] = []
        self.target: Values = 0.0

    def step(self, time: float, target: Values, delay: float = 0.0) -> None:
        if delay or self._delay or self._constant:
            settled = time - 30 * self._constant
            self._steps = [step for step in self._steps if step[0] > settled]
            self._steps.append((time + delay + self._delay, target - self.target))
        self.target = target

    def mean(self, start: float, end: float) -> Values:
        end = max(end, start + 1e-6)
        late = sum(
            change * (self._owed(end - time) - self._owed(start - time))
            for time, change in self._steps
        )
        return self.target - late / (end - start)

    def _owed(self, elapsed: float) -> float:
        """The integral of the part of a unit step that has not arrived."""
        if elapsed <= 0:
            return elapsed
        return -self._constant * math.expm1(-elapsed / self._constant) if self._constant else 0.0
