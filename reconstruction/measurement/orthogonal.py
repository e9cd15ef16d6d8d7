"""The operator of a transform set, whose covariances are diagonal in the set's own basis."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..patterns import PatternSet
from ..patterns.bases import Basis
from .operator import Operator, Progress, Whitener
from .prior import power_law

_ROUNDING = 1e-12


@dataclass(frozen=True)
class DiagonalWhitener:
    weights: np.ndarray
    ridge: float

    @property
    def gaps(self) -> np.ndarray:
        """None: a missing value has a weight of zero."""
        return np.zeros((0, len(self.weights)), self.weights.dtype)

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values * self.weights

    def transposed(self, white: np.ndarray) -> np.ndarray:
        return white * self.weights

    def log_determinant(self) -> float:
        return -2 * float(np.log(self.weights[self.weights > 0]).sum())


class Waves(NamedTuple):
    """Row k is `level + gain *` wave number `order[k]` of the basis."""

    basis: Basis
    order: np.ndarray
    level: float
    gain: float


class OrthogonalOperator(Operator):
    orthogonal = True

    def __init__(self, patterns: PatternSet, waves: Waves) -> None:
        self.image_shape, self.pairs = patterns.image_shape, patterns.pairs
        self._basis, self._order, self._level, self._gain = waves
        self._pixels = math.prod(self.image_shape)
        if frequencies := self._basis.frequencies:
            self._wave_power = float(self._pixels)
            variances = power_law(*map(frequencies, self.image_shape))
            self._variances = variances.ravel()[self._order]
        else:
            self.single_pixels = True
            self._wave_power = 1.0
            self._variances = np.ones(len(self._order))
        self.row_power = self._gain**2 * self._wave_power
        # The flat wave has no power about its own mean; one pixel's worth keeps it finite.
        is_flat = (self._order == 0) & (not self.single_pixels)
        self._powers = np.where(is_flat, self._gain**2, self.row_power)
        self._flat_parts = is_flat + self.single_pixels * self._pixels**-0.5
        """f: the cosine of the angle between each wave and a flat image."""
        self.row_sums = self.forward(np.ones(self._pixels), len(self._order))

    def forward(self, image: np.ndarray, count: int) -> np.ndarray:
        coefficients = self._basis.transform(image.reshape(self.image_shape))
        values = coefficients.take(self._order[:count]) * self._gain
        return values + self._level * image.sum() if self._level else values

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        coefficients = np.zeros(self._pixels, values.dtype)
        coefficients[self._order[: len(values)]] = values * self._gain
        image = self._basis.transform(coefficients.reshape(self.image_shape)).ravel()
        return image + self._level * values.sum() if self._level else image

    def prepare(self, count: int, progress: Progress | None = None) -> None:
        """Orthogonal rows need no factorisation."""

    def least_squares(
        self, values: np.ndarray, missing: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        """In closed form, since about their means the rows have A A' = row_power (I - f f')."""

        def counted(rows: np.ndarray) -> np.ndarray:
            rows = rows * ~missing
            return rows - rows @ free.T @ free

        flat = counted(self._flat_parts[: len(missing)])
        weights, unflat = counted(values), 1 - float(flat @ flat)
        if unflat > _ROUNDING:
            weights += np.outer(weights @ flat / unflat, flat)
        images = np.array([self.adjoint(row) for row in weights / self.row_power])
        return images - images.mean(axis=1, keepdims=True)

    def flat_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        return DiagonalWhitener(~missing / np.sqrt(self._powers[: len(missing)] + ridge), ridge)

    def smooth_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        ridge = max(ridge, 1e-9 * self.row_power)
        variances = self.row_power * self._variances[: len(missing)] + ridge
        return DiagonalWhitener(~missing / np.sqrt(variances), ridge)

    def smooth_adjoint(self, values: np.ndarray) -> np.ndarray:
        weighted = values * self._variances[: len(values)]
        return self.adjoint(weighted) - self._level * weighted.sum()

    def coarseness(self, count: int) -> float:
        return float(self._variances[:count].mean())

    def smooth_power(self) -> float:
        return self.row_power
