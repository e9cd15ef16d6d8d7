"""The `tv` method: choose the weight of total variation while solving, and know when to stop."""

import math

import numpy as np

from ..measurement import Progress, System
from ..noise import most_noise
from .empty_field import flat_field, shows_nothing
from .scaling import Scaling
from .tv_splitting import Splitting
from .tv_weight import Draft, WeightRule

# Fitted with the weight's rule, for an image of unit variance. Clean readings are followed further.
_TOLERANCE, _PLAIN_TOLERANCE, _TOLERANCE_POWER, _TOLERANCE_KNEE = 0.033, 0.025, 0.42, 0.002
_CONTRAST_POWER = 0.2
# The first round's guesses. Misfit and weight are shares of the readings' variation.
_FIRST_SLOPE, _FIRST_MISFIT, _FIRST_SPECKLE_WEIGHT = 0.3, 0.4, 0.12
# The factor by which the weight may change in one round.
_FASTEST_CHANGE = 2.5
# One bright point adds next to nothing to the mean slope, so this much of the steepest counts too.
_STEEPEST_SHARE = 0.012
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-5, 300
# What `smoothing` multiplies when the readings show no noise at all.
_LEAST_SMOOTHED = 0.003
_MOST_ROUNDS = 200
# The image's mean has settled by then, well enough to show its sign.
_ROUNDS_FOR_SIGN = 12
_CLEAR_MEAN = 3
"""Standard errors."""


class TvSolver:
    """`noise` is `most_noise(system)`, for a caller that has it already. A `signed` image, such
    as a difference of two, has no bound at zero."""

    def __init__(self, system: System, noise: float | None = None, signed: bool = False) -> None:
        self._system, self._signed = system, signed
        self.scaling = scaling = Scaling(system, 0.0 if signed else None)
        noise = most_noise(system) if noise is None else noise
        variation = scaling.pixel_noise(system.variation)
        self._rule = WeightRule(system, scaling.pixel_noise(noise), variation)
        weight = self._rule.weight(Draft(_FIRST_MISFIT * variation, _FIRST_SLOPE, 1))
        if system.operator.is_speckle(system.count):
            # Extrapolation needs strong denoising at first, so the weight comes down in steps.
            weight = max(weight, _FIRST_SPECKLE_WEIGHT * variation)
        self._weight = min(max(weight, _LEAST_WEIGHT), _MOST_WEIGHT)
        self.rounds = 0

    @property
    def weight(self) -> float:
        """The weight that `solve` ended on, in the readings' and the image's own units."""
        return self._weight * self._system.pixel_power * abs(self.scaling.unit)

    def settle_sign(
        self, start: np.ndarray | None = None, progress: Progress | None = None
    ) -> np.ndarray | None:
        """Give `scaling` the gain's sign, if the readings hold it, and return the next start."""
        if self._signed or self.scaling.sign or not self._system.mean_response.any():
            return start
        # Once a picture explains most of the readings, its mean is known far better.
        splitting = self._splitting(start)
        self._run(splitting, progress, rounds=_ROUNDS_FOR_SIGN)
        system, image = self._system, self.scaling.restore(splitting.image)
        noise = max(splitting.misfit / self.scaling.pixel_noise(1), system.noise or 0) * system.unit
        level = abs(image.mean()) * np.linalg.norm(system.mean_response)
        trusted = image if level > _CLEAR_MEAN * noise else image - image.mean()
        # The bound at zero goes on the side where it cuts less away.
        self.scaling = Scaling(system, math.copysign(1, np.sum(trusted * np.abs(trusted))))
        return image

    def solve(
        self,
        start: np.ndarray | None = None,
        smoothing: float = 1.0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        system = self._system
        start = self.settle_sign(start, progress)
        splitting = self._splitting(start)
        self._run(splitting, progress)
        noise = self._rule.noise(splitting.misfit) / self.scaling.pixel_noise(1)
        empty = smoothing >= 1 and shows_nothing(system, splitting.image, noise)
        if smoothing != 1 and not empty:
            # Smoothing comes afterwards, or it would feed back through the rule.
            weight = max(self._weight, _LEAST_SMOOTHED if smoothing > 1 else 0)
            self._run(splitting, progress, max(smoothing * weight, _LEAST_WEIGHT))
        if progress:
            progress(100, 100)
        return flat_field(system) if empty else self._picture(splitting)

    def minimise(self, weight: float, rounds: int = 80) -> np.ndarray:
        """The image for a weight of the caller's choice, with no early stop."""
        splitting = self._splitting(None)
        for done in range(rounds):
            splitting.advance(max(weight * self._weight / self.weight, 0.6**done))
        return self._picture(splitting)

    def _picture(self, splitting: Splitting) -> np.ndarray:
        return self._system.anchored(self.scaling.restore(splitting.image))

    def _splitting(self, start: np.ndarray | None) -> Splitting:
        scaling = self.scaling
        return Splitting(self._system, scaling.values, scaling.first_guess(start), scaling.lowest)

    def _run(
        self,
        splitting: Splitting,
        progress: Progress | None,
        goal: float | None = None,
        rounds: int = _MOST_ROUNDS,
    ) -> None:
        """With no `goal` for the weight, it follows the rule."""
        for done in range(rounds):
            splitting.advance(self._weight)
            self.rounds += 1
            image = splitting.image
            draft = Draft(splitting.misfit, _slope(splitting.slopes()), _contrast(image))
            wanted = goal or min(max(self._rule.weight(draft), _LEAST_WEIGHT), _MOST_WEIGHT)
            weight = min(
                max(wanted, self._weight / _FASTEST_CHANGE), self._weight * _FASTEST_CHANGE
            )
            reached = self._weight == goal if goal else weight == wanted
            if done > 1 and reached and self._has_settled(splitting, draft.contrast):
                return
            self._weight = weight
            if progress:
                # Most solves take under twenty rounds; the bar slows down rather than overshoot.
                progress(99 * self.rounds // (self.rounds + 8), 100)

    def _has_settled(self, splitting: Splitting, contrast: float) -> bool:
        tolerance = _TOLERANCE if splitting.extrapolating else _PLAIN_TOLERANCE
        tolerance *= (min(self._weight, 1) + _TOLERANCE_KNEE) ** _TOLERANCE_POWER
        # Where noise drowns the readings, the picture's contrast is far below one.
        return splitting.moved < tolerance * min(max(contrast, 0.01), 1) ** _CONTRAST_POWER


def gain_sign(system: System) -> float:
    """That of the detector's gain; 1 where the readings cannot tell."""
    if sign := Scaling(system).sign:
        return sign
    solver = TvSolver(system)
    solver.settle_sign()
    return solver.scaling.sign or 1.0


def _slope(sizes: np.ndarray) -> float:
    return float(np.add.reduce(sizes)) / len(sizes) + _STEEPEST_SHARE * float(sizes.max())


def _contrast(image: np.ndarray) -> float:
    """The standard deviation, in a third of `std`'s time."""
    centred = image - np.add.reduce(image) / len(image)
    return math.sqrt(float(centred @ centred) / len(image))
