"""Pattern sets that are held as an array: the random families, and the user's own."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .pattern_set import PatternSet

_BLOCK_PIXELS = 2**20


class StoredPatterns(PatternSet):
    """`values` is uint8 for a set of zeros and ones, and float32 for any other."""

    def __init__(
        self,
        values: np.ndarray,
        family: str = "custom",
        pairs: bool = False,
        shifts: str | None = None,
    ) -> None:
        if values.ndim != 3 or 0 in values.shape[1:]:
            raise ValueError(
                f"The patterns have shape {values.shape}; reshape them to (count, rows, columns)."
            )
        super().__init__(values.shape, family, pairs, shifts)
        self.values = values

    @property
    def bipolar(self) -> bool:
        return bool(self.values.min(initial=0) < 0)

    def take(self, indices: ArrayLike) -> np.ndarray:
        return self.values[np.asarray(indices, dtype=np.intp)].astype(np.float32, copy=False)

    def adjoint(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        image = np.zeros((*values.shape[:-1], *self.image_shape))
        for block in self._blocks:
            image += np.tensordot(values[..., block], self.values[block].astype(float), 1)
        return image

    def signed(self) -> PatternSet:
        return StoredPatterns(self.values * np.float32(2) - 1, self.family, self.pairs, self.shifts)

    def transposed(self) -> PatternSet:
        values = np.ascontiguousarray(self.values.swapaxes(1, 2))
        return StoredPatterns(values, self.family, self.pairs)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        attrs = {"family": self.family, "pairs": self.pairs, "shifts": self.shifts}
        return attrs, {"patterns": self.values}

    def _forward(self, images: np.ndarray) -> np.ndarray:
        readings = np.empty((*images.shape[:-2], len(self)))
        for block in self._blocks:
            patterns = self.values[block].astype(float)
            readings[..., block] = np.tensordot(images, patterns, ((-2, -1), (1, 2)))
        return readings

    def _selection(self, indices: np.ndarray) -> PatternSet:
        return as_pattern_set(self.take(indices))

    def _prefix(self, count: int) -> PatternSet:
        return StoredPatterns(self.values[:count], self.family, self.pairs, self.shifts)

    @cached_property
    def _blocks(self) -> list[slice]:
        """Small enough to turn into float64 one at a time."""
        step = max(1, _BLOCK_PIXELS // (self.shape[1] * self.shape[2]))
        return [slice(start, start + step) for start in range(0, len(self), step)]


def as_pattern_set(patterns: PatternSet | ArrayLike) -> PatternSet:
    """A set as it is, or an array (count, rows, columns) as a set, with its pairs recognised."""
    if isinstance(patterns, PatternSet):
        return patterns
    values = np.asarray(patterns)
    if values.dtype.kind not in "buif":
        raise ValueError("The patterns must be real numbers in an array (count, rows, columns).")
    binary = np.ascontiguousarray(values != 0)
    if values.dtype == bool or np.array_equal(binary, values):
        values = binary.view(np.uint8)
    else:
        values = values.astype(np.float32, order="C")
        if not np.isfinite(values).all():
            raise ValueError("The patterns hold NaN or infinity; give every pixel a finite value.")
    return StoredPatterns(values, pairs=values.ndim == 3 and _come_in_pairs(values))


def _come_in_pairs(values: np.ndarray) -> bool:
    """Whether each two patterns add up to the same flat field."""
    if len(values) < 2 or values.size == 0:
        return False
    level = float(values[0, 0, 0] + values[1, 0, 0])
    tolerance = 1e-5 * float(np.abs(values[:2]).max())
    return all(
        np.abs(values[index] + values[index + 1] - level).max() <= tolerance
        for index in range(0, len(values) - 1, 2)
    )
