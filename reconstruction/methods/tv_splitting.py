"""One round after another towards argmin weight * TV(x) + |A x - y|² / 2 with x >= 0.

Douglas-Rachford splitting alternates a data step, which costs one product with A and one with A',
and a TV denoising step. Under white speckle a data step recovers only the share M / N of an error,
so its correction is extrapolated, as in vector approximate message passing. That changes the path
and not the minimiser. It fades, and is halved on any oscillation, which leaves the plain method.
"""

import math

import numpy as np

from ..measurement import Precision, System

# Fitted on generated scenes, for an image of unit variance.
_RELAXATION = 1.75
_STEP, _STEP_POWER, _STEP_KNEE = 0.45, 0.2, 0.02
_REACH, _LONGEST_REACH, _FADE = 1.18, 10, 0.96


class Splitting:
    """The data step lands on `anchor + pull`, where `pull` is A' times the multipliers.

    After each round, `moved` is the root mean square change of `image`, and `misfit` estimates
    that of the residual, as the noise that it would bring to one pixel.
    """

    def __init__(
        self, system: System, values: np.ndarray, guess: np.ndarray, lowest: float
    ) -> None:
        from .tv_denoiser import TvDenoiser

        self._system, self._values = system, values
        self._denoise = TvDenoiser(system.operator.image_shape, lowest)
        self._anchor, self._pull = guess.copy(), np.zeros_like(guess)
        self._multipliers = np.zeros(system.count, np.float32)
        self._precision: Precision | None = None
        self._change = np.zeros_like(guess)
        self._extra_reach = 0.0
        if system.operator.is_speckle(system.count):
            self._extra_reach = min(max(_REACH * len(guess) / system.known - 2, 0), _LONGEST_REACH)
        self.image = guess.copy()
        self.moved = self.misfit = 0.0

    @property
    def extrapolating(self) -> bool:
        return self._extra_reach > 1

    def slopes(self) -> np.ndarray:
        """The size of the gradient of `image` at each pixel."""
        return self._denoise.slopes()

    def advance(self, weight: float) -> None:
        """`weight` is in multiples of the system's `pixel_power`, and may change between rounds."""
        reach = 1 + self._extra_reach
        step = _STEP * (weight + _STEP_KNEE) ** _STEP_POWER / reach**0.45
        self._fit(weight * self._system.pixel_power / step, reach)
        fitted = self._fitted(reach)
        denoised = self._denoise(fitted + reach * self._pull, reach * step, self.extrapolating)
        gap = denoised - fitted
        self._anchor += _RELAXATION / 2 * (1 + 1 / reach) * gap
        self._anchor += _RELAXATION / 2 * (1 - 1 / reach) * _mean(gap)

        change = denoised - self.image
        moved = math.sqrt(float(change @ change) / len(change))
        heading = float(change @ self._change) / (len(change) * moved * self.moved or 1)
        self._extra_reach *= _FADE if heading > -0.5 else 0.5
        self.image[:], self._change, self.moved = denoised, change, moved

    def _fit(self, ridge: float, reach: float) -> None:
        """Correct the last round's multipliers; so the preconditioner need not be exact."""
        system, multipliers = self._system, self._multipliers
        if self._precision is None or not self._precision.serves(ridge):
            self._precision = system.flat_precision(ridge, mean_variance=reach)
        residual = self._values - system.forward(self._fitted(reach)) - ridge * multipliers
        change = self._precision(residual).astype(np.float32, copy=False)
        multipliers += change
        self._pull += system.operator.adjoint(change)
        power = float(multipliers @ multipliers) / (system.known * system.pixel_power)
        self.misfit = ridge * math.sqrt(power)

    def _fitted(self, reach: float) -> np.ndarray:
        """The mean is measured in full, so it keeps the plain method's step and relaxation."""
        fitted = self._anchor + self._pull
        if reach > 1:
            fitted += (reach - 1) * _mean(self._pull)
        return fitted


def _mean(vector: np.ndarray) -> float:
    return float(np.add.reduce(vector)) / len(vector)
