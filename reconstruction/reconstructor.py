"""From readings to an image, by any method."""

import math
from functools import cached_property, partial
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .catalog import CORRELATION_METHODS, IMAGE_METHODS, NETWORK_METHODS, check_choice
from .gaussian import GaussianModel
from .measurement import Progress, System, checked_readings
from .measurement.readings import checked_level
from .methods.always_lit import weigh_always_lit_pixel, without_a_wrong_dark
from .methods.clean_inverse import CleanInverse
from .methods.correlation import correlation_weights, evident_dark
from .methods.inverse import plain_inverse
from .methods.linear import linear_image
from .methods.tv import TvSolver
from .methods.tval3 import Tval3
from .noise import most_noise
from .patterns import PatternSet, as_pattern_set

# A larger set is prepared as its readings come, where a progress bar can show it.
_PREPARED_AT_ONCE = 1025


class Reconstructor:
    """A method made ready for one pattern set.

    `weights` is a network's file. `isotropic=False` and `mu` choose another form of `tval3`.
    """

    def __init__(
        self,
        patterns: PatternSet | ArrayLike,
        method: str = "tv",
        weights: str | Path | None = None,
        *,
        isotropic: bool = True,
        mu: float | None = None,
    ) -> None:
        check_choice(method, IMAGE_METHODS, "image method")
        if method != "tval3" and (mu is not None or not isotropic):
            raise ValueError(f"mu and isotropic belong to tval3; give {method} a smoothing.")
        self.patterns, self.method = as_pattern_set(patterns), method
        self._isotropic, self._mu = isotropic, None if mu is None else _positive(mu, "mu")
        if method in NETWORK_METHODS:
            from .networks import image_network

            self._network = image_network(method, self.patterns, weights)
        elif method not in CORRELATION_METHODS:
            self._model = GaussianModel(self.patterns)
            operator = self._model.operator
            operator.prepare(min(len(operator.row_sums), _PREPARED_AT_ONCE))

    def solve(
        self,
        readings: ArrayLike,
        dark: float | None = None,
        start: ArrayLike | None = None,
        noise: float | None = None,
        smoothing: float = 1.0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """The image from the readings of the first patterns, with NaN for a missing reading.

        `dark` is the reading with all mirrors off and `noise` the standard deviation of one
        reading; None has them estimated. `start` is an earlier image to go on from. `smoothing`
        multiplies the weight of the prior: above 1 is smoother, below 1 sharper.
        """
        readings = checked_readings(readings, len(self.patterns))
        dark, noise = checked_level(dark, "dark"), checked_level(noise, "noise", lowest=0)
        start, smoothing = self._checked_start(start), _positive(smoothing, "smoothing")
        if not len(readings):
            return np.zeros(self.patterns.image_shape)
        if self.method in NETWORK_METHODS:
            return self._network.solve(readings, dark, noise)
        if self.method in CORRELATION_METHODS:
            return self._adjoint(self._correlation_weights(readings, dark))

        system = self._model.system(readings, dark, noise, progress)
        if not system.values.any():
            return np.zeros(self.patterns.image_shape)
        if self.method == "inverse":
            return plain_inverse(system)
        return self._with_prior(system, start, smoothing, progress)

    def _with_prior(
        self, system: System, start: np.ndarray | None, smoothing: float, progress: Progress | None
    ) -> np.ndarray:
        noise = most_noise(system)
        if (checked := without_a_wrong_dark(system, noise)) is not system:
            system, noise = checked, most_noise(checked)
        wants_smoothing = smoothing > 1 or self._mu is not None
        inverse = None if wants_smoothing else CleanInverse.of(system, noise)
        if inverse and inverse.is_exact:
            return inverse.image
        if self.method == "linear":
            image = linear_image(system, noise, smoothing)
        else:
            tv = TvSolver(system, noise)
            solve = tv.solve if self.method == "tv" else partial(self._by_tval3, system, tv)
            image = weigh_always_lit_pixel(system, solve(start, smoothing, progress), noise)
        return inverse.image if inverse and inverse.beats(image) else image

    def _by_tval3(
        self,
        system: System,
        tv: TvSolver,
        start: np.ndarray | None,
        smoothing: float,
        progress: Progress | None,
    ) -> np.ndarray:
        """TVAL3 has no rule for its weight or for the gain's sign, and so takes those of `tv`."""
        solver = Tval3((self._mu or Tval3.mu) / smoothing, isotropic=self._isotropic)
        if self._mu:
            tv.settle_sign()
            return solver.solve(system, start, progress, tv.scaling)
        image = tv.solve(start, smoothing)
        if not np.ptp(image):
            return image
        return solver.solve(system, start, progress, tv.scaling, tv.weight)

    def solve_stack(
        self, readings: ArrayLike, dark: ArrayLike | None = None, noise: ArrayLike | None = None
    ) -> np.ndarray:
        """An image for each row of readings. NaN in `dark` or `noise` means unknown."""
        rows = np.asarray(readings, dtype=float)
        darks, noises = (np.full(len(rows), level, dtype=float) for level in (dark, noise))
        if self.method in CORRELATION_METHODS:
            weights = np.zeros((len(rows), len(self.patterns)))
            for row, values, level in zip(weights, rows, darks, strict=True):
                values, level = checked_readings(values, len(row)), checked_level(level, "dark")
                found = self._correlation_weights(values, level)
                row[: len(found)] = found
            return self.patterns.adjoint(weights)
        images = [
            self.solve(*each[:2], noise=each[2]) for each in zip(rows, darks, noises, strict=True)
        ]
        return np.reshape(images, (len(rows), *self.patterns.image_shape))

    def _correlation_weights(self, readings: np.ndarray, dark: float | None) -> np.ndarray:
        sums, pairs = self._pattern_sums[: len(readings)], self.patterns.pairs
        dark = evident_dark(readings, sums) if dark is None else dark
        weights = correlation_weights(self.method, readings - dark, sums, pairs)
        return weights[: len(self.patterns)]

    def _adjoint(self, weights: np.ndarray) -> np.ndarray:
        return self.patterns[: len(weights)].adjoint(weights)

    @cached_property
    def _pattern_sums(self) -> np.ndarray:
        """Zeros for patterns of both signs, which have no brightness to compare a reading with."""
        if self.method == "gi" or self.patterns.bipolar:
            return np.zeros(len(self.patterns))
        return self.patterns.forward(np.ones(self.patterns.image_shape))

    def _checked_start(self, start: ArrayLike | None) -> np.ndarray | None:
        if start is None:
            return None
        image = np.asarray(start, dtype=float)
        if image.shape != self.patterns.image_shape or not np.isfinite(image).all():
            raise ValueError(
                f"start must be a finite image of shape {self.patterns.image_shape}; give an "
                "earlier result, or None."
            )
        return image


def reconstruct(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    method: str = "tv",
    dark: float | None = None,
    *,
    noise: float | None = None,
    smoothing: float = 1.0,
    start: ArrayLike | None = None,
    weights: str | Path | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """An image for which `np.tensordot(patterns, image, 2) + dark` fits the readings.

    The correlation methods are defined only up to scale and offset. See `Reconstructor.solve`.
    """
    solver = Reconstructor(patterns, method, weights)
    return solver.solve(readings, dark, start, noise, smoothing, progress)


def _positive(value: float, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} cannot be {value!r}; give a number above zero.")
    return float(value)
