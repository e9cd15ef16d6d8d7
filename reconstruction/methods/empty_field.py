"""Tell a picture from the blotches that any method finds in the noise of an empty field."""

import math

import numpy as np

from ..measurement import System
from .gradient import Gradient

# Noise lines up with a picture by this much for each unit of its total variation: with white
# patterns, and at most. What is left of the best patch among N pixels is under this many times ln N
# variances. The first two were set on 1,900 noisy scans of the objects in
# `benchmarks/random_scans.py`, and the last on 1,500 empty fields and 1,000 generated scenes.
_BY_CHANCE, _MOST_BY_CHANCE, _NOISE_PEAK = 0.3, 0.8, 2
# Of the image's level, in single precision.
_ROUNDING = 1e-5


def shows_nothing(system: System, image: np.ndarray, noise: float) -> bool:
    """Whether the image, at its best contrast, fits no better than one found in pure noise."""
    if is_flat(image):
        return True
    detail = image.ravel() - image.mean()
    detail = (detail / np.abs(detail).max()).astype(np.float32)
    fitted = system.beyond_flat(system.forward(detail))
    roughness = float(Gradient(system.operator.image_shape).sizes(detail).sum())
    power = float(fitted @ fitted)
    gain = math.sqrt(power / float(detail @ detail))
    # Smoothing suits an average pixel, so it leaves more noise where coarse patterns are strong.
    share = min(_BY_CHANCE * gain / math.sqrt(system.pixel_power), _MOST_BY_CHANCE)
    chance = share * noise * gain * roughness
    agreement = max(abs(float(system.values @ fitted)) - chance, 0)
    return agreement**2 < _NOISE_PEAK * math.log(len(detail)) * noise**2 * power


def is_flat(image: np.ndarray) -> bool:
    return bool(np.abs(image - image.mean()).max() <= _ROUNDING * abs(image.mean()))


def flat_field(system: System) -> np.ndarray:
    return np.full(system.operator.image_shape, system.level_of(system.values) * system.unit)
