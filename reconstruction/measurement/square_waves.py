"""The operator of `multiscale` patterns whose sides are not powers of two.

Black and white waves cannot be orthogonal there, but each is a row's wave times a column's, so the
patterns are never needed as a matrix. The Gaussian model is exact for the first `_MOST_EXACT`
waves, from their covariance, and beyond them is that of `unmixing`.
"""

import math
from functools import cached_property
from threading import RLock

import numpy as np

from ..patterns import SquareWavePatterns
from ..patterns.bases import square_waves
from .cholesky import Factors
from .conjugate_gradients import conjugate_gradients
from .operator import Operator, Progress, Whitener
from .orthogonal import DiagonalWhitener
from .prior import coarse_cosines, power_law, prior_spectrum, spectral_filter
from .unmixing import Mixture, UnmixingWhitener, among, on_grid

# A factor of this size takes 50 ms, and a solver may want ten.
_MOST_EXACT = 2048
_LEAST_RIDGE = 1e-4
"""Of a row's power. Below it, the rounding of float32 images would count as a signal."""


class SquareWaveOperator(Operator):
    """Counts as orthogonal, since it is nearly so and suits the same rules."""

    orthogonal = True

    def __init__(self, patterns: SquareWavePatterns) -> None:
        self.image_shape, self.pairs = patterns.image_shape, patterns.pairs
        self._order, (self._level, self._gain) = patterns.order, patterns.row_form()
        self._down, self._across = map(square_waves, self.image_shape)
        down, across = (waves @ waves.T / len(waves) for waves in (self._down, self._across))
        self._overlaps = down, across
        self.row_power = self._gain**2 * math.prod(self.image_shape)
        self.row_sums = self.forward(np.ones(math.prod(self.image_shape)), len(self._order))
        frequencies = (np.arange(side) / (2 * side) for side in self.image_shape)
        self._variances = power_law(*frequencies).take(self._order)

        self._lock = RLock()
        self._covariance = np.zeros((min(len(self._order), _MOST_EXACT),) * 2)
        self._factors, self._covered = Factors(self._covariance, np.float64), 0
        self._prior = spectral_filter(prior_spectrum(self.image_shape))

    def forward(self, image: np.ndarray, count: int) -> np.ndarray:
        coefficients = self._down @ image.reshape(self.image_shape) @ self._across.T
        return coefficients.take(self._order[:count]) * self._gain + self._level * image.sum()

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return self._sum_of_waves(values * self._gain) + self._level * values.sum()

    def prepare(self, count: int, progress: Progress | None = None) -> None:
        """Only the Gaussian model needs anything, and makes it when it is asked."""

    def least_squares(
        self, values: np.ndarray, missing: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        mixture = Mixture(self.image_shape, self._order[: len(missing)])

        def counted(row: np.ndarray) -> np.ndarray:
            row = row * ~missing
            return row - free @ row @ free

        def image_of(weights: np.ndarray) -> np.ndarray:
            image = self.adjoint(weights)
            return image - image.mean()

        def normal(weights: np.ndarray) -> np.ndarray:
            return counted(self.forward(image_of(weights), len(missing)))

        def guide(row: np.ndarray) -> np.ndarray:
            return counted(mixture.transposed.roughly_unmix(mixture.roughly_unmix(row)))

        solved = (conjugate_gradients(normal, counted(row), 1e-7, 200, guide) for row in values)
        return np.array([image_of(weights) for weights in solved])

    def flat_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        """Only a preconditioner. It never overshoots, so the solvers that repeat it converge."""
        powers = np.where(self._order[: len(missing)] == 0, self._gain**2, self._most_power)
        return DiagonalWhitener(~missing / np.sqrt(powers + ridge), ridge)

    def smooth_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        ridge = max(ridge, _LEAST_RIDGE * self.row_power)
        if len(missing) > _MOST_EXACT:
            mixture = Mixture(self.image_shape, self._order[: len(missing)][~missing])
            return UnmixingWhitener(mixture, ~missing, self.row_power, ridge)
        with self._lock:
            if len(missing) > self._covered:
                self._cover(min(max(1 << (len(missing) - 1).bit_length(), 256), len(self._order)))
            return self._factors.whitener(missing, 2.0 ** round(math.log2(ridge)))

    def smooth_adjoint(self, values: np.ndarray) -> np.ndarray:
        if len(values) <= _MOST_EXACT:
            return self._prior(self._sum_of_waves(values * self._gain))
        # The smallest image whose waves have the strengths that the model expects.
        known = np.flatnonzero(values)  # Its whitener gives a missing wave a weight of exactly 0.
        waves, weights = self._order[known], np.zeros(len(values))
        mixture = Mixture(self.image_shape, waves)
        expected = mixture.mix(mixture.variances * mixture.transposed.mix(values[known]))
        weights[known] = conjugate_gradients(
            lambda vector: among(self._overlaps, waves, vector.astype(np.float32)),
            expected,
            1e-3,
            30,
        )
        return self._sum_of_waves(weights * self._gain)

    def coarseness(self, count: int) -> float:
        return float(self._variances[:count].mean())

    def smooth_power(self) -> float:
        return self.row_power

    @cached_property
    def _most_power(self) -> float:
        """The largest eigenvalue of A A' for the complete set."""
        return self.row_power * math.prod(float(np.linalg.eigvalsh(m)[-1]) for m in self._overlaps)

    def _sum_of_waves(self, weights: np.ndarray) -> np.ndarray:
        grid = on_grid(weights, self._order[: len(weights)], self.image_shape)
        return (self._down.T @ grid @ self._across).ravel()

    def _cover(self, count: int) -> None:
        """Fill in A C A' for the first waves. C is `fine` everywhere, and more at low frequency."""
        spectrum = prior_spectrum(self.image_shape)
        down, across = (
            waves.astype(float) @ coarse_cosines(len(waves)).T
            for waves in (self._down, self._across)
        )
        fine = spectrum[-1, -1]
        excess = spectrum[: down.shape[1], : across.shape[1]] - fine
        rows, columns = np.divmod(self._order[:count], self.image_shape[1])
        used, place = np.unique(rows, return_inverse=True)
        overlap_down, overlap_across = (w.astype(float) @ w.T for w in (self._down, self._across))
        spectra = across[columns]
        for row in used:
            members = np.flatnonzero(rows == row)
            weights = ((down[row] * down[used]) @ excess)[place]
            coarse = spectra[members] @ (weights * spectra).T
            flat = overlap_down[row, rows] * overlap_across[columns[members]][:, columns]
            self._covariance[members, :count] = self._gain**2 * (coarse + fine * flat)
        self._covered = count
