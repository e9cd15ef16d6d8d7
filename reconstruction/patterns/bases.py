"""Orthogonal bases with fast transforms. Wave k is the transform of a lone pixel at position k."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

# A few products with small Hadamard matrices beat butterflies written in numpy many times over.
_LARGEST_FACTOR = 5


@dataclass(frozen=True)
class Basis:
    """A symmetric transform of the last two axes that, applied twice, only scales an image.

    A pattern is `level + gain * wave`. `frequencies(n)` gives each wave's cycles per pixel along
    an axis of n pixels; single pixels have none.
    """

    transform: Callable[[np.ndarray], np.ndarray]
    level: float
    gain: float
    frequencies: Callable[[int], np.ndarray] | None


def sequencies(size: int) -> np.ndarray:
    """The number of sign changes in each row of the Sylvester matrix of this order."""
    changes = np.zeros(1, dtype=np.int64)
    while len(changes) < size:
        odd = changes % 2
        changes = np.concatenate([2 * changes + odd, 2 * changes + 1 - odd])
    return changes


@cache
def _sylvester(bits: int, dtype: np.dtype) -> np.ndarray:
    index = np.arange(2**bits)
    return np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1).astype(dtype)


def _hadamard(images: np.ndarray) -> np.ndarray:
    pixels = images.shape[-2] * images.shape[-1]
    bits = pixels.bit_length() - 1
    factors = -(-bits // _LARGEST_FACTOR)
    result, done = images, 1
    for factor in reversed(range(factors)):
        matrix = _sylvester((bits + factor) // factors, images.dtype)
        size = len(matrix)
        # Each product transforms the next few binary digits of the pixel index.
        result = (
            matrix @ result.reshape(-1, size, done)
            if done > 1
            else result.reshape(-1, size) @ matrix
        )
        done *= size
    return result.reshape(images.shape)


def _hartley(images: np.ndarray) -> np.ndarray:
    spectrum = np.fft.fft2(images)
    return spectrum.real - spectrum.imag


BASES = {
    "hadamard": Basis(_hadamard, 0.5, 0.5, lambda size: sequencies(size) / (2 * size)),
    # cos + sin at frequencies f and -f, with their complements, are four phase steps 90° apart.
    "hartley": Basis(_hartley, 0.5, 0.5**1.5, lambda size: np.abs(np.fft.fftfreq(size))),
    "pixel": Basis(np.copy, 0.0, 1.0, None),
}
