"""Whether a network's image explains the readings as well as their noise allows."""

import math
from typing import NamedTuple

import numpy as np

from ..reconstruction.measurement.readings import noise_of_steady
from ..reconstruction.methods.method import Data, Method
from ..reconstruction.scores import explained, variation
from ..storage import Run
from ..storage.exposures import Kind

# The share of the variance that defocus and uneven light may leave unexplained. `unrolled` draws
# any object, so it also leaves what it takes for a bench's other errors.
_BOUND_ERROR, _FREE_ERROR = 0.04, 0.2
_MOST_UNEXPLAINED = 0.5
"""A bound network draws its kind of object even from pure noise, as from a blocked beam."""
_USUAL_NOISE = 0.01
"""Of the mean light, for a run that does not reveal its noise."""


class Fit(NamedTuple):
    share: float | None = None
    """Of the readings' variance that the image explains; None with too few to tell."""
    doubtful: bool = False
    unfamiliar: bool = False
    """The readings are unlike those of the one kind of object that the network draws."""

    @property
    def warning(self) -> str:
        if self.unfamiliar:
            return (
                "Do not trust this: the readings are unlike those of any object that the network "
                f"was trained on. It matches {self.share:.0%} of them."
            )
        return f"Do not trust this: it matches only {self.share:.0%} of the readings."


def network_fit(
    method: Method, readings: np.ndarray, image: np.ndarray, dark: float | None, noise: float | None
) -> Fit:
    patterns = method.patterns[: len(readings)]
    share = explained(patterns, readings, image, dark)
    if math.isnan(share):
        return Fit()
    if noise is None:
        # Unlike the readings, the image holds no offset.
        noise = _USUAL_NOISE * float(np.mean(patterns.forward(image)))
    by_noise = 1.5 * noise**2 / variation(patterns, readings)
    if method.takes == "own":
        doubtful = 1 - share > min(_BOUND_ERROR + by_noise, _MOST_UNEXPLAINED)
        doubtful = doubtful or method.is_unfamiliar(Data(readings, dark, noise, image))
        return Fit(share, doubtful, unfamiliar=doubtful)
    return Fit(share, bool(1 - share > _FREE_ERROR + by_noise))


def noise_of_blocks(run: Run) -> float | None:
    """A pattern's noise lies between those of the dark and of the all-on readings."""
    values, kinds = run.corrected.values, run.raw["kind"]
    dark, lit = (noise_of_steady(values[kinds == int(k)], 4) for k in (Kind.DARK, Kind.ALL_ON))
    return None if dark is None or lit is None else math.hypot(dark, lit) / math.sqrt(2)
