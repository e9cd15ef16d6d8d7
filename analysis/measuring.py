"""Line profiles, region statistics and the likeness of two images.

Pixel [r, c] spans c..c+1 in x and r..r+1 in y.
"""

from typing import NamedTuple

import numpy as np

from ..reconstruction.scores import contrast_to_noise
from ..storage.images import resize

Point = tuple[float, float]
Box = tuple[slice, slice]


class Statistics(NamedTuple):
    mean: float
    deviation: float
    low: float
    high: float


def line_profile(image: np.ndarray, start: Point, end: Point) -> tuple[np.ndarray, np.ndarray]:
    """Distances in pixels, about one apart, and the image there; NaN outside it."""
    from scipy.ndimage import map_coordinates

    length = float(np.hypot(end[0] - start[0], end[1] - start[1]))
    count = min(round(length), 4 * max(image.shape)) + 1
    x, y = np.linspace(start, end, count).T
    values = map_coordinates(image.astype(float), [y - 0.5, x - 0.5], order=1, mode="nearest")
    inside = (x >= 0) & (x <= image.shape[1]) & (y >= 0) & (y <= image.shape[0])
    return np.linspace(0, length, count), np.where(inside, values, np.nan)


def pixels_inside(shape: tuple[int, ...], corner: Point, size: Point) -> Box:
    """Rows and columns under a rectangle: at least one pixel, and none outside the image."""

    def span(start: float, length: float, pixels: int) -> slice:
        first = min(max(round(start), 0), pixels - 1)
        return slice(first, min(max(round(start + length), first + 1), pixels))

    return span(corner[1], size[1], shape[0]), span(corner[0], size[0], shape[1])


def region_statistics(image: np.ndarray, box: Box) -> Statistics:
    part = image[box]
    return Statistics(*(float(measure(part)) for measure in (np.mean, np.std, np.min, np.max)))


def region_contrast(image: np.ndarray, box: Box, truth: np.ndarray | None = None) -> float:
    """Contrast-to-noise of the truth's object within the box or, with no truth, of the box itself.

    NaN where there is nothing to set it against.
    """
    if truth is not None:
        return contrast_to_noise(image[box], truth[box])
    inside = np.zeros(image.shape)
    inside[box] = 1
    return contrast_to_noise(image, inside)


def likeness(first: np.ndarray, second: np.ndarray) -> str:
    """How two images compare, whatever their units and sizes."""
    if not (np.ptp(first) and np.ptp(second)):
        return "A blank image cannot be compared."
    value = np.corrcoef(first.ravel(), resize(second, (first.shape[0], first.shape[1])).ravel())
    return f"The two images correlate at {value[0, 1]:.3f}."
