"""Drawn test objects for a simulated bench with several channels."""

import numpy as np

from .spectrum import WAVELENGTHS

_SIDE = 128
_PLANES = 120


def colour_object() -> np.ndarray:
    """Red, green and blue discs that overlap, over a hue wedge and a grey one: (3, 128, 128)."""
    y, x = _grid()
    angles = 2 * np.pi * np.arange(3)[:, None, None] / 3
    discs = np.hypot(y - 0.38 + 0.13 * np.cos(angles), x - 0.5 - 0.13 * np.sin(angles)) < 0.2
    picture = 0.05 + 0.9 * discs
    inside = np.abs(x - 0.5) < 0.42
    hues = 0.5 + 0.45 * np.cos(2 * np.pi * x - angles)
    picture = np.where(inside & (np.abs(y - 0.77) < 0.055), hues, picture)
    return np.where(inside & (np.abs(y - 0.9) < 0.045), np.ceil(6 * x) / 6, picture)


def spectral_object() -> np.ndarray:
    """Four filters on a dim ground, and a small patch with a line at 589 nm: (120, 128, 128)."""
    y, x = _grid()
    nm = np.linspace(*WAVELENGTHS, _PLANES)

    def peak(centre: float, width: float) -> np.ndarray:
        return np.exp(-0.5 * ((nm - centre) / width) ** 2)

    parts = [
        (np.hypot(y - 0.28, x - 0.28) < 0.18, 0.8 * peak(450, 25)),
        ((np.abs(y - 0.28) < 0.16) & (np.abs(x - 0.72) < 0.16), 0.8 * peak(535, 22)),
        ((y < 0.88) & (np.abs(x - 0.28) < 0.6 * (y - 0.56)), 0.4 + 0.4 * np.tanh((nm - 610) / 12)),
        (np.abs(np.hypot(y - 0.72, x - 0.72) - 0.15) < 0.04, 0.7 * (peak(480, 12) + peak(650, 15))),
        ((np.abs(y - 0.72) < 0.04) & (np.abs(x - 0.72) < 0.04), 0.8 * peak(589, 2)),
    ]
    shapes, spectra = (np.array(column, np.float32) for column in zip(*parts, strict=True))
    return 0.1 + np.tensordot(spectra.T, shapes, 1)


def _grid() -> np.ndarray:
    return (np.indices((_SIDE, _SIDE)) + 0.5) / _SIDE
