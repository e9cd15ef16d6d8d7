"""Red, green and blue from a run's channels."""

from collections.abc import Sequence

import numpy as np

from ..drivers.protocols import Channel
from ..storage.cubes import named_colours

_PEAKS = np.array([610.0, 540.0, 460.0])
"""In nanometres, about where the filters of a colour camera peak."""
_WIDTH = 0.4
"""Of each filter, as a standard deviation over the distance between their peaks."""
_BRIGHT = 0.99
"""The quantile of each plane that automatic white balance takes for white."""


def colour_weights(channels: Sequence[Channel]) -> np.ndarray | None:
    """(3, channels), with rows that add up to 1, so that a flat spectrum is grey.

    Channels called red, green and blue, or R, G and B, are those colours. A spectrum is seen
    through three filters, spread over its range in false colour if it does not span the visible.
    Other channels have no colours, and give None.

    Example:
        planes = picture.cube.mix(colour_weights(run.channels))
    """
    if named := named_colours(channels):
        return np.eye(len(channels))[named]
    wavelengths = np.array([channel.wavelength for channel in channels], float)
    if len(channels) < 3 or not np.ptp(wavelengths) > 0:
        return None
    if len(channels) == 3:
        return np.eye(3)[np.argsort(-wavelengths)]
    low, high = wavelengths.min(), wavelengths.max()
    is_visible = low <= _PEAKS[-1] and high >= _PEAKS[0]
    peaks = _PEAKS if is_visible else low + (high - low) * np.array([5, 3, 1]) / 6
    distances = ((wavelengths - peaks[:, None]) / (_WIDTH * np.ptp(peaks) / 2)) ** 2
    weights = np.exp(-0.5 * (distances - distances.min(axis=1, keepdims=True)))
    return weights / weights.sum(axis=1, keepdims=True)


def brightest(planes: np.ndarray) -> np.ndarray:
    """The red, green and blue of white, if the brightest part of each plane is white."""
    return np.quantile(planes, _BRIGHT, axis=(1, 2))


def balanced(planes: np.ndarray, white: np.ndarray) -> np.ndarray:
    """Planes (3, rows, columns) in which the colour `white` is grey, and as bright as before."""
    return planes * (white.mean() / white)[:, None, None] if (white > 0).all() else planes
