"""The weight of total variation, from the noise. The constants were fitted on generated scenes.

The best weight is close to the noise that reaches one pixel through A'. Where the noise is
unknown, the solver's own misfit stands in for it, as in the square-root lasso: the misfit settles
near the noise, or shrinks to nothing when the readings can be explained exactly.
"""

import math
import operator
from typing import NamedTuple

from ..measurement import System
from .scaling import Scaling


class _Rule(NamedTuple):
    """log(weight / pixel noise) is linear in these logs, and in the product of the first two."""

    constant: float
    noisiness: float
    coarseness: float
    both: float
    ratio: float


_FROM_NOISE = _Rule(0.3, 0.33, 0.13, -0.02, 0.14)
_FROM_MISFIT = _Rule(-0.11, 0.1, 0.08, 0.01, -0.06)
# A misfit above this share of a typical reading is more often fine detail than noise.
_USUAL_NOISE = 0.03
_DOUBT = 0.5
# With few readings the misfit says little, and the picture is better left sharp.
_FEW = 8


class WeightRule:
    """Weights are in multiples of the system's `pixel_power`."""

    def __init__(self, system: System, scaling: Scaling) -> None:
        rows, columns = system.operator.image_shape
        self._ratio = system.known / (rows * columns)
        self._coarseness = scaling.coarseness
        self._trust = system.known / (system.known + _FEW)
        self._pixel_power = system.pixel_power
        reading = max(scaling.mean, 0.2) * math.sqrt(system.operator.row_power * rows * columns)
        self._usual_noise = _USUAL_NOISE * reading

    def from_noise(self, noise: float) -> float:
        return self._apply(_FROM_NOISE, noise)

    def from_misfit(self, misfit: float) -> float:
        noise = misfit / max(1, misfit / self._usual_noise) ** _DOUBT
        return self._trust * self._apply(_FROM_MISFIT, noise)

    def _apply(self, rule: _Rule, noise: float) -> float:
        pixel_noise = noise / math.sqrt(self._pixel_power)
        noisiness = math.log(min(max(pixel_noise / 3, 0.05), 30))
        coarseness = math.log(self._coarseness)
        terms = (1, noisiness, coarseness, noisiness * coarseness, math.log(self._ratio))
        return pixel_noise * math.exp(sum(map(operator.mul, rule, terms)))
