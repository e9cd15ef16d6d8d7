"""Edge methods that look at an image, in any unit, and give a map in 0..1."""

import numpy as np

from .gradient import sobel_magnitude
from .method import Data, Method, Result

_LEAST_STEP = 0.005
"""Of the image's level. A smaller range gives fainter edges."""


class ImageEdges(Method):
    """A subclass gives `edges_of`."""

    gives, takes = ("edges",), "image"

    def solve(self, data: Data) -> Result:
        image = data.image
        assert image is not None
        # The image gets stretched, which must not make edges of an even field's ripple.
        strength = min(float(np.ptp(image) / (_LEAST_STEP * np.abs(image).max() or 1)), 1)
        return Result(edges=strength * self.edges_of(image))

    def edges_of(self, image: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Sobel(ImageEdges):
    name, title, summary = "sobel", "Sobel", "The Sobel operator on the reconstructed image"

    def edges_of(self, image: np.ndarray) -> np.ndarray:
        # A few hot pixels must not set the scale; but a tiny object may be all there is.
        low, high = np.percentile(image, [0.5, 99.5])
        return (sobel_magnitude(image) / ((high - low) or np.ptp(image) or 1)).clip(0, 1)
