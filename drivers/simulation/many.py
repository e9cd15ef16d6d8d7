"""Scans of many objects at once, for datasets and sweeps."""

from typing import Any, NamedTuple

import numpy as np

from ..protocols import Region
from . import effects
from .geometry import Stage, as_scenes
from .mishaps import Mishaps
from .settings import SimulationSettings

_DARK_READINGS = 8


class SimulatedReadings(NamedTuple):
    readings: np.ndarray
    """Watts, (objects, patterns)."""
    dark: np.ndarray
    """Per object, the mean of a few readings with all mirrors off."""
    all_on: np.ndarray
    truth: np.ndarray
    """The objects at the patterns' size."""
    response: np.ndarray
    """Gain and illumination, (rows, columns): `image / response` compares with the truth."""


def simulate_readings(
    patterns: Any,
    scenes: np.ndarray,
    settings: SimulationSettings | None = None,
    rng: np.random.Generator | None = None,
    period: float = 0.02,
) -> SimulatedReadings:
    """What the simulated bench reads for a stack of `scenes`, one pattern each `period` seconds.

    `patterns` is a pattern set or an array. Pass one `rng` to successive calls, or they all get
    the same noise.
    """
    settings = settings or SimulationSettings()
    if settings.channels > 1:
        raise ValueError(
            "Sweeps and simulated datasets are grey; leave out the simulation key channels, or "
            "take each run with a scan."
        )
    rng = rng or np.random.default_rng(settings.seed)
    count, rows, columns = patterns.shape
    shape, field = (rows, columns), Region()
    stage = Stage(as_scenes(scenes, 3), shape, field, settings)
    weights = stage.weights(shape, field)
    if isinstance(patterns, np.ndarray):
        levels = np.tensordot(weights, patterns, ((1, 2), (1, 2)))
    else:
        levels = patterns.forward(weights)
    leak, all_on = stage.leak[:, None], stage.all_on[:, None]
    levels = levels + leak
    mean = effects.mean_signal(settings, levels.mean(axis=1, keepdims=True))

    levels = effects.settle(levels, stage.leak, period, settings.settling)
    late = settings.lag + int(settings.delay / period)
    levels = np.hstack([np.repeat(leak, late, axis=1), levels])[:, :count]
    index = np.broadcast_to(np.arange(count), levels.shape)
    span = max(count - 1, 1)
    gain = effects.source_gain(settings, index, span, rng)
    mishaps = Mishaps(settings, rng, stage.leak)
    if mishaps.wanted:
        levels = mishaps.disturb(levels, gain, effects.progress(index[0], span), mean)
    else:
        levels = levels * gain
    levels = levels + mean * effects.room_change(settings, index, span)

    light = np.hstack([levels, all_on, np.repeat(leak, _DARK_READINGS, axis=1)])
    light += mean * effects.hum(settings, np.arange(light.shape[1]) * period, period / 2)
    values = effects.detect(settings, light, mean, all_on, rng)
    return SimulatedReadings(
        readings=values[:, :count],
        dark=values[:, count + 1 :].mean(axis=1),
        all_on=values[:, count],
        truth=stage.truth(shape, field),
        response=stage.response(shape, field),
    )
