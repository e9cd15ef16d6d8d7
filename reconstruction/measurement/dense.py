"""The operator of patterns that are held as a matrix."""

import math
from threading import RLock

import numpy as np

from ..memory import require_memory
from ..patterns import StoredPatterns
from .cholesky import BLOCK, Factors
from .operator import Operator, Progress, Whitener
from .prior import coarse_cosines, coarse_shape, prior_spectrum, spectral_filter
from .tall import NormalMatrix

# Below these shares of a row's power, float32 products could make a covariance indefinite.
_LEAST_FLAT_RIDGE = 2.0**-6
LEAST_SMOOTH_RIDGE = 2.0**-13
# These shares keep the plain inverse from magnifying rounding: its own, or that of grey patterns.
_EXACT_RIDGE, _GREY_RIDGE = 1e-11, 1e-8
_ROWS_AT_ONCE, _COLUMNS_AT_ONCE = 2 * BLOCK, 1024
# Beyond this many rows to a pixel, it is cheaper to factorise over pixels than over rows.
_TALL = 2


class DenseOperator(Operator):
    def __init__(self, patterns: StoredPatterns) -> None:
        self.image_shape, self.pairs = patterns.image_shape, patterns.pairs
        self._pixels = math.prod(self.image_shape)
        size = 1 + (len(patterns) + 1) // 2 if self.pairs else len(patterns)
        wide = min(size, -(-_TALL * self._pixels // _ROWS_AT_ONCE) * _ROWS_AT_ONCE)
        # The matrix and its coarse spectra; then two covariances and a factor of each.
        require_memory(5 * size * self._pixels + 24 * wide**2, len(patterns), self.image_shape)
        values = patterns.values.reshape(len(patterns), self._pixels)
        self._matrix = self._differences(values) if self.pairs else values.astype(np.float32)
        self._rounding_ridge = _EXACT_RIDGE if values.dtype == np.uint8 else _GREY_RIDGE
        self.row_sums = (self._matrix @ np.ones(self._pixels, np.float32)).astype(float)
        sample = self._matrix[:: max(1, size // 15) | 1]
        self.row_power = float(sample.var(axis=1).sum()) * self._pixels / max(1, len(sample)) or 1.0

        pixel_variances = sample[1:].var(axis=0) if size > 32 else np.zeros(1)
        self._spread_out = np.count_nonzero(pixel_variances) > 0.8 * self._pixels

        spectrum = prior_spectrum(self.image_shape)
        rows, columns = coarse_shape(self.image_shape)
        self._fine_variance = float(spectrum[-1, -1])
        excess = spectrum[:rows, :columns] - self._fine_variance
        self._coarse_deviation = np.sqrt(excess.clip(0)).astype(np.float32)

        self._covariance = spectral_filter(spectrum)

        self._lock = RLock()
        self._flat = np.zeros((wide, wide), np.float32)
        self._smooth = np.zeros((wide, wide), np.float32)
        self._spectra = np.zeros((wide, rows * columns), np.float32)
        self._variances = np.zeros(wide)
        self._flat_done = self._smooth_done = 0
        self._flat_factors = Factors(self._flat, np.float32)
        self._smooth_factors = Factors(self._smooth, np.float64)
        self._flat_normal = NormalMatrix(self._matrix, spectral_filter(np.sign(spectrum)))
        self._smooth_normal = NormalMatrix(self._matrix, spectral_filter(spectrum**0.5))

    def forward(self, image: np.ndarray, count: int) -> np.ndarray:
        return self._matrix[:count] @ image

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return values @ self._matrix[: len(values)]

    def prepare(self, count: int, progress: Progress | None = None) -> None:
        if count > len(self._flat):
            count = min(_ROWS_AT_ONCE, len(self._flat))
        with self._lock:
            while self._flat_done < count:
                start, stop = self._next_rows(self._flat_done)
                products = self._matrix[start:stop] @ self._matrix[:stop].T
                sums = self.row_sums[:stop] / self._pixels**0.5
                self._flat[start:stop, :stop] = products - np.outer(sums[start:], sums)
                self._add_spectra(start, stop)
                self._flat_done = stop
                if progress:
                    progress(100 * min(stop, count) ** 2 // count**2, 100)

    def least_squares(
        self, values: np.ndarray, missing: np.ndarray, free: np.ndarray
    ) -> np.ndarray:
        rows = np.flatnonzero(~missing)
        free, means = free[:, rows], self._matrix.mean(axis=1, dtype=float)[rows, None]
        values = values[:, rows] - values[:, rows] @ free.T @ free

        def centred(columns: slice) -> np.ndarray:
            part = self._matrix[rows, columns] - means
            part -= free.T @ (free @ part)
            return part

        def solved(products: np.ndarray, targets: np.ndarray) -> np.ndarray:
            products.flat[:: len(products) + 1] += self._rounding_ridge * self.row_power
            return np.linalg.solve(products, targets.T).T

        require_memory(24 * len(rows) * min(len(rows), self._pixels), len(rows), self.image_shape)
        if len(rows) >= self._pixels:
            matrix = centred(slice(None))
            return solved(matrix.T @ matrix, values @ matrix)
        # In parts, since double precision would take several times the memory of the patterns.
        width = max(len(rows), _COLUMNS_AT_ONCE)
        parts = [slice(start, start + width) for start in range(0, self._pixels, width)]
        weights = solved(np.asarray(sum(part @ part.T for part in map(centred, parts))), values)
        return np.hstack([weights @ centred(part) for part in parts])

    def flat_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        share = max(ridge / self.row_power, _LEAST_FLAT_RIDGE)
        ridge = self.row_power * 4.0 ** math.ceil(math.log(share, 4))
        with self._lock:
            if len(missing) > len(self._flat):
                return self._flat_normal.whitener(missing, ridge)
            self.prepare(len(missing))
            return self._flat_factors.whitener(missing, ridge)

    def smooth_whitener(self, missing: np.ndarray, ridge: float) -> Whitener:
        ridge = 2.0 ** round(math.log2(max(ridge, self.smooth_power() * LEAST_SMOOTH_RIDGE)))
        with self._lock:
            if len(missing) > len(self._smooth):
                return self._smooth_normal.whitener(missing, ridge)
            self._prepare_smooth(len(missing))
            return self._smooth_factors.whitener(missing, ridge)

    def smooth_adjoint(self, values: np.ndarray) -> np.ndarray:
        return self._covariance(self.adjoint(values.astype(np.float32)))

    def smooth_power(self) -> float:
        self.prepare(1)
        return float(self._variances[:_ROWS_AT_ONCE].mean()) or 1.0

    def coarseness(self, count: int) -> float:
        self.prepare(count)
        count = count if count <= len(self._flat) else _ROWS_AT_ONCE
        return float(self._variances[:count].mean()) / self.row_power

    def is_speckle(self, count: int) -> bool:
        variances = self._variances[int(self.pairs) : count] / self.row_power
        even = count > 32 and variances.min() > 0.1 and variances.max() < 6
        return bool(even and self._spread_out and 0.7 < variances.mean() < 1.4)

    def _differences(self, values: np.ndarray) -> np.ndarray:
        """A row for the pairs' sum, then one for each pattern minus its complement."""
        self.pair_level = float(values[:2, 0].sum()) if len(values) > 1 else 1.0
        matrix = np.empty((1 + (len(values) + 1) // 2, self._pixels), np.float32)
        matrix[0] = self.pair_level
        np.multiply(values[0::2], np.float32(2), out=matrix[1:])
        matrix[1:] -= self.pair_level
        return matrix

    def _next_rows(self, done: int) -> tuple[int, int]:
        return done, min(done + _ROWS_AT_ONCE, len(self._flat))

    def _add_spectra(self, start: int, stop: int) -> None:
        down, across = (coarse_cosines(side) for side in self.image_shape)
        half = self._matrix[start:stop].reshape(-1, self.image_shape[1]) @ across.T
        spectra = down @ half.reshape(stop - start, -1, len(across)) * self._coarse_deviation
        self._spectra[start:stop] = spectra = spectra.reshape(stop - start, -1)
        fine = self._fine_variance * self._flat.diagonal()[start:stop]
        self._variances[start:stop] = np.vecdot(spectra, spectra) + fine

    def _prepare_smooth(self, count: int) -> None:
        self.prepare(count)
        while self._smooth_done < count:
            start, stop = self._next_rows(self._smooth_done)
            block = self._spectra[start:stop] @ self._spectra[:stop].T
            block += self._fine_variance * self._flat[start:stop, :stop]
            self._smooth[start:stop, :stop] = block
            self._smooth_done = stop
