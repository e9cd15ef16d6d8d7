"""Orthogonal bases with fast transforms. Wave k is the transform of a lone pixel at position k."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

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


@lru_cache(maxsize=8)
def square_waves(size: int) -> np.ndarray:
    """Waves of ±1 on any number of pixels, one in each row, from coarse to fine.

    For a power of two they are the Walsh functions. For any other size they are only nearly
    orthogonal, but still determine the image. Stored runs rely on this definition.
    """
    waves = _waves_on_cells(np.ones(size, int))
    changes = np.count_nonzero(np.diff(waves), axis=1)
    return waves[np.argsort(changes, kind="stable")].astype(np.float32)


def _waves_on_cells(widths: np.ndarray) -> np.ndarray:
    """Neighbouring cells are paired; half the waves see the pairs' sums, half their differences."""
    count = len(widths)
    if count == 1:
        return np.ones((1, 1), np.int8)
    # Of an odd number, the widest cell that can stays single, so that cells stay alike in width.
    single = 2 * int(widths[::2].argmax()) if count % 2 else count
    cells = np.arange(count)
    places = cells + (cells > single)
    pair, sign = places // 2, 1 - 2 * (places % 2).astype(np.int8)
    merged = np.bincount(pair, widths).astype(int)
    sums = _waves_on_cells(merged)
    if count % 2 == 0:
        return np.vstack([sums[:, pair], sums[:, pair] * sign])
    differences = _waves_on_cells(np.delete(merged, single // 2))
    # The single cell has no difference. Any signs will do there; these favour no other cell.
    signs = 1 - 2 * (np.bitwise_count(cells[: count // 2] ** 2) % 2).astype(np.int8)
    differences = np.insert(differences, single // 2, signs, axis=1)
    return np.vstack([sums[:, pair], differences[:, pair] * sign])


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
    # Only with a norm does numpy stay in single precision, which is several times as fast.
    spectrum = np.fft.fft2(images, norm="forward")
    return (np.real(spectrum) - np.imag(spectrum)) * (images.shape[-2] * images.shape[-1])


BASES = {
    "hadamard": Basis(_hadamard, 0.5, 0.5, lambda size: sequencies(size) / (2 * size)),
    # cos + sin at frequencies f and -f, with their complements, are four phase steps 90° apart.
    "hartley": Basis(_hartley, 0.5, 0.5**1.5, lambda size: np.abs(np.fft.fftfreq(size))),
    "pixel": Basis(np.copy, 0.0, 1.0, None),
}
