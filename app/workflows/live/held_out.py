"""How well the image on show predicts readings that it was not fitted to."""

import math

import numpy as np

from ....analysis.pictures import Recipe
from ....reconstruction.catalog import HADAMARD_FAMILIES, NETWORK_METHODS
from ....reconstruction.scores import held_out
from ....storage import Run

_ORTHOGONAL = (*HADAMARD_FAMILIES, "fourier", "raster", "orthonormal-pink")
_FEWEST_READINGS = 128
_MOST_PATTERN_VALUES = 2**23


def held_out_score(run: Run, recipe: Recipe, used: int | None = None) -> float | None:
    """None where it would mislead, or cost too much to be given unasked.

    One orthogonal pattern says nothing of another, so even a perfect image scores low. A network
    would load torch into this process.
    """
    patterns, readings = run.planned_patterns, run.readings[:used]
    if (
        recipe.method in NETWORK_METHODS
        or patterns.family in _ORTHOGONAL
        or np.isfinite(readings).sum() < _FEWEST_READINGS
        or len(readings) * math.prod(patterns.image_shape) > _MOST_PATTERN_VALUES
    ):
        return None
    shown = patterns[: len(readings)]
    score = held_out(shown, readings, recipe.method, run.dark, run.noise, recipe.smoothing)
    return None if math.isnan(score) else score
