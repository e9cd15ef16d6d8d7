"""How a simulated object's colours reach the channels of a detector.

An object is a grey picture or a stack of planes. Three planes are red, green and blue; any other
number is spread evenly over `WAVELENGTHS`. The same holds for a simulated detector's channels.
"""

import numpy as np

from ..protocols import Channel, spectral_channels
from .geometry import as_scenes, resampling

WAVELENGTHS = 400.0, 700.0
_COLOURS = Channel("red", "W", 620.0), Channel("green", "W", 540.0), Channel("blue", "W", 460.0)
_LUMA = np.array([0.299, 0.587, 0.114])
"""The brightness of red, green and blue in a grey picture (ITU-R BT.601)."""


def simulated_channels(count: int) -> tuple[Channel, ...]:
    if count == 1:
        return (Channel("", "W"),)
    return _COLOURS if count == 3 else spectral_channels(np.linspace(*WAVELENGTHS, count), "W")


def as_planes(scene: np.ndarray, channels: int) -> np.ndarray:
    """A grey picture for one channel, and else (planes, rows, columns), no more than channels."""
    scene = as_scenes(scene, 3 if np.ndim(scene) > 2 else 2)
    if scene.ndim == 2:
        return scene if channels == 1 else scene[None]
    # Other programs put the colours last.
    if scene.shape[2] in (3, channels) and len(scene) not in (3, channels):
        scene = np.moveaxis(scene, 2, 0)
    if channels == 1:
        return np.tensordot(_LUMA, scene, 1) if len(scene) == 3 else scene.mean(axis=0)
    return np.tensordot(mixing(len(scene), channels), scene, 1) if len(scene) > channels else scene


def mixing(planes: int, channels: int) -> np.ndarray:
    """The matrix (channels, planes) that gives each channel's transmission."""
    matrix = resampling(planes, channels)
    return matrix[:: -1 if channels == 3 else 1, :: -1 if planes == 3 else 1]
