"""Make a pattern set from its name."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ..catalog import FAMILIES, HADAMARD_FAMILIES, SHIFTS, check_choice
from ..memory import require_memory
from . import speckle
from .bases import sequencies
from .orders import multiscale_order, wave_order
from .pattern_set import PatternSet
from .shifts import OFFSETS, shifted_groups
from .stored import StoredPatterns
from .transform import SquareWavePatterns, TransformPatterns

LONGEST_SIDE = 4096
_BASIS_OF = dict.fromkeys(HADAMARD_FAMILIES, "hadamard") | {"fourier": "hartley", "raster": "pixel"}
_WAVE_FAMILIES = ("multiscale", *_BASIS_OF)


def make_patterns(
    family: str,
    shape: Sequence[int],
    count: int,
    seed: int = 0,
    pairs: bool = False,
    shifts: str | None = None,
    exponent: float = 1.0,
) -> PatternSet:
    """Exactly `count` patterns of `shape` (rows, columns), one for each reading.

    With `pairs` each pattern is followed by its complement; `fourier` always is, because two of
    its four phase steps are the complements of the others. `shifts` makes the groups that a
    shifted edge method needs. Pink amplitudes fall as 1 / f ** `exponent`.
    """
    check_request(family, shape, count, pairs, shifts)
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"The seed cannot be {seed!r}; give a whole number, 0 or more.")
    if not 0 <= exponent <= 4:
        raise ValueError(f"The exponent cannot be {exponent!r}; give a number from 0 to 4.")
    size, pairs = (int(shape[0]), int(shape[1])), bool(pairs) or family == "fourier"
    if family in _WAVE_FAMILIES and not shifts:
        return _waves(family, size, count, int(seed), pairs)

    values = _originals(family, size, -(-count // _copies(pairs, shifts)), int(seed), exponent)
    if shifts:
        values = shifted_groups(values, shifts)
    if pairs:
        values = np.stack([values, 1 - values], axis=1).reshape(-1, *size)
    return StoredPatterns(values[:count], family, pairs, shifts)


def hadamard_in_order(shape: Sequence[int], order: ArrayLike, pairs: bool = False) -> PatternSet:
    """The rows `order` (from 0) of the Sylvester matrix, each reshaped row-major to `shape`."""
    order = np.asarray(order)
    count = order.size * (1 + pairs)
    check_request("hadamard", shape, count, pairs)
    return TransformPatterns("hadamard", (count, *shape), order, "hadamard", bool(pairs))


def check_request(
    family: str, shape: Sequence[int], count: int, pairs: bool = False, shifts: str | None = None
) -> None:
    """Raise the ValueError that `make_patterns` would, without making anything."""
    check_choice(family, FAMILIES, "pattern family")
    if shifts is not None:
        check_choice(shifts, SHIFTS, "kind of shifts")
    if np.shape(shape) != (2,) or not all(_within(side, LONGEST_SIDE) for side in shape):
        raise ValueError(
            f"The size cannot be {shape!r}; give rows and columns, each from 1 to {LONGEST_SIDE}."
        )
    if not _within(count, float("inf")):
        raise ValueError(f"The count cannot be {count!r}; give a whole number, 1 or more.")
    rows, columns = int(shape[0]), int(shape[1])
    if family in HADAMARD_FAMILIES and not _fits_hadamard(rows, columns):
        below = " x ".join(str(1 << (side.bit_length() - 1)) for side in (rows, columns))
        above = " x ".join(str(1 << (side - 1).bit_length()) for side in (rows, columns))
        raise ValueError(
            f"{family} patterns need sides that are powers of two, not {rows} x {columns}; "
            f"use {below} or {above}, or multiscale or fourier patterns, which take any size."
        )
    complete = rows * columns * _copies(pairs or family == "fourier", shifts)
    complete *= 2 if family == "orthonormal-pink" else 1
    if count > complete and family not in ("white", "pink", "learned"):
        raise ValueError(
            f"The complete {family} set of {rows} x {columns} has {complete} patterns, not "
            f"{count}; ask for fewer, for repeats, or for a larger size."
        )
    if family not in _WAVE_FAMILIES or shifts:
        # The patterns and the solver's float32 copy of them; grey ones need work space too.
        bytes_per_pixel = 16 if family == "orthonormal-pink" or shifts else 5
        require_memory(bytes_per_pixel * int(count) * rows * columns, count, (rows, columns))


def _within(number: object, largest: float) -> bool:
    return isinstance(number, Integral) and 1 <= int(number) <= largest


def _copies(pairs: bool, shifts: str | None) -> int:
    return (2 if pairs else 1) * (len(OFFSETS[shifts]) if shifts else 1)


def _originals(
    family: str, shape: tuple[int, int], count: int, seed: int, exponent: float
) -> np.ndarray:
    if family == "white":
        return speckle.white(shape, count, seed)
    if family == "pink":
        return speckle.pink(shape, count, seed, exponent)
    if family == "orthonormal-pink":
        return speckle.orthonormal_pink(shape, count, seed, exponent)
    if family == "learned":
        from .learned import learned_patterns

        return np.asarray(learned_patterns(shape, count)).astype(np.uint8)
    return np.asarray(_waves(family, shape, count, seed, pairs=False))


def _waves(family: str, shape: tuple[int, int], count: int, seed: int, pairs: bool) -> PatternSet:
    if family != "multiscale":
        order = wave_order(family, shape)
        return TransformPatterns(_BASIS_OF[family], (count, *shape), order, family, pairs)
    rows, columns = shape
    if _fits_hadamard(rows, columns):
        order = multiscale_order(sequencies(rows), sequencies(columns), seed)
        return TransformPatterns("hadamard", (count, *shape), order, family, pairs)
    order = multiscale_order(np.arange(rows), np.arange(columns), seed)
    return SquareWavePatterns(SquareWavePatterns.BASIS, (count, *shape), order, family, pairs)


def _fits_hadamard(rows: int, columns: int) -> bool:
    return rows.bit_count() == columns.bit_count() == 1
