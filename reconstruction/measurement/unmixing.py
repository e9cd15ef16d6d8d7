"""An approximate Gaussian model for more square waves than their covariance matrix can hold.

Along each axis the waves are W = L Q, with Q orthonormal from coarse to fine (Gram-Schmidt) and L
lower triangular: each wave is its own row of Q plus a little of the coarser ones. Undoing L among
the measured waves leaves coefficients that are nearly independent, as an orthogonal set's are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..patterns.bases import square_waves
from .orthogonal import DiagonalWhitener
from .prior import power_law

Pair = tuple[np.ndarray, np.ndarray]
"""A matrix for each axis, standing for their Kronecker product."""

# Undoing L gains about a digit with each pass; the mean light is up to 1e5 times a fine wave.
_UNMIXED, _MOST_PASSES = 1e-8, 12


def on_grid(vector: np.ndarray, waves: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """An array of this shape with the vector's entries at the flat positions `waves`."""
    grid = np.zeros(shape[0] * shape[1], vector.dtype)
    grid[waves] = vector
    return grid.reshape(shape)


def among(pair: Pair, waves: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The pair's Kronecker product, cut to these rows and columns, times a vector."""
    down, across = pair
    return (down @ on_grid(vector, waves, (len(down), len(across))) @ across.T).take(waves)


@lru_cache(maxsize=4)
def _mixing(size: int) -> Pair:
    """L and its inverse, for waves of unit length."""
    waves = square_waves(size).astype(float)
    mixing = np.linalg.cholesky(waves @ waves.T / size)
    return mixing, np.linalg.inv(mixing)


class Mixture:
    """L among some waves. Vectors have one entry for each of them."""

    def __init__(self, shape: tuple[int, int], waves: np.ndarray, transposed: bool = False) -> None:
        self._shape, self._waves = shape, waves
        down, across = ([m.T if transposed else m for m in _mixing(side)] for side in shape)
        self._mixing, self._unmixing = (down[0], across[0]), (down[1], across[1])

    @cached_property
    def transposed(self) -> Mixture:
        return Mixture(self._shape, self._waves, transposed=True)

    @cached_property
    def pivots(self) -> np.ndarray:
        """The diagonal of L."""
        return np.outer(*(matrix.diagonal() for matrix in self._mixing)).take(self._waves)

    @cached_property
    def variances(self) -> np.ndarray:
        """The prior's, for each unmixed coefficient, with what unmeasured waves leak into it."""
        prior = power_law(*(np.arange(side) / (2 * side) for side in self._shape))
        own = prior.take(self._waves)
        prior.flat[self._waves] = 0
        leaks = self._mixing[0] ** 2 @ prior @ (self._mixing[1] ** 2).T
        return own + leaks.take(self._waves) / self.pivots**2

    def mix(self, vector: np.ndarray) -> np.ndarray:
        return among(self._mixing, self._waves, vector)

    def roughly_unmix(self, vector: np.ndarray) -> np.ndarray:
        """Exact when every coarser wave is measured too."""
        return among(self._unmixing, self._waves, vector)

    def unmix(self, vector: np.ndarray) -> np.ndarray:
        result = self.roughly_unmix(vector)
        for _ in range(_MOST_PASSES):
            left = vector - self.mix(result)
            if np.linalg.norm(left) <= _UNMIXED * np.linalg.norm(vector):
                break
            result += self.roughly_unmix(left)
        return result


@dataclass(frozen=True)
class UnmixingWhitener:
    """For a prior of this `power`, over the `known` rows, whose waves the mixture holds."""

    mixture: Mixture
    known: np.ndarray
    power: float
    ridge: float

    @property
    def gaps(self) -> np.ndarray:
        """None: the mixture leaves the missing waves out."""
        return np.zeros((0, len(self.known)))

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return self._of_known(lambda row: self._diagonal.whiten(self.mixture.unmix(row)), values)

    def transposed(self, white: np.ndarray) -> np.ndarray:
        unmix = self.mixture.transposed.unmix
        return self._of_known(lambda row: unmix(self._diagonal.whiten(row)), white)

    def log_determinant(self) -> float:
        return self._diagonal.log_determinant() + 2 * float(np.log(self.mixture.pivots).sum())

    @cached_property
    def _diagonal(self) -> DiagonalWhitener:
        variances = self.power * self.mixture.variances + self.ridge / self.mixture.pivots**2
        return DiagonalWhitener(variances**-0.5, self.ridge)

    def _of_known(self, function: Callable, values: np.ndarray) -> np.ndarray:
        result = np.zeros(values.shape)
        rows = values[..., self.known].astype(float)
        result[..., self.known] = np.apply_along_axis(function, -1, rows)
        return result
