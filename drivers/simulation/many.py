"""Scans of many objects at once, for datasets and sweeps."""

from typing import Any, NamedTuple

import numpy as np

from ..protocols import Region
from . import effects
from .geometry import Stage, as_scenes
from .mishaps import Mishaps
from .settings import SimulationSettings
from .spectrum import as_planes, mixing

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
    the same noise. With channels, scenes may have planes. Readings then have the channels as their
    last axis, and pictures have them before the rows.
    """
    settings = settings or SimulationSettings()
    rng = rng or np.random.default_rng(settings.seed)
    count, rows, columns = patterns.shape
    shape, field = (rows, columns), Region()
    width = settings.channels
    scenes = np.array([as_planes(scene, width) for scene in scenes]) if width > 1 else scenes
    stage = Stage(as_scenes(scenes, 3 + (width > 1)), shape, field, settings)
    weights = stage.weights(shape, field).reshape(-1, *shape)
    if isinstance(patterns, np.ndarray):
        levels = np.tensordot(weights, patterns, ((1, 2), (1, 2)))
    else:
        levels = patterns.forward(weights)
    objects, planes = len(scenes), len(weights) // len(scenes)
    shares = mixing(planes, width) / width
    # From here on, arrays are (objects, channels, time).
    levels, leak, all_on = (
        shares @ each.reshape(objects, planes, -1) for each in (levels, stage.leak, stage.all_on)
    )
    levels = levels + leak
    mean = effects.mean_signal(settings, levels.mean(axis=(1, 2), keepdims=True))

    levels = effects.settle(levels, leak[..., 0], period, settings.settling)
    late = settings.lag + int(settings.delay / period)
    levels = np.dstack([np.repeat(leak, late, axis=2), levels])[..., :count]
    index = np.broadcast_to(np.arange(count), (objects, 1, count))
    span = max(count - 1, 1)
    gain = effects.source_gain(settings, index, span, rng)
    mishaps = Mishaps(settings, rng, leak[..., 0], (objects, 1))
    if mishaps.wanted:
        levels = mishaps.disturb(levels, gain, effects.progress(index[0, 0], span), mean)
    else:
        levels = levels * gain
    levels = levels + mean * effects.room_change(settings, index, span)

    light = np.dstack([levels, all_on, np.repeat(leak, _DARK_READINGS, axis=2)])
    light += mean * effects.hum(settings, np.arange(light.shape[2]) * period, period / 2)
    values = effects.detect(settings, light, mean, all_on.max(axis=1, keepdims=True), rng)
    values, truth = values.swapaxes(1, 2) if width > 1 else values[:, 0], stage.truth(shape, field)
    return SimulatedReadings(
        readings=values[:, :count],
        dark=values[:, count + 1 :].mean(axis=1),
        all_on=values[:, count],
        truth=np.einsum("cp,opyx->ocyx", shares * width, truth) if width > 1 else truth,
        response=stage.response(shape, field) / width,
    )
