"""Readings as the system A x + offset = values, with pairs differenced and gaps marked."""

import math
from functools import cached_property

import numpy as np

from .operator import Operator, Whitener
from .readings import noise_of_steady, pair_differences, split_pairs


class System:
    """One set of checked readings. `values` and `noise` are in multiples of `unit`.

    `noise` is the standard deviation of one value, where it was given or can be measured
    directly. With `free_offset`, the values share an unknown offset.
    """

    def __init__(
        self, operator: Operator, readings: np.ndarray, dark: float | None, noise: float | None
    ) -> None:
        self.operator = operator
        self._readings, self._given_noise = readings, noise
        self.reading_count = len(readings)
        self._last_smooth: Precision | None = None
        self.free_offset = dark is None and not operator.pairs
        self._dark_known = dark is not None
        values = self.reduce(readings - (dark or 0.0))
        self.missing = np.isnan(values)
        self.count, self.known = len(values), len(values) - int(self.missing.sum())
        values[self.missing] = 0
        if self.free_offset and self.known:
            values = self._about_mean(values)
        self.unit = float(np.abs(values).max(initial=0)) or 1.0
        self.values = values / self.unit
        # What one reading's noise becomes in a value.
        self.noise_gain = (2**0.5 if operator.pairs else 1) / self.unit
        self.noise = self._measured_noise(readings) if noise is None else noise * self.noise_gain

    def with_dark_unknown(self) -> System:
        return System(self.operator, self._readings, None, self._given_noise)

    def reduce(self, readings: np.ndarray) -> np.ndarray:
        """A value for each row, from a value for each reading."""
        if not self.operator.pairs:
            return readings
        differences = pair_differences(readings)
        if self.operator.pair_level is None:
            return differences
        sums = np.add(*split_pairs(readings))
        sums = sums[np.isfinite(sums)]
        return np.append(sums.mean() if self._dark_known and len(sums) else np.nan, differences)

    def forward(self, image: np.ndarray) -> np.ndarray:
        return self.operator.forward(image, self.count)

    @cached_property
    def pixel_power(self) -> float:
        """The squared length of a typical column of A."""
        return self.operator.row_power * self.ratio

    @property
    def ratio(self) -> float:
        """Values for each pixel that they cover. A part of a raster covers its own pixels fully."""
        pixels = math.prod(self.operator.image_shape)
        return 1.0 if self.operator.single_pixels else self.known / pixels

    @cached_property
    def mean_response(self) -> np.ndarray:
        """What a flat image adds to the values, beyond what an offset could."""
        sums = self.operator.row_sums[: self.count] * ~self.missing
        response = self._about_mean(sums) if self.free_offset else sums
        rounding = 1e-5 * max(float(np.abs(sums).max()), self.operator.row_power**0.5)
        return response if np.abs(response).max() > rounding else np.zeros(self.count)

    @cached_property
    def free_directions(self) -> np.ndarray:
        """Orthonormal rows: what the image's mean, and an unknown offset, add to the values."""
        rows = [row for row in (self.mean_response, ~self.missing * self.free_offset) if row.any()]
        return np.reshape([row / np.linalg.norm(row) for row in rows], (-1, self.count))

    def beyond_flat(self, values: np.ndarray) -> np.ndarray:
        """What a flat field and an unknown offset leave unexplained of the values."""
        values = values * ~self.missing
        return values - values @ self.free_directions.T @ self.free_directions

    def level_of(self, values: np.ndarray) -> float:
        """The flat field that best explains the values; 0 if it would look like an offset."""
        response = self.mean_response
        return float(values @ response / (response @ response or 1))

    @cached_property
    def variation(self) -> float:
        """The root mean square of the values beyond a flat field's: the picture and the noise."""
        return float(np.linalg.norm(self.beyond_flat(self.values))) / self.known**0.5

    @property
    def complete(self) -> bool:
        """Whether there is a value for each pixel. Repeated rows of a matrix count too."""
        return self.known >= math.prod(self.operator.image_shape)

    @cached_property
    def seen_pixels(self) -> np.ndarray:
        """False where no value tells of a pixel, as for a raster scan's missing reading."""
        return ~self.unchanging_pixels if self.free_offset else self._pixels_felt(centred=False)

    @cached_property
    def unchanging_pixels(self) -> np.ndarray:
        """Those that are the same in every pattern, and so add to the values as an offset does."""
        return ~self._pixels_felt(centred=True)

    def anchored(self, image: np.ndarray) -> np.ndarray:
        """Where the readings cannot tell the image's mean from an offset, its darkest is zero."""
        return image if self.mean_response.any() else image - image.min()

    def flat_precision(self, ridge: float, mean_variance: float = 1.0) -> Precision:
        """(A A' + ridge I)^-1 for at least this ridge, with more weight on the image's mean."""
        rows, columns = self.operator.image_shape
        whitener = self.operator.flat_whitener(self.missing, ridge)
        return Precision(self, whitener, rows * columns / mean_variance)

    def smooth_precision(self, ridge: float) -> Precision:
        """(A C A' + ridge I)^-1 for about this ridge, with the image's mean left free."""
        whitener = self.operator.smooth_whitener(self.missing, ridge)
        if self._last_smooth is None or self._last_smooth.ridge != whitener.ridge:
            self._last_smooth = Precision(self, whitener, 0)
        return self._last_smooth

    def _pixels_felt(self, centred: bool) -> np.ndarray:
        """Random sums of the rows are zero only where every row is; two sums rule out chance."""
        felt = 0
        for draw in np.random.default_rng(0).uniform(-1, 1, (2, self.count)) * ~self.missing:
            weights = self._about_mean(draw) if centred else draw
            felt += np.abs(self.operator.adjoint(weights.astype(np.float32)))
        return np.reshape(felt > 3e-6 * np.max(felt), self.operator.image_shape)

    def _about_mean(self, values: np.ndarray) -> np.ndarray:
        return (values - values.sum() / self.known) * ~self.missing

    def _measured_noise(self, readings: np.ndarray) -> float | None:
        if self.operator.pairs:
            return noise_of_steady(np.add(*split_pairs(readings)) / self.unit)
        return None


class Precision:
    """The inverse of the values' covariance, blind to missing values and to a free offset.

    Each of those adds one direction of infinite variance, which is projected out after whitening.
    The image's mean adds another, whose inverse variance is `mean_precision`.
    """

    def __init__(self, system: System, whitener: Whitener, mean_precision: float) -> None:
        self.whitener, self.ridge = whitener, whitener.ridge
        self._slack = 0 if system.operator.orthogonal else system.operator.row_power / 4
        self.freedom = system.known - system.free_offset
        responses = [system.mean_response, *[~system.missing] * system.free_offset]
        white = whitener.whiten(np.array(responses))
        gaps = whitener.gaps
        free = np.concatenate([white[1:], gaps], dtype=float)
        basis, self._log_volume = _orthonormal(free)
        mean = white[0] - white[0] @ basis.T @ basis
        power = float(mean @ mean)
        self._mean_filter = mean / (power or 1)
        if power:
            basis = np.concatenate([basis, [mean / (power + mean_precision) ** 0.5]])
            self._log_volume += np.log(power)
            self.freedom -= 1
        self._basis = basis.astype(gaps.dtype)

    def serves(self, ridge: float) -> bool:
        """Whether this can precondition for another ridge: never a larger one, and a smaller one
        only while the difference is slight beside the covariance itself."""
        return self.ridge - self._slack <= 4 * ridge <= 4 * self.ridge

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.whitener.transposed(self.whiten(values))

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return self._projected(self.whitener.whiten(values))

    def with_mean(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        """As a call, with the image mean that best explains the values (0 if they cannot tell)."""
        white = self.whitener.whiten(values)
        return self.whitener.transposed(self._projected(white)), float(white @ self._mean_filter)

    def _projected(self, white: np.ndarray) -> np.ndarray:
        return white - white @ self._basis.T @ self._basis

    def log_determinant(self) -> float:
        """Of the covariance, as the restricted likelihood counts it."""
        return self.whitener.log_determinant() + self._log_volume


def _orthonormal(rows: np.ndarray) -> tuple[np.ndarray, float]:
    """An orthonormal basis of the rows, and the log determinant of their Gram matrix."""
    if len(rows) > 1:
        basis, triangle = np.linalg.qr(rows.T)
        return basis.T, 2 * float(np.log(np.abs(triangle.diagonal())).sum())
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / lengths, 2 * float(np.log(lengths).sum())
