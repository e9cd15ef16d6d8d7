"""Total variation: minimise weight * TV(x) + |A x - y|² / 2 with x >= 0.

Douglas-Rachford splitting alternates a data step, which costs one product with A and one with A',
and a TV denoising step. Long steps and over-relaxation bring it home in about ten rounds.
"""

import math

import numpy as np

from ..measurement import Progress, System
from .scaling import Scaling
from .tv_denoiser import TvDenoiser
from .tv_weight import WeightRule

_RELAXATION = 1.6
_STEP, _STEP_POWER, _STEP_KNEE = 0.45, 0.2, 0.018
_EARLY_BOOST = 0.8
_TOLERANCE, _TOLERANCE_POWER = 0.02, 0.41
_FIRST_MISFIT = 9.0
_ADAPTATION = 0.9
_LEAST_WEIGHT = 1e-5
# What `smoothing` multiplies when the readings show no noise at all.
_LEAST_SMOOTHED = 0.003
_MOST_ROUNDS = 200


class TvSolver:
    """After `solve`, `weight` is the weight it used, in the readings' and the image's units."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._scaling = Scaling(system)
        self._rule = WeightRule(system, self._scaling)
        self._weight, self.rounds = 0.0, 0

    @property
    def weight(self) -> float:
        return self._weight * self._rule.pixel_power * abs(self._scaling.unit)

    def solve(
        self,
        start: np.ndarray | None = None,
        smoothing: float = 1.0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        scaling, rule = self._scaling, self._rule
        guess = scaling.first_guess(start)
        if scaling.noise is not None:
            image = self._iterate(
                guess, smoothing * rule.from_noise(scaling.noise), False, progress
            )
        else:
            weight = rule.from_misfit(_FIRST_MISFIT * self._system.operator.row_power**0.5)
            image = self._iterate(guess, weight, True, progress)
            # Smoothing would feed back through the misfit, so it is applied afterwards.
            if smoothing != 1:
                weight = smoothing * max(self._weight, _LEAST_SMOOTHED * (smoothing > 1))
                image = self._iterate(image, weight, False, progress)
        return scaling.restore(image)

    def _iterate(
        self, anchor: np.ndarray, weight: float, adapt: bool, progress: Progress | None
    ) -> np.ndarray:
        system, rule, values = self._system, self._rule, self._scaling.values
        denoise = TvDenoiser(system.operator.image_shape)
        # The data step lands on anchor + pull, with pull = A' multipliers and a misfit of
        # ridge * multipliers. It corrects the last one, so its preconditioner need not be exact.
        multipliers, pull = np.zeros(system.count, np.float32), np.zeros_like(anchor)
        image, precision = anchor.copy(), None
        for self.rounds in range(1, _MOST_ROUNDS + 1):  # noqa: B020
            self._weight = weight = max(weight, _LEAST_WEIGHT)
            step = _STEP * (weight + _STEP_KNEE) ** _STEP_POWER
            step *= 1 + _EARLY_BOOST * 0.6 ** (self.rounds - 1)
            ridge = weight * rule.pixel_power / step
            if precision is None or not precision.serves(ridge):
                precision = system.flat_precision(ridge)
            change = precision(values - system.forward(anchor + pull) - ridge * multipliers)
            change = change.astype(np.float32, copy=False)
            multipliers += change
            pull += system.operator.adjoint(change)
            fitted = anchor + pull
            denoised = denoise(fitted + pull, step)
            anchor = anchor + _RELAXATION * (denoised - fitted)

            moved = _rms(denoised - image)
            image[:] = denoised
            enough = _TOLERANCE * weight**_TOLERANCE_POWER
            if self.rounds > 2 and moved < enough:
                break
            if progress:
                progress(_share_done(self.rounds), 100)
            if adapt:
                misfit = ridge * _rms(multipliers) * math.sqrt(system.count / system.known)
                weight *= min(max(rule.from_misfit(misfit) / weight, 0.25), 3) ** _ADAPTATION
        if progress:
            progress(100, 100)
        return image


def _rms(vector: np.ndarray) -> float:
    return math.sqrt(float(vector @ vector) / len(vector))


def _share_done(rounds: int) -> int:
    """Most solves end within twenty rounds; the bar slows down rather than overshoot."""
    return round(99 * rounds / (rounds + 8))
