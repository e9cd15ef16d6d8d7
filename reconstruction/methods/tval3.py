"""TVAL3 (Li, Yin, Jiang and Zhang, 2013): minimise TV(x) + mu / 2 |A x - y|² with x >= 0.

The split w = D x goes into an augmented Lagrangian. Shrinkage on w alternates with one
Barzilai-Borwein step on x under a non-monotone line search; then the multipliers are updated.
"""

from dataclasses import dataclass

import numpy as np

from ..measurement import Progress, System
from .gradient import Gradient
from .scaling import Scaling

# A typical image's peak, in standard deviations.
_PEAK = 3.0
_MOST_STEPS = 400
_STEPS_PER_UPDATE = 4
_MEMORY = 0.85
_SUFFICIENT_DECREASE = 1e-5


@dataclass(frozen=True)
class Tval3:
    """`mu` and `beta` hold for A scaled to a norm of one and an image whose peak is about one."""

    mu: float = 2.0**9
    beta: float = 2.0**5
    isotropic: bool = True
    non_negative: bool = True
    tolerance: float = 2e-4

    def solve(
        self,
        system: System,
        start: np.ndarray | None = None,
        progress: Progress | None = None,
        scaling: Scaling | None = None,
        weight: float | None = None,
    ) -> np.ndarray:
        """`weight` takes the place of `mu`: it is that of TV beside |A x - y|² / 2, unscaled."""
        scaling = scaling or Scaling(system)
        operator = _Conditioned(system)
        data = operator.condition(scaling.values / _PEAK)
        gradient = Gradient(system.operator.image_shape)
        mu, beta, lowest = self.mu, self.beta, scaling.lowest if self.non_negative else -np.inf
        if weight:
            matching = _PEAK * abs(scaling.unit) / (weight * operator.gain**2)
            # Above its usual mu, TVAL3 needs thousands of steps to fill in what was not measured.
            exact = system.complete and system.operator.orthogonal
            mu = matching if exact else min(matching, mu * max(system.ratio, 1))

        image = np.maximum(scaling.first_guess(start) / _PEAK, lowest)
        field, misfit = gradient(image).copy(), operator.forward(image) - data
        pull = mu * operator.adjoint(misfit)
        multipliers = np.zeros_like(field)
        length, reference, history = 1 / (8 * beta + mu), 0.0, 0.0
        checkpoint = image

        for step in range(_MOST_STEPS):
            split = self._shrink(field - multipliers / beta)
            slack = field - split - multipliers / beta
            slope = beta * gradient.transposed(slack) + pull
            value = self._norm(split) + (beta * _square(slack) + mu * _square(misfit)) / 2
            reference = (_MEMORY * history * reference + value) / (_MEMORY * history + 1)
            history = _MEMORY * history + 1

            move = np.maximum(image - length * slope, lowest) - image
            moved_field, moved_data = gradient(move), operator.forward(move)
            curvature = beta * _square(moved_field) + mu * _square(moved_data)
            if curvature <= 0:
                break
            # The objective is quadratic along the move, so the search needs no further products.
            descent, share = float(slope @ move), 1.0
            allowed = max(reference - value, 0)
            while share > 1e-3 and (
                share * descent * (1 - _SUFFICIENT_DECREASE) + share**2 * curvature / 2 > allowed
            ):
                share *= 0.6
            image = image + share * move
            field += share * moved_field
            misfit += share * moved_data
            pull += share * mu * operator.adjoint(moved_data)
            length = _square(move) / curvature

            if (step + 1) % _STEPS_PER_UPDATE == 0:
                multipliers -= beta * (field - self._shrink(field - multipliers / beta))
                history = 0.0
                if progress:
                    progress(step + 1, _MOST_STEPS)
                if step > 20 and _square(image - checkpoint) < self.tolerance**2 * _square(image):
                    break
                checkpoint = image
        return system.anchored(scaling.restore(_PEAK * image))

    def _shrink(self, field: np.ndarray) -> np.ndarray:
        size = self._sizes(field)
        return field * (1 - 1 / np.maximum(self.beta * size, 1))

    def _norm(self, field: np.ndarray) -> float:
        return float(self._sizes(field).sum())

    def _sizes(self, field: np.ndarray) -> np.ndarray:
        return np.sqrt(field[0] ** 2 + field[1] ** 2) if self.isotropic else np.abs(field)


class _Conditioned:
    """A scaled to a norm of about one, with the huge singular value of its mean brought down."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._known = (~system.missing).astype(np.float32)
        rows, columns = system.operator.image_shape
        norm = system.operator.row_power**0.5
        response = float(np.linalg.norm(system.mean_response))
        self._direction = (system.mean_response / (response or 1)).astype(np.float32)
        self._removed = 1 - norm / max(norm, response / (rows * columns) ** 0.5)
        self.gain = 1.0
        probe = np.random.default_rng(0).standard_normal(rows * columns, np.float32)
        power = 1.0
        for _ in range(6):
            probe = self.adjoint(self.forward(probe / np.linalg.norm(probe)))
            power = float(np.linalg.norm(probe))
            if not power:
                break
        self.gain = (power or 1) ** -0.5

    def condition(self, values: np.ndarray) -> np.ndarray:
        values = (values * self._known).astype(np.float32)
        if self._system.free_offset:
            values -= self._known * (values.sum() / self._system.known)
        return self.gain * (values - self._removed * (values @ self._direction) * self._direction)

    def forward(self, image: np.ndarray) -> np.ndarray:
        return self.condition(self._system.forward(image))

    def adjoint(self, values: np.ndarray) -> np.ndarray:
        return self._system.operator.adjoint(self.condition(values))


def _square(array: np.ndarray) -> float:
    return float(np.vdot(array, array))
