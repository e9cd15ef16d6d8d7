"""How well an image on show agrees with the readings."""

import math

import numpy as np

from ....reconstruction.catalog import HADAMARD_FAMILIES, NETWORK_METHODS
from ....reconstruction.scores import explained, held_out
from ....storage import Run
from ..pictures import Recipe

_MODEL_ERROR = 0.04
"""The share of the variance that defocus and uneven light may leave unexplained."""
_USUAL_NOISE = 0.01
"""Of the mean reading, for a run that does not reveal its noise."""
_ORTHOGONAL = (*HADAMARD_FAMILIES, "fourier", "raster", "orthonormal-pink")
_FEWEST_READINGS = 128
_MOST_PATTERN_VALUES = 2**23


def network_fit(run: Run, readings: np.ndarray, image: np.ndarray) -> tuple[float | None, bool]:
    """The share of their variance explained, and whether that is far less than noise allows."""
    fit = explained(run.planned_patterns[: len(readings)], readings, image, run.dark)
    if math.isnan(fit):
        return None, False
    noise = run.noise or _USUAL_NOISE * float(np.nanmean(readings))
    return fit, bool(1 - fit > _MODEL_ERROR + 1.5 * noise**2 / np.nanvar(readings))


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
