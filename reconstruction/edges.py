"""From readings, or from an image, to an edge map in 0..1."""

from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .catalog import EDGE_METHODS, SHIFTS, check_choice
from .measurement import checked_readings
from .measurement.readings import checked_level
from .methods.gradient import sobel_magnitude
from .methods.shifted_edges import ShiftedEdges
from .patterns import PatternSet, as_pattern_set
from .reconstructor import Reconstructor

_IMAGE_EDGE_METHODS = ("hed", "sobel")
_LEAST_STEP = 0.005
"""Of the image's level. A smaller range gives fainter edges."""


class EdgeFinder:
    """An edge method made ready for one pattern set. `image_method` feeds `hed` and `sobel`."""

    def __init__(
        self,
        patterns: PatternSet | ArrayLike,
        method: str = "hed",
        weights: str | Path | None = None,
        image_method: str = "tv",
    ) -> None:
        check_choice(method, EDGE_METHODS, "edge method")
        self.patterns, self.method = as_pattern_set(patterns), method
        self._weights, self._image_method = weights, image_method
        if method in SHIFTS:
            self._shifted = ShiftedEdges(self.patterns, method)
        elif method not in _IMAGE_EDGE_METHODS:
            from .networks import edge_network

            self._network = edge_network(method, self.patterns, weights)

    def solve(
        self,
        readings: ArrayLike,
        dark: float | None = None,
        noise: float | None = None,
        image: ArrayLike | None = None,
    ) -> np.ndarray:
        """As `Reconstructor.solve`. Given `image`, `hed` and `sobel` reconstruct nothing."""
        readings = checked_readings(readings, len(self.patterns))
        dark, noise = checked_level(dark, "dark"), checked_level(noise, "noise", lowest=0)
        if not len(readings):
            return np.zeros(self.patterns.image_shape)
        if self.method in SHIFTS:
            magnitude = self._shifted.magnitude(readings)
            return magnitude / (magnitude.max() or 1)
        if self.method not in _IMAGE_EDGE_METHODS:
            return self._network.solve(readings, dark, noise)
        if image is None:
            image = self._reconstructor.solve(readings, dark, noise=noise)
        return edges_of_image(image, self.method, self._weights)

    @cached_property
    def _reconstructor(self) -> Reconstructor:
        return Reconstructor(self.patterns, self._image_method)


def reconstruct_edges(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    method: str = "hed",
    dark: float | None = None,
    *,
    noise: float | None = None,
    image: ArrayLike | None = None,
    image_method: str = "tv",
    weights: str | Path | None = None,
) -> np.ndarray:
    """An edge map of the image's shape, with values in 0..1."""
    return EdgeFinder(patterns, method, weights, image_method).solve(readings, dark, noise, image)


def edges_of_image(
    image: ArrayLike, method: str = "hed", weights: str | Path | None = None
) -> np.ndarray:
    """The edges of an image in any unit."""
    check_choice(method, EDGE_METHODS, "edge method")
    if method not in _IMAGE_EDGE_METHODS:
        raise ValueError(f"{method} works on a run's readings; for an image, use hed or sobel.")
    image = np.asarray(image, dtype=float)
    if image.ndim != 2 or not image.size or not np.isfinite(image).all():
        raise ValueError("Edges need a grey image of finite numbers, in rows and columns.")
    # Both methods stretch the image, which must not make edges of an even field's ripple.
    strength = min(float(np.ptp(image) / (_LEAST_STEP * np.abs(image).max() or 1)), 1)
    if method == "hed":
        from .networks import hed_edges

        return strength * hed_edges(image, weights)
    # A few hot pixels must not set the scale; but a tiny object may be all there is.
    low, high = np.percentile(image, [0.5, 99.5])
    return strength * (sobel_magnitude(image) / ((high - low) or np.ptp(image) or 1)).clip(0, 1)
