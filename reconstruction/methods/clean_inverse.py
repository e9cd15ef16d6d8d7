"""When the plain inverse is the best picture, so that no method with a prior may do worse."""

from typing import NamedTuple, Self

import numpy as np

from ..measurement import System
from .inverse import inverses

# With more noise than this share of the readings' variation, a prior always helps.
_CLEAN = 0.03
# An error below this share of the picture's contrast is under half a grey level of 255.
_INVISIBLE_ERROR = 0.003
# Removing all the noise moves an image by one error; a square matrix's error is less certain.
_REACH, _REACH_OF_A_MATRIX = 1.3, 3
# Noise takes no pixel this many errors below zero; a drift or a wrong reading does.
_BELOW_ZERO = 6
# What the patterns may lose of a random image, and still count as determining it.
_LOST = 0.01


class CleanInverse(NamedTuple):
    """The plain inverse of a scan that determines every pixel and has only faint noise."""

    image: np.ndarray
    error: float
    """The root mean square error that the noise gives it."""
    reach: float
    """Taking that noise out moves the image less than this."""

    @classmethod
    def of(cls, system: System, noise: float) -> Self | None:
        if not system.complete or noise > _CLEAN * system.variation:
            return None
        image, *draws, lost = inverses(system)
        error = noise * float(np.mean([_spread(draw) for draw in draws]))
        # The second lowest pixel, since the lowest may be the one that is always lit.
        negative = -np.sort(image.ravel() * np.sign(image.mean()))[min(1, image.size - 1)]
        allowed = _BELOW_ZERO * error + _INVISIBLE_ERROR * image.std()
        if _spread(lost) > _LOST or (system.mean_response.any() and negative > allowed):
            return None
        reach = (_REACH if system.operator.orthogonal else _REACH_OF_A_MATRIX) * error
        unit = system.unit
        return cls(system.anchored(image * unit), noise * float(np.std(draws)) * unit, reach * unit)

    @property
    def is_exact(self) -> bool:
        """Whether no prior could visibly improve on it."""
        return self.error <= _INVISIBLE_ERROR * self.image.std()

    def beats(self, other: np.ndarray) -> bool:
        """Whether the other image has moved further from this one than denoising explains."""
        return _spread(other - self.image) > self.reach


def _spread(image: np.ndarray) -> float:
    """The standard deviation without the wildest pixel, which may be the one that is always lit."""
    if image.size < 2:
        return 0.0
    return float(np.delete(image, np.abs(image - image.mean()).argmax()).std())
