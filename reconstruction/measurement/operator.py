"""What a solver may ask of the patterns, whether they are a matrix or a fast transform."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from ...common.progress import Progress


class Whitener(Protocol):
    """A matrix W with W' W = (covariance + ridge I)^-1, over the rows that have a value."""

    @property
    def ridge(self) -> float: ...
    @property
    def gaps(self) -> np.ndarray:
        """Rows (k, count) that span what missing values add to a whitened vector."""
        ...

    def whiten(self, values: np.ndarray) -> np.ndarray: ...
    def transposed(self, white: np.ndarray) -> np.ndarray: ...
    def log_determinant(self) -> float: ...


class Operator(ABC):
    """The matrix A, with a row for each pattern or pair, in float32. Any prefix of it can be used.

    `row_sums` is A times a flat image. `row_power` is the mean squared length of a row about its
    own mean. `pair_level` is the flat field that a pair adds up to, where row 0 holds that field.
    """

    image_shape: tuple[int, int]
    pairs: bool
    row_sums: np.ndarray
    row_power: float
    pair_level: float | None = None
    orthogonal = False
    single_pixels = False

    @abstractmethod
    def forward(self, image: np.ndarray, count: int) -> np.ndarray:
        """The first `count` rows times a flattened image."""

    @abstractmethod
    def adjoint(self, values: np.ndarray) -> np.ndarray:
        """The flattened sum of the first rows, each weighted by its value."""

    @abstractmethod
    def prepare(self, count: int, progress: Progress | None = None) -> None:
        """Do the slow work for the first `count` rows, as far as it is not yet done."""

    @abstractmethod
    def least_squares(
        self, values: np.ndarray, missing: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        """For each row of `values`, the smallest flattened image of zero mean that fits it best.

        Missing values do not count, nor does a misfit along the orthonormal rows of `free`.
        """

    @abstractmethod
    def flat_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        """For A A' without the rows' means. The ridge may be raised, to share a factorisation."""

    @abstractmethod
    def smooth_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        """For A C A', with C the prior's covariance. The ridge may be rounded."""

    @abstractmethod
    def smooth_adjoint(self, values: np.ndarray) -> np.ndarray:
        """C A' times the values."""

    @abstractmethod
    def coarseness(self, count: int) -> float:
        """How much more of a typical image's variance the first rows see than white ones would."""

    def is_speckle(self, count: int) -> bool:
        """Whether each of the first rows spreads evenly over all pixels and all frequencies."""
        return False

    @abstractmethod
    def smooth_power(self) -> float:
        """The variance that the prior gives a typical row's value."""
