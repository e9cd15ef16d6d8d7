"""Recognise an array of Hadamard, Fourier or raster patterns, in any order and on any scale.

Labs often keep such a set as a matrix. Recognised, it gives the same picture as the family does,
through the fast transform.
"""

import math
from collections.abc import Callable

import numpy as np

from ..patterns import StoredPatterns
from ..patterns.bases import BASES, Basis
from .orthogonal import Waves

_PIXELS_AT_ONCE = 2**20
_ROUNDING = 1e-5


def recognise(patterns: StoredPatterns) -> Waves | None:
    """The waves, if each pattern (or pair's difference) is `level + gain *` a different one."""
    values, pixels = patterns.values, math.prod(patterns.image_shape)
    if len(patterns) < 8 or pixels < 8:
        return None
    pair_level = float(values[:2, 0, 0].sum())

    def rows(start: int, stop: int) -> np.ndarray:
        if patterns.pairs:
            return 2.0 * values[0::2][start:stop] - pair_level
        return values[start:stop].astype(float)

    count = -(-len(patterns) // (1 + patterns.pairs))
    for name, basis in BASES.items():
        if name == "hadamard" and pixels & (pixels - 1):
            continue
        if waves := _as_waves(rows, count, basis):
            return waves
    return None


def _as_waves(rows: Callable[[int, int], np.ndarray], count: int, basis: Basis) -> Waves | None:
    sample = max(rows(0, 2), key=np.ptp)
    flat = basis.transform(np.ones(sample.shape)).ravel()
    scale = flat[0]  # Transforming twice multiplies an image by this.
    coefficients = basis.transform(sample).ravel()
    level = float(coefficients[0] / scale if basis.frequencies else np.median(sample))
    peak = (coefficients - level * flat) / scale
    gain = float(peak[np.abs(peak).argmax()])

    order, start, step = [], 0, 2
    while start < count:
        block = basis.transform(rows(start, start + step) - level).reshape(-1, sample.size) / scale
        waves = np.abs(block).argmax(axis=1)
        block[np.arange(len(block)), waves] -= gain
        if not np.abs(block).max() < _ROUNDING * abs(gain):
            return None
        order.append(waves)
        start, step = start + step, max(_PIXELS_AT_ONCE // sample.size, 1)
    waves = np.concatenate(order)
    return Waves(basis, waves, level, gain) if len(np.unique(waves)) == count else None
