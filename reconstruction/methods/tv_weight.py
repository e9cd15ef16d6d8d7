"""The weight of total variation, from the noise and from how the picture turns out.

    weight = 0.5 * noise * (noise / slope) ** 0.3

Here noise is what reaches one pixel, and slope is about the picture's mean gradient. So
a grating is smoothed less than a mask, and an empty field ever more.

Where only a ceiling on the noise is known, the solver's own misfit may lower the weight, as in the
square-root lasso: the misfit settles near the noise, or shrinks to nothing when the readings can be
explained exactly.

The constants were fitted for the best PSNR on `benchmarks/random_scans.py`, from seed 100,000, and
on eight of scikit-image's photographs. None of the test targets was among them.
"""

import math
from typing import NamedTuple

from ..measurement import System

_WEIGHT, _POWER = 0.5, 0.3
# Few random patterns leave the picture's slope below the object's.
_SPARSE_POWER = 0.13
# A picture fits some of the noise, so its misfit is up to this factor below it.
_GENEROUS = 1.3
# Added to misfit / slope. Without it, a falling weight would lower the misfit without end.
_KNEE = 0.5
# Coarse patterns, such as pink ones, leave a smaller misfit at the best weight.
_COARSENESS_POWER = 0.05
# Noise drowns a picture whose misfit is this many times its contrast.
_DROWNING = 6


class _MisfitRule(NamedTuple):
    """The weight is about `factor` * misfit * (misfit / slope) ** `power`."""

    factor: float
    power: float
    count_power: float
    """Of the number of readings over 256: few prove little, and are better left sharp."""
    ratio_power: float


_RANDOM = _MisfitRule(0.67, 0.08, 0, 0)
# The ceiling is close to the noise for these, so the misfit needs to be far below it to count.
_ORTHOGONAL = _MisfitRule(0.82, 0.29, 0.2, 0.15)


class Draft(NamedTuple):
    """A picture in the making, in the terms of `Scaling`."""

    misfit: float
    slope: float
    contrast: float


class WeightRule:
    """Weights are in multiples of the system's `pixel_power`."""

    def __init__(self, system: System, most_noise: float, variation: float) -> None:
        self._variation = variation
        operator = system.operator
        self._most_noise, self._is_known = most_noise, system.noise is not None
        ratio = min(system.ratio, 1)
        self._noise_factor = _WEIGHT * (1 if operator.orthogonal else ratio**_SPARSE_POWER)
        self._rule = rule = _ORTHOGONAL if operator.orthogonal else _RANDOM
        self._misfit_factor = (
            rule.factor
            * (system.known / 256) ** rule.count_power
            * ratio**rule.ratio_power
            * max(operator.coarseness(system.count), 1) ** _COARSENESS_POWER
        )

    def noise(self, misfit: float) -> float:
        """The noise if it is known, and else a generous guess from how well the picture fits."""
        if self._is_known:
            return self._most_noise
        return min(self._variation, _GENEROUS * min(self._most_noise, misfit))

    def weight(self, picture: Draft) -> float:
        misfit, slope, contrast = (max(value, 1e-9) for value in picture)
        most = self._noise_factor * self._most_noise * (self._most_noise / slope) ** _POWER
        if self._is_known:
            return most
        noisiness = (misfit / slope + _KNEE) ** self._rule.power
        drowned = math.sqrt(1 + misfit / (_DROWNING * contrast))
        return min(most, self._misfit_factor * misfit * noisiness * drowned)
