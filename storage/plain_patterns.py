"""Patterns as plain arrays, for programs that do not know ghostbench's pattern sets."""

import math

import numpy as np

from ..reconstruction import PatternSet

MAX_ENTRIES = 2**27
"""As doubles this is 1 GiB. A complete 128 x 128 Hadamard set is twice as large."""


def array_name(stored_name: str) -> str:
    return stored_name if stored_name == "patterns" else f"pattern_{stored_name}"


def for_numpy(patterns: PatternSet) -> dict[str, np.ndarray]:
    """`patterns` as floats, and a transform set's `pattern_order`, which stands alone if huge."""
    arrays = {array_name(name): array for name, array in patterns.to_stored()[1].items()}
    if math.prod(patterns.shape) <= MAX_ENTRIES:
        arrays["patterns"] = np.asarray(patterns, np.float32)
    return arrays


def for_matlab(patterns: PatternSet) -> dict[str, np.ndarray]:
    """The same, with `A` in place of `patterns`. Its columns follow MATLAB's `img(:)`."""
    arrays = for_numpy(patterns)
    if (stack := arrays.pop("patterns", None)) is None:
        return arrays
    if stack.size > MAX_ENTRIES:
        raise ValueError(
            f"These patterns have {stack.size:,} values and a MAT file holds {MAX_ENTRIES:,}; "
            "export to .npz or .h5."
        )
    return arrays | {"A": stack.T.astype(np.float64, order="C").reshape(-1, len(stack)).T}


def omission(patterns: PatternSet) -> str:
    """What to tell the user if an export holds the patterns' order only; otherwise empty."""
    if math.prod(patterns.shape) <= MAX_ENTRIES or "patterns" in patterns.to_stored()[1]:
        return ""
    return "The patterns are too large for one array, so the export holds only their order."
