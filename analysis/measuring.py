"""Region statistics, and the likeness of two images.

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


def values_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Linear interpolation at (..., 2) points of x and y. The border's values go on beyond it."""
    # Not scipy's, whose import would hold up the window as it first draws a profile.
    last = np.subtract(image.shape[::-1], 1)
    places = (points - 0.5).clip(0, last)
    before = places.astype(int)
    (left, top), (right, bottom) = before.T, np.minimum(before + 1, last).T
    across, down = (places - before).T
    upper, lower = (image[y, left] * (1 - across) + image[y, right] * across for y in (top, bottom))
    return (upper * (1 - down) + lower * down).T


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
