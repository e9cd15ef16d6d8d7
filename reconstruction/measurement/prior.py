"""The Gaussian prior: images whose power falls as 1 / f³, with a variance of one per pixel."""

from collections.abc import Callable
from functools import cache

import numpy as np


def power_law(down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Variances on a grid of frequencies, in cycles per pixel. The mean has none; it is free."""
    knee = 1 / max(len(down), len(across))
    variances = (down[:, None] ** 2 + across**2 + knee**2) ** -1.5
    variances[0, 0] = 0
    return variances / (variances.mean() or 1)


def coarse_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    return (shape[0] + 1) // 2, (shape[1] + 1) // 2


def prior_spectrum(shape: tuple[int, int]) -> np.ndarray:
    """The variance of each orthonormal DCT-II coefficient.

    Above half the highest frequency it is flat, at the power law's mean there. That little power
    then needs no transform, which makes preparing a pattern set four times cheaper.
    """
    variances = power_law(*(np.arange(side) / (2 * side) for side in shape))
    fine = np.ones(shape, bool)
    fine[tuple(slice(side) for side in coarse_shape(shape))] = False
    floor = variances[fine].mean() if fine.any() else 0.0
    variances = np.where(fine, floor, np.maximum(variances, floor))
    variances[0, 0] = 0
    return variances


def spectral_filter(gains: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Multiplies the DCT of flattened images by gains that are flat where the prior's are."""
    down, across = (coarse_cosines(side) for side in gains.shape)
    fine = float(gains[-1, -1])
    excess = (gains[: len(down), : len(across)] - fine).astype(np.float32)

    def apply(flattened: np.ndarray) -> np.ndarray:
        images = flattened.reshape(-1, *gains.shape)
        images = images - images.mean(axis=(1, 2), keepdims=True)
        coarse = down.T @ (down @ images @ across.T * excess) @ across
        return (coarse + fine * images).reshape(flattened.shape)

    return apply


@cache
def coarse_cosines(size: int) -> np.ndarray:
    """The lower half of the orthonormal DCT-II matrix."""
    frequencies = np.arange((size + 1) // 2)[:, None]
    cosines = np.cos(np.pi * frequencies * (np.arange(size) + 0.5) / size)
    return (cosines / np.linalg.norm(cosines, axis=1, keepdims=True)).astype(np.float32)
