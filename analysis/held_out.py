"""How well the image on show predicts readings that it was not fitted to."""

import math

import numpy as np

from ..reconstruction.catalog import HADAMARD_FAMILIES
from ..reconstruction.registry import built_in_methods
from ..reconstruction.scores import held_out
from ..storage import Run
from .pictures import Picture

_ORTHOGONAL = (*HADAMARD_FAMILIES, "multiscale", "fourier", "raster", "orthonormal-pink")
_FEWEST_READINGS = 128
_MOST_PATTERN_VALUES = 2**23


def held_out_score(run: Run, picture: Picture) -> float | None:
    """None where it would mislead, or cost too much to be given unasked.

    One orthogonal pattern says nothing of another, so even a perfect image scores low. A network
    would load torch into this process, and a user's method must not run in it.
    """
    patterns, readings = run.planned_patterns, run.readings[: picture.count]
    method = built_in_methods().get(picture.method)
    if (
        method is None
        or method.is_network
        or patterns.family in _ORTHOGONAL
        or np.isfinite(readings).sum() < _FEWEST_READINGS
        or len(readings) * math.prod(patterns.image_shape) > _MOST_PATTERN_VALUES
    ):
        return None
    shown = patterns[: len(readings)]
    score = held_out(shown, readings, method.name, run.dark, run.noise, **picture.settings)
    return None if math.isnan(score) else score
