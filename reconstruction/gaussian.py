"""The readings as a Gaussian process: an image with a 1/f³ spectrum, a free mean, and noise.

Its posterior mean is the `linear` image, its likelihood gives the noise level, and its update is
the data step of the unrolled network.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .measurement import Precision, Progress, System, checked_readings, operator_for
from .measurement.prior import prior_spectrum
from .measurement.readings import checked_level
from .noise import most_noise
from .patterns import PatternSet, as_pattern_set

__all__ = ["GaussianFit", "GaussianModel", "prior_spectrum"]

# The noise-to-signal ratios that the search may try, as powers of four.
_FIRST_EXPONENT, _LOWEST_EXPONENT, _HIGHEST_EXPONENT = -2, -12, 8
_NO_NOISE = 1e-7
# Fitting a contrast to pure noise gains more log-likelihood than this once in a thousand scans.
# It is half of the chi-squared value that one degree of freedom exceeds with a chance of 0.2 %.
_BY_CHANCE = 4.8


class GaussianModel:
    def __init__(self, patterns: PatternSet | ArrayLike) -> None:
        self.patterns = as_pattern_set(patterns)
        self.operator = operator_for(self.patterns)

    def system(
        self,
        readings: ArrayLike,
        dark: float | None = None,
        noise: float | None = None,
        progress: Progress | None = None,
    ) -> System:
        readings = checked_readings(readings, len(self.patterns))
        dark, noise = checked_level(dark, "dark"), checked_level(noise, "noise", lowest=0)
        system = System(self.operator, readings, dark, noise)
        self.operator.prepare(system.count, progress)
        return system

    def fit(
        self, readings: ArrayLike, dark: float | None = None, noise: float | None = None
    ) -> GaussianFit:
        """The most likely contrast and, unless it is given, noise for any prefix of a scan."""
        return GaussianFit(self.system(readings, dark, noise))


class GaussianFit:
    """`ratio` is the noise variance of a row over the variance of a pixel.

    The system's own noise level is a lower limit, since whatever the prior misses counts as noise
    too. With `exact_noise`, in the system's unit, only the contrast is fitted.
    """

    def __init__(self, system: System, exact_noise: float | None = None) -> None:
        self.system = system
        if exact_noise is None and system.operator.single_pixels and system.known:
            # To this model a raster's pixels are independent, and so look just like noise.
            exact_noise = min(most_noise(system), system.variation)
        self._exact = exact_noise is not None
        self._noise = exact_noise if self._exact else system.noise
        self.ratio, self._variance = 1.0, 0.0
        self._tried: dict[int, tuple[float, float]] = {}
        if system.known:
            self._maximise()

    @property
    def spread(self) -> float:
        """The prior's standard deviation of a pixel, in the image's unit."""
        return self._variance**0.5 * self.system.unit

    @property
    def noise(self) -> float:
        """The standard deviation of one reading."""
        known = self._noise
        noise = (self.ratio * self._variance) ** 0.5 if known is None else known
        return noise / self.system.noise_gain

    @property
    def sees_a_picture(self) -> bool:
        """Whether the fitted contrast explains the readings clearly better than none does."""
        if not self._tried:
            return False
        best = max(self._tried, key=self._likelihood_at)
        # The next fainter contrast is already worked out and usually decides; the faintest is none.
        fainter = min(best + 1, _HIGHEST_EXPONENT), _HIGHEST_EXPONENT
        return any(self._likelihood_at(best) - self._likelihood_at(e) > _BY_CHANCE for e in fainter)

    @cached_property
    def image(self) -> np.ndarray:
        """The posterior mean."""
        return self.estimate(self.ratio)

    def estimate(self, ratio: float) -> np.ndarray:
        image = self.step(np.zeros(self.system.operator.image_shape), ratio)
        return self.system.anchored(image) if self.system.known else image

    def step(self, image: np.ndarray, ratio: float) -> np.ndarray:
        """x + C A' (A C A' + ratio I)^-1 (y - A x), with the mean fitted freely."""
        system = self.system
        if not system.known:
            return np.array(image, dtype=float)
        scaled = (np.ravel(image) / system.unit).astype(np.float32)
        residual = system.values - system.forward(scaled) if scaled.any() else system.values
        weighted, mean = system.smooth_precision(ratio).with_mean(residual)
        change = system.operator.smooth_adjoint(weighted) + mean
        return image + system.unit * change.astype(float).reshape(np.shape(image))

    def _maximise(self) -> None:
        """Find the noise-to-signal ratio of highest likelihood, searching in factors of four."""
        likelihood = self._likelihood_at
        if self._noise is not None and self._noise < _NO_NOISE:
            exponent, offset = _LOWEST_EXPONENT, 0.0
            likelihood(exponent)
        else:
            exponent, offset = _FIRST_EXPONENT, 0.0
            direction = 1 if likelihood(exponent + 1) > likelihood(exponent) else -1
            while _LOWEST_EXPONENT < exponent < _HIGHEST_EXPONENT:
                if likelihood(exponent + direction) <= likelihood(exponent):
                    break
                exponent += direction
        peak, self._variance = self._tried[exponent]
        if exponent - 1 in self._tried and exponent + 1 in self._tried:
            (below, _), (above, _) = self._tried[exponent - 1], self._tried[exponent + 1]
            curvature = 2 * peak - below - above
            offset = (above - below) / (2 * curvature) if curvature > 0 else 0.0
            neighbour = self._tried[exponent + (1 if offset > 0 else -1)][1]
            self._variance *= (neighbour / self._variance) ** abs(offset)
        self.ratio = self._base_ratio * 4.0 ** (exponent + offset)

    @cached_property
    def _base_ratio(self) -> float:
        return 4.0 ** round(math.log(self.system.operator.smooth_power(), 4))

    def _likelihood_at(self, exponent: int) -> float:
        if exponent not in self._tried:
            precision = self.system.smooth_precision(self._base_ratio * 4.0**exponent)
            self._tried[exponent] = self._likelihood(precision, self._noise)
        return self._tried[exponent][0]

    def _likelihood(self, precision: Precision, noise: float | None) -> tuple[float, float]:
        """The restricted log-likelihood at this ridge, and the pixel variance that goes with it."""
        white = precision.whiten(self.system.values)
        freedom = max(precision.freedom, 0)
        power = float(white @ white)
        least = max((noise or 0) ** 2 / precision.ridge, 1e-30)
        variance = max(power / max(freedom, 1), least)
        assumed = least if self._exact else variance
        spent = precision.log_determinant() + freedom * math.log(2 * math.pi * assumed)
        return -(spent + power / assumed) / 2, variance
