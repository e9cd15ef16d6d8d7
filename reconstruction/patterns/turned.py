"""A pattern set as it lies on a turned picture, for exports."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..orientation import AS_PROJECTED, Orientation
from .pattern_set import PatternSet

_TRANSPOSE = Orientation(90, flip=True)


class TurnedPatterns(PatternSet):
    """Keeps the `projected` set, since fast solvers and trained networks know only that."""

    def __init__(self, projected: PatternSet, orientation: Orientation) -> None:
        shape = len(projected), *orientation.shape(projected.shape)
        super().__init__(shape, projected.family, projected.pairs)
        self.projected, self.orientation = projected, orientation

    @property
    def bipolar(self) -> bool:
        return self.projected.bipolar

    def take(self, indices: ArrayLike) -> np.ndarray:
        return self.orientation.apply(self.projected.take(indices))

    def adjoint(self, values: ArrayLike) -> np.ndarray:
        return self.orientation.apply(self.projected.adjoint(values))

    def signed(self) -> PatternSet:
        return turned(self.projected.signed(), self.orientation)

    def transposed(self) -> PatternSet:
        return turned(self, _TRANSPOSE)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        attrs, arrays = self.projected.to_stored()
        if "patterns" in arrays:
            arrays = arrays | {"patterns": self.orientation.apply(arrays["patterns"])}
        return attrs | {"orientation": asdict(self.orientation)}, arrays

    def _forward(self, images: np.ndarray) -> np.ndarray:
        return self.projected.forward(self.orientation.undo(images))

    def _prefix(self, count: int) -> PatternSet:
        return turned(self.projected[:count], self.orientation)

    def _selection(self, indices: np.ndarray) -> PatternSet:
        return turned(self.projected[indices], self.orientation)


def turned(patterns: PatternSet, orientation: Orientation) -> PatternSet:
    """The set that gives the same readings of `orientation.apply(image)` as it did of `image`."""
    projected, before = as_projected(patterns)
    both = before.then(orientation)
    return TurnedPatterns(projected, both) if both else projected


def as_projected(patterns: PatternSet) -> tuple[PatternSet, Orientation]:
    """The set as the projector showed it, and how it has been turned since."""
    if isinstance(patterns, TurnedPatterns):
        return patterns.projected, patterns.orientation
    return patterns, AS_PROJECTED
