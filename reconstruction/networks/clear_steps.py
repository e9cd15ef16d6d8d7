"""Whether an edge stands clear of a scan's noise, which its picture alone cannot tell.

`tv` turns noise, and slopes under it, into patches whose steps are as sharp as an object's.
"""

import math

import numpy as np
from scipy import ndimage

from ..methods.method import Data
from ..patterns import PatternSet

# The summed steps, over a pixel's noise, at which an edge keeps half its probability. In `tv`
# images of empty fields they seldom reach 1.5; most generated edges exceed 3 at 1 % noise.
_CLEAR = 1.8
_STEP_WIDTH = 5
# The median size of a difference of two values of Gaussian noise, in standard deviations.
_MEDIAN_DIFFERENCE = 0.954


def clearance(edges: np.ndarray, patterns: PatternSet, data: Data) -> np.ndarray:
    """From 0 where the steps along the edges are lost in the noise, to 1 where they are clear."""
    assert data.image is not None
    image = data.image * data.light
    noise = _pixel_noise(image, patterns, data)
    if not noise:
        return np.ones(edges.shape)
    # A long edge is surer than a short one, so steps add up over a quarter of the field's width.
    window = round(math.sqrt(image.size) / 4) | 1
    steps = ndimage.morphological_gradient(image, _STEP_WIDTH) / noise
    total = window**2 * ndimage.uniform_filter(edges * steps**2, window, mode="constant")
    odds = (total / _CLEAR**2) ** 2
    return odds / (1 + odds)


def _pixel_noise(image: np.ndarray, patterns: PatternSet, data: Data) -> float:
    """What the readings leave open of one pixel if the rest are known, in the image's own unit."""
    taken = np.isfinite(data.readings)
    if taken.sum() < 2 or not (span := np.ptp(image)):
        return 0.0
    probe = np.random.default_rng(0).choice([-1.0, 1.0], image.shape)
    shown = np.array([probe, np.ones(image.shape), (image - image.mean()) / span])
    of_probe, *responses = patterns[: len(taken)].forward(shown)[:, taken]
    readings = data.readings[taken]
    # The image may come from a method with a scale and an offset of its own.
    basis = np.column_stack([np.ones(len(readings)), *responses])
    factors = np.linalg.lstsq(basis, readings)[0]
    # Differences take out a drift, and the median a few outliers.
    misfit = np.median(np.abs(np.diff(readings - basis @ factors))) / _MEDIAN_DIFFERENCE
    response = abs(factors[-1]) / span * of_probe.std() * math.sqrt(len(readings) / image.size)
    return float(max(misfit, data.noise or 0) / response) if response else 0.0
