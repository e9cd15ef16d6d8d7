"""Pattern sets drawn from an orthogonal basis, which are never held as a matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .bases import BASES
from .pattern_set import PatternSet


class TransformPatterns(PatternSet):
    """The waves of `basis` in `order`, cut to `shape[0]` patterns; `bipolar` spans -1 to 1."""

    def __init__(
        self,
        basis: str,
        shape: Sequence[int],
        order: np.ndarray,
        family: str,
        pairs: bool,
        bipolar: bool = False,
    ) -> None:
        count, rows, columns = (int(size) for size in shape)
        super().__init__((count, rows, columns), family, pairs)
        self.basis = BASES[basis]
        self.order = _checked_order(order, -(-count // (1 + pairs)), rows * columns)
        self._basis_name = basis
        self._bipolar = bipolar

        # Pattern i is levels[i] + gains[i] * wave number waves[i].
        self._waves = np.repeat(self.order, 1 + pairs)[:count]
        self.levels = np.full(count, self.basis.level)
        self.gains = np.full(count, self.basis.gain)
        if pairs:
            self.levels[1::2] = 1 - self.basis.level
            self.gains[1::2] *= -1
        if bipolar:
            self.levels, self.gains = 2 * self.levels - 1, 2 * self.gains

    def take(self, indices: ArrayLike) -> np.ndarray:
        indices = np.asarray(indices, dtype=np.intp)
        patterns = np.zeros((len(indices), *self.image_shape), np.float32)
        rows, columns = np.divmod(self._waves[indices], self.shape[2])
        patterns[np.arange(len(indices)), rows, columns] = self.gains[indices]
        patterns = self.basis.transform(patterns)
        patterns += self.levels[indices, None, None].astype(np.float32)
        return patterns.clip(-1 if self._bipolar else 0, 1, out=patterns)

    def adjoint(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        weights = np.bincount(self._waves, values * self.gains, self.shape[1] * self.shape[2])
        return self.basis.transform(weights.reshape(self.image_shape)) + values @ self.levels

    def signed(self) -> PatternSet:
        return self._changed(bipolar=True)

    def transposed(self) -> PatternSet:
        count, rows, columns = self.shape
        order = self.order % columns * rows + self.order // columns
        return self._changed(shape=(count, columns, rows), order=order)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        attrs = {
            "basis": self._basis_name,
            "shape": list(self.shape),
            "family": self.family,
            "pairs": self.pairs,
            "bipolar": self._bipolar,
        }
        return attrs, {"order": self.order}

    def _forward(self, images: np.ndarray) -> np.ndarray:
        coefficients = self.basis.transform(images).reshape(*images.shape[:-2], -1)
        totals = images.sum(axis=(-2, -1))[..., None]
        return coefficients[..., self._waves] * self.gains + totals * self.levels

    def _prefix(self, count: int) -> PatternSet:
        return self._changed(shape=(count, *self.image_shape))

    def _changed(self, **changes: Any) -> PatternSet:
        attrs, arrays = self.to_stored()
        return TransformPatterns(**attrs | arrays | changes)


def _checked_order(order: np.ndarray, needed: int, pixels: int) -> np.ndarray:
    waves = order.ravel()[:needed]
    inside = len(waves) == needed and ((waves >= 0) & (waves < pixels) & (waves % 1 == 0)).all()
    if not inside or np.bincount(waves.astype(np.int64), minlength=1).max() > 1:
        raise ValueError(
            f"The pattern order must list different whole numbers from 0 to {pixels - 1}; "
            "check the size, and whether the order counts from 1."
        )
    return waves.astype(np.int64)
