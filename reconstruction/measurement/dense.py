"""The operator of patterns that are held as a matrix."""

import math
from threading import RLock

import numpy as np

from ..memory import require_memory
from ..patterns import StoredPatterns
from .cholesky import BLOCK, Factors
from .operator import Operator, Progress, Whitener
from .prior import coarse_cosines, coarse_shape, prior_spectrum

# Below these shares of a row's power, float32 products could make a covariance indefinite.
_LEAST_FLAT_RIDGE = 2.0**-6
_LEAST_SMOOTH_RIDGE = 2.0**-13
_ROWS_AT_ONCE = 2 * BLOCK


class DenseOperator(Operator):
    def __init__(self, patterns: StoredPatterns) -> None:
        self.image_shape, self.pairs = patterns.image_shape, patterns.pairs
        self._pixels = math.prod(self.image_shape)
        size = 1 + (len(patterns) + 1) // 2 if self.pairs else len(patterns)
        # The matrix and its coarse spectra; then two covariances and a factor of each.
        require_memory(5 * size * self._pixels + 24 * size**2, len(patterns), self.image_shape)
        values = patterns.values.reshape(len(patterns), self._pixels)
        self._matrix = self._differences(values) if self.pairs else values.astype(np.float32)
        self.row_sums = (self._matrix @ np.ones(self._pixels, np.float32)).astype(float)
        sample = self._matrix[:: max(1, size // 15) | 1]
        self.row_power = float(sample.var(axis=1).sum()) * self._pixels / max(1, len(sample)) or 1.0

        spectrum = prior_spectrum(self.image_shape)
        rows, columns = coarse_shape(self.image_shape)
        self._fine_variance = float(spectrum[-1, -1])
        excess = spectrum[:rows, :columns] - self._fine_variance
        self._coarse_deviation = np.sqrt(excess.clip(0)).astype(np.float32)

        self._lock = RLock()
        self._flat = np.zeros((size, size), np.float32)
        self._smooth = np.zeros((size, size), np.float32)
        self._spectra = np.zeros((size, rows * columns), np.float32)
        self._flat_done = self._smooth_done = 0
        self._flat_factors = Factors(self._flat, np.float32)
        self._smooth_factors = Factors(self._smooth, np.float64)

    def forward(self, image: np.ndarray, count: int) -> np.ndarray:
        return self._matrix[:count] @ image

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return values @ self._matrix[: len(values)]

    def prepare(self, count: int, progress: Progress | None = None) -> None:
        with self._lock:
            while self._flat_done < count:
                start, stop = self._next_rows(self._flat_done)
                products = self._matrix[start:stop] @ self._matrix[:stop].T
                sums = self.row_sums[:stop] / self._pixels**0.5
                self._flat[start:stop, :stop] = products - np.outer(sums[start:], sums)
                self._flat_done = stop
                if progress:
                    progress(min(stop, count) ** 2, count**2)

    def flat_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        share = max(ridge / self.row_power, _LEAST_FLAT_RIDGE)
        with self._lock:
            self.prepare(len(missing))
            ridge = self.row_power * 4.0 ** math.ceil(math.log(share, 4))
            return self._flat_factors.whitener(missing, ridge)

    def smooth_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        with self._lock:
            self._prepare_smooth(len(missing))
            ridge = max(ridge, self.smooth_power() * _LEAST_SMOOTH_RIDGE)
            return self._smooth_factors.whitener(missing, 2.0 ** round(math.log2(ridge)))

    def smooth_adjoint(self, values: np.ndarray) -> np.ndarray:
        image = self.adjoint(values.astype(np.float32)).reshape(self.image_shape)
        image -= image.mean()
        down, across = (coarse_cosines(side) for side in self.image_shape)
        spectrum = down @ image @ across.T * self._coarse_deviation**2
        return (down.T @ spectrum @ across + self._fine_variance * image).ravel()

    def smooth_power(self) -> float:
        with self._lock:
            self._prepare_smooth(min(1, len(self._matrix)))
        return float(self._smooth.diagonal()[:_ROWS_AT_ONCE].mean()) or 1.0

    def _differences(self, values: np.ndarray) -> np.ndarray:
        """A row for the pairs' sum, then one for each pattern minus its complement."""
        self.pair_level = float(values[:2, 0].sum()) if len(values) > 1 else 1.0
        matrix = np.empty((1 + (len(values) + 1) // 2, self._pixels), np.float32)
        matrix[0] = self.pair_level
        np.multiply(values[0::2], np.float32(2), out=matrix[1:])
        matrix[1:] -= self.pair_level
        return matrix

    def _next_rows(self, done: int) -> tuple[int, int]:
        return done, min(done + _ROWS_AT_ONCE, len(self._matrix))

    def _prepare_smooth(self, count: int) -> None:
        self.prepare(count)
        down, across = (coarse_cosines(side) for side in self.image_shape)
        while self._smooth_done < count:
            start, stop = self._next_rows(self._smooth_done)
            half = self._matrix[start:stop].reshape(-1, self.image_shape[1]) @ across.T
            spectra = down @ half.reshape(stop - start, -1, len(across)) * self._coarse_deviation
            self._spectra[start:stop] = spectra.reshape(stop - start, -1)
            block = self._spectra[start:stop] @ self._spectra[:stop].T
            block += self._fine_variance * self._flat[start:stop, :stop]
            self._smooth[start:stop, :stop] = block
            self._smooth_done = stop
