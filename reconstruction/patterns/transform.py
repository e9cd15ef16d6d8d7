"""Pattern sets drawn from a basis with a fast transform, which are never held as a matrix."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .bases import BASES, Basis, square_waves
from .pattern_set import PatternSet
from .stored import as_pattern_set


class WavePatterns(PatternSet):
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
        self.order = _checked_order(order, -(-count // (1 + pairs)), rows * columns)
        self._basis_name = basis
        self._bipolar = bipolar
        self._level, self._gain = self._level_and_gain()

        # Pattern i is _levels[i] + _gains[i] * wave number _waves[i].
        self._waves = np.repeat(self.order, 1 + pairs)[:count]
        self._levels = np.full(count, self._level)
        self._gains = np.full(count, self._gain)
        if pairs:
            self._levels[1::2] = 1 - self._level
            self._gains[1::2] *= -1
        if bipolar:
            self._levels, self._gains = 2 * self._levels - 1, 2 * self._gains

    @property
    def bipolar(self) -> bool:
        return self._bipolar

    @abstractmethod
    def analyse(self, images: np.ndarray) -> np.ndarray:
        """Each wave times each image, laid out as the images are."""

    @abstractmethod
    def synthesise(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the waves: the adjoint of `analyse`."""

    @abstractmethod
    def _level_and_gain(self) -> tuple[float, float]: ...

    def row_form(self) -> tuple[float, float]:
        """The level and gain of a pattern or, in pairs, of a pattern minus its complement."""
        level, gain = self._level, self._gain
        if self.pairs or self._bipolar:
            level, gain = 2 * level - 1, 2 * gain
        return (2 * level, 2 * gain) if self.pairs and self._bipolar else (level, gain)

    def take(self, indices: ArrayLike) -> np.ndarray:
        indices = np.asarray(indices, dtype=np.intp)
        patterns = np.zeros((len(indices), *self.image_shape), np.float32)
        rows, columns = np.divmod(self._waves[indices], self.shape[2])
        patterns[np.arange(len(indices)), rows, columns] = self._gains[indices]
        patterns = self.synthesise(patterns)
        patterns += self._levels[indices, None, None].astype(np.float32)
        return patterns.clip(-1 if self._bipolar else 0, 1, out=patterns)

    def adjoint(self, values: ArrayLike) -> np.ndarray:
        values = np.asarray(values, dtype=float)
        weighted, step = values * self._gains, 1 + self.pairs
        weights = np.zeros((*values.shape[:-1], self.shape[1] * self.shape[2]))
        for member in range(step):
            weights[..., self._waves[member::step]] += weighted[..., member::step]
        images = self.synthesise(weights.reshape(*values.shape[:-1], *self.image_shape))
        return images + (values @ self._levels)[..., None, None]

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
        coefficients = self.analyse(images).reshape(*images.shape[:-2], -1)
        totals = images.sum(axis=(-2, -1))[..., None]
        return coefficients[..., self._waves] * self._gains + totals * self._levels

    def _selection(self, indices: np.ndarray) -> PatternSet:
        return as_pattern_set(self.take(indices))

    def _prefix(self, count: int) -> PatternSet:
        return self._changed(shape=(count, *self.image_shape))

    def _changed(self, **changes: Any) -> PatternSet:
        attrs, arrays = self.to_stored()
        arguments: dict[str, Any] = attrs | arrays | changes
        return type(self)(**arguments)


class TransformPatterns(WavePatterns):
    """Waves of one of the orthogonal `BASES`."""

    @property
    def basis(self) -> Basis:
        return BASES[self._basis_name]

    def analyse(self, images: np.ndarray) -> np.ndarray:
        return self.basis.transform(images)

    def synthesise(self, weights: np.ndarray) -> np.ndarray:
        return self.basis.transform(weights)

    def _level_and_gain(self) -> tuple[float, float]:
        return self.basis.level, self.basis.gain


class SquareWavePatterns(WavePatterns):
    """Products of two `square_waves` waves: black and white at any size, but not orthogonal."""

    BASIS = "square-waves"

    def analyse(self, images: np.ndarray) -> np.ndarray:
        down, across = (square_waves(side) for side in self.image_shape)
        return down @ images @ across.T

    def synthesise(self, weights: np.ndarray) -> np.ndarray:
        down, across = (square_waves(side) for side in self.image_shape)
        return down.T @ weights @ across

    def take(self, indices: ArrayLike) -> np.ndarray:
        indices = np.asarray(indices, dtype=np.intp)
        rows, columns = np.divmod(self._waves[indices], self.shape[2])
        down, across = (square_waves(side) for side in self.image_shape)
        gains, levels = (v[indices, None, None].astype("f4") for v in (self._gains, self._levels))
        return gains * down[rows, :, None] * across[columns, None] + levels

    def _level_and_gain(self) -> tuple[float, float]:
        return 0.5, 0.5


def _checked_order(order: np.ndarray, needed: int, pixels: int) -> np.ndarray:
    waves = order.ravel()[:needed]
    inside = len(waves) == needed and ((waves >= 0) & (waves < pixels) & (waves % 1 == 0)).all()
    if not inside or np.bincount(waves.astype(np.int64), minlength=1).max() > 1:
        raise ValueError(
            f"The pattern order must list different whole numbers from 0 to {pixels - 1}; "
            "check the size, and whether the order counts from 1."
        )
    return waves.astype(np.int64)
