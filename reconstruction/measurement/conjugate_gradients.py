"""Conjugate gradients, written out because importing scipy's would double a command's time."""

from collections.abc import Callable

import numpy as np

Linear = Callable[[np.ndarray], np.ndarray]


def conjugate_gradients(
    matrix: Linear,
    target: np.ndarray,
    tolerance: float,
    most_steps: int,
    precondition: Linear = np.copy,
) -> np.ndarray:
    """Solve matrix(x) = target, until the residual is `tolerance` times the target."""
    solution, residual = np.zeros(len(target)), np.array(target, dtype=float)
    direction = precondition(residual)
    size = float(residual @ direction)
    enough = tolerance**2 * size
    for _ in range(most_steps):
        if size <= enough:
            break
        effect = matrix(direction)
        curvature = float(direction @ effect)
        if curvature <= 0:
            break
        solution += size / curvature * direction
        residual -= size / curvature * effect
        guide = precondition(residual)
        size, earlier = float(residual @ guide), size
        direction = guide + size / earlier * direction
    return solution
