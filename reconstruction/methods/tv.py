"""The `tv` method: choose the weight of total variation while solving, and know when to stop."""

import numpy as np

from ..measurement import Progress, System
from .scaling import Scaling
from .tv_splitting import Splitting
from .tv_weight import WeightRule

# Fitted on generated scenes, for an image of unit variance. Cleaner readings are followed further.
_TOLERANCE, _PLAIN_TOLERANCE, _TOLERANCE_POWER, _TOLERANCE_KNEE = 0.033, 0.009, 0.42, 0.002
_FIRST_MISFIT, _ADAPTATION = 0.38, 1.7
_LEAST_WEIGHT = 1e-5
# What `smoothing` multiplies when the readings show no noise at all.
_LEAST_SMOOTHED = 0.003
_MOST_ROUNDS = 200


class TvSolver:
    def __init__(self, system: System) -> None:
        self._system = system
        self._scaling = Scaling(system)
        self._rule = WeightRule(system, self._scaling)
        self._weight = self._rule.from_misfit(_FIRST_MISFIT * system.operator.row_power**0.5)
        self._weight_unit = system.pixel_power * abs(self._scaling.unit)
        self.rounds = 0

    @property
    def weight(self) -> float:
        """The weight that `solve` ended on, in the readings' and the image's own units."""
        return self._weight * self._weight_unit

    def solve(
        self,
        start: np.ndarray | None = None,
        smoothing: float = 1.0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        splitting, noise = self._splitting(start), self._scaling.noise
        if noise is None:
            self._run(splitting, None, progress)
        if noise is not None or smoothing != 1:
            # Smoothing comes afterwards, or it would feed back through the misfit.
            weight = self._weight if noise is None else self._rule.from_noise(noise)
            weight = max(weight, _LEAST_SMOOTHED if smoothing > 1 else 0)
            self._run(splitting, max(smoothing * weight, _LEAST_WEIGHT), progress)
        if progress:
            progress(100, 100)
        return self._scaling.restore(splitting.image)

    def minimise(self, weight: float, rounds: int = 80) -> np.ndarray:
        """The image for a weight of the caller's choice, with no early stop."""
        splitting = self._splitting(None)
        for done in range(rounds):
            splitting.advance(max(weight / self._weight_unit, 0.6**done))
        return self._scaling.restore(splitting.image)

    def _splitting(self, start: np.ndarray | None) -> Splitting:
        return Splitting(self._system, self._scaling.values, self._scaling.first_guess(start))

    def _run(self, splitting: Splitting, goal: float | None, progress: Progress | None) -> None:
        """With no `goal` for the weight, it follows the misfit."""
        for done in range(_MOST_ROUNDS):
            if goal is not None:
                # Extrapolation needs strong denoising at first, so the weight comes down in steps.
                self._weight = max(goal, 0.5 * self._weight * splitting.extrapolating)
            splitting.advance(self._weight)
            self.rounds += 1
            if done > 1 and goal in (None, self._weight) and self._has_settled(splitting):
                return
            if progress:
                # Most solves take under twenty rounds; the bar slows down rather than overshoot.
                progress(99 * self.rounds // (self.rounds + 8), 100)
            if goal is None:
                wanted = self._rule.from_misfit(splitting.misfit) / self._weight
                factor = min(max(wanted, 0.35), 3) ** _ADAPTATION
                self._weight = max(factor * self._weight, _LEAST_WEIGHT)

    def _has_settled(self, splitting: Splitting) -> bool:
        tolerance = _TOLERANCE if splitting.extrapolating else _PLAIN_TOLERANCE
        tolerance *= (min(self._weight, 1) + _TOLERANCE_KNEE) ** _TOLERANCE_POWER
        return splitting.moved < tolerance
