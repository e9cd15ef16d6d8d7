"""Whether a set of patterns can give a picture at all, however good its readings are.

Most of a picture lies in its coarse waves. An order that runs from coarse to fine may be stopped
anywhere; any other leaves coarse waves for later, and a part of it gives copies or streaks.
"""

import math

import numpy as np

from ..patterns import PatternSet, TransformPatterns
from ..patterns.bases import BASES, sequencies
from .waves import as_waves

# Of n waves, the coarsest n / 2 are needed. Every coarse-to-fine family has them, at every count
# from `_FEWEST_PATTERNS` on; below that, equally coarse waves are still taking turns.
_NEEDED_SHARE = 0.5
_FEWEST_PATTERNS = 6


def find_incomplete(patterns: PatternSet) -> str | None:
    """Advice, if these are a part of a raster, or a part of a Hadamard set in a poor order."""
    pixels = math.prod(patterns.image_shape)
    if isinstance(patterns, TransformPatterns) and patterns.basis is BASES["pixel"]:
        lit = len(patterns.order)
        return _advice(patterns, lit, "the other pixels stay unknown") if lit < pixels else None
    # `multiscale` leaves a few middling waves for later on purpose.
    if len(patterns) < _FEWEST_PATTERNS or patterns.family == "multiscale":
        return None
    waves = as_waves(patterns, np.arange(len(patterns)))
    if waves is None or waves.basis is not BASES["hadamard"]:
        return None
    shown = np.bincount(waves.numbers, minlength=pixels) > 0
    # Wave 0, the all-on pattern, is often left out and not needed.
    needed = _coarsest(waves.shape, _NEEDED_SHARE * shown.sum())[1:]
    if shown[needed].all():
        return None
    effect = "coarse ones are among the rest, so the picture has copies or streaks"
    return _advice(patterns, int(shown.sum()), effect)


def _advice(patterns: PatternSet, shown: int, effect: str) -> str:
    rows, columns = patterns.image_shape
    return (
        f"This order needs its complete set, and these are only {shown} of its {rows * columns} "
        f"{'pairs' if patterns.pairs else 'patterns'}: {effect}. Scan them all, or choose an "
        "order that runs from coarse to fine, such as zigzag."
    )


def _coarsest(shape: tuple[int, int], count: float) -> np.ndarray:
    """The waves that are among the first `count` both by their finest stripes and by regions."""
    down, across = sequencies(shape[0])[:, None], sequencies(shape[1])
    by_stripes, by_regions = np.maximum(down, across), (down + 1) * (across + 1)
    return np.flatnonzero((_ranks(by_stripes) <= count) & (_ranks(by_regions) <= count))


def _ranks(keys: np.ndarray) -> np.ndarray:
    """How many keys are smaller than each."""
    tally = np.bincount(keys.ravel())
    return (tally.cumsum() - tally)[keys]
