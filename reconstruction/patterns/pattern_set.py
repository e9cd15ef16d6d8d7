"""What every pattern set offers, however it is held."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..memory import require_memory


class PatternSet(ABC):
    """An immutable sequence of patterns, one for each reading, as mean transmission per pixel.

    With `pairs`, every odd pattern is the complement of the one before it. `shifts` names the
    edge method whose groups of shifted copies the set holds.
    """

    def __init__(
        self, shape: tuple[int, int, int], family: str, pairs: bool, shifts: str | None = None
    ) -> None:
        self.shape = shape
        self.image_shape = shape[1:]
        self.family = family
        self.pairs = pairs
        self.shifts = shifts

    @property
    @abstractmethod
    def bipolar(self) -> bool:
        """Whether any pixel is negative, as in ±1 patterns."""

    @abstractmethod
    def take(self, indices: ArrayLike) -> np.ndarray:
        """The patterns at these positions, as float32 (len(indices), rows, columns)."""

    @abstractmethod
    def adjoint(self, values: ArrayLike) -> np.ndarray:
        """The sum of the patterns, each weighted by its value. Takes a stack of rows too."""

    @abstractmethod
    def signed(self) -> PatternSet:
        """Each pattern minus its complement: the set that fits already differenced readings."""

    @abstractmethod
    def transposed(self) -> PatternSet:
        """The set with each pattern's rows and columns swapped."""

    @abstractmethod
    def to_stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON attributes and arrays from which `restore_patterns` rebuilds exactly this set."""

    @abstractmethod
    def _forward(self, images: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _prefix(self, count: int) -> PatternSet: ...

    @abstractmethod
    def _selection(self, indices: np.ndarray) -> PatternSet: ...

    def forward(self, images: ArrayLike) -> np.ndarray:
        """The ideal readings of one image (count,), or of a stack of them (..., count)."""
        images = np.asarray(images, dtype=float)
        if images.shape[-2:] != self.image_shape:
            raise ValueError(
                f"The image has shape {images.shape} and the patterns {self.image_shape}; "
                "resize the image to match."
            )
        return self._forward(images)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of what is shown. Sets held as arrays agree whenever their values do."""
        attrs, arrays = self.to_stored()
        shown = {key: attrs[key] for key in attrs if "basis" in attrs and key != "family"}
        digest = hashlib.sha256(json.dumps([self.shape, shown], sort_keys=True).encode())
        for array in arrays.values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer) -> np.ndarray: ...
    @overload
    def __getitem__(self, key: slice | np.ndarray | list[int]) -> PatternSet: ...
    def __getitem__(self, key: Any) -> np.ndarray | PatternSet:
        if isinstance(key, int | np.integer):
            return self.take([range(len(self))[key]])[0]
        if isinstance(key, slice):
            start, stop, step = key.indices(len(self))
            if (start, step) == (0, 1):
                return self if stop == len(self) else self._prefix(stop)
        return self._selection(np.arange(len(self))[key])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        require_memory(8.0 * np.prod(self.shape, dtype=float), len(self), self.image_shape)
        return np.asarray(self.take(np.arange(len(self))), dtype=dtype)

    def __repr__(self) -> str:
        count, rows, columns = self.shape
        return f"<{count} {self.family} patterns of {rows} x {columns}{', in pairs' * self.pairs}>"
