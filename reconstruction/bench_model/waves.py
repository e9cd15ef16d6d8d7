"""Recognises sets in which each pattern measures one Hadamard or Fourier coefficient."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..patterns import PatternSet
from ..patterns.bases import BASES, Basis
from ..patterns.transform import TransformPatterns

_PIXELS_AT_ONCE = 2**18


class Waves(NamedTuple):
    """Pattern k is a constant plus `gains[k]` times the basis's wave number `numbers[k]`."""

    basis: Basis
    shape: tuple[int, int]
    numbers: np.ndarray
    gains: np.ndarray
    fills: np.ndarray


def as_waves(patterns: PatternSet, shown: np.ndarray) -> Waves | None:
    """These patterns as waves, also if they came as an array of Hadamard rows; else None."""
    shape = patterns.image_shape
    if isinstance(patterns, TransformPatterns):
        if patterns.basis.frequencies is None:
            return None
        wave, member = np.divmod(shown, 1 + patterns.pairs)
        level, gain = patterns.row_form()
        if patterns.pairs:
            level, gain = float(patterns.take([0, 1]).mean()), gain / 2
        numbers, gains = patterns.order[wave], gain * (1.0 - 2 * member)
        fills = level + (numbers == 0) * gains
        return Waves(patterns.basis, shape, numbers, gains, fills)
    if any(side & (side - 1) for side in shape):
        return None
    basis, parts = BASES["hadamard"], []
    for some in pattern_chunks(patterns, shown):
        weights = basis.transform(some).reshape(len(some), -1) / some[0].size
        fills = weights[:, 0].copy()
        weights[:, 0] = 0
        numbers = np.abs(weights).argmax(axis=1)
        gains = weights[np.arange(len(some)), numbers]
        if ((weights**2).sum(axis=1) > 1.001 * gains**2).any():
            return None
        parts.append((numbers, gains, fills))
    numbers, gains, fills = (np.concatenate(part) for part in zip(*parts, strict=True))
    return Waves(basis, shape, numbers, gains.astype(float), fills.astype(float))


def pattern_chunks(patterns: PatternSet, shown: np.ndarray) -> Iterator[np.ndarray]:
    """These patterns, a few at a time."""
    step = max(1, _PIXELS_AT_ONCE // int(np.prod(patterns.image_shape)))
    return (patterns.take(shown[start : start + step]) for start in range(0, len(shown), step))
