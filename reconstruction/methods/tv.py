"""Total variation: minimise weight * TV(x) + |A x - y|² / 2 with x >= 0."""

import numpy as np

from ..gaussian import GaussianFit
from ..measurement import Progress
from .gradient import Gradient


def solve_tv(
    fit: GaussianFit, start: np.ndarray | None, smoothing: float, progress: Progress | None
) -> np.ndarray:
    system = fit.system
    shape = system.operator.image_shape
    spread = fit.spread / system.unit
    noise = fit.noise * system.noise_gain
    weight = smoothing * 0.5 * noise**2 / spread * 4
    step = 0.15 * spread
    ridge = weight / step
    precision = system.flat_precision(ridge)
    gradient = Gradient(shape)
    anchor = ((fit.image if start is None else start) / system.unit).astype(np.float32).ravel()
    image, dual = anchor, Gradient.zeros(shape)
    pull, multipliers = np.zeros_like(anchor), np.zeros(system.count, np.float32)
    for iteration in range(60):
        change = precision(system.values - system.forward(anchor + pull) - ridge * multipliers)
        multipliers += change
        pull += system.operator.adjoint(change.astype(np.float32))
        target = anchor + 2 * pull
        for _ in range(4):
            image = np.maximum(target - step * gradient.transposed(dual), 0)
            dual += 0.15 / step * gradient(image)
            dual /= np.maximum(1, np.hypot(*dual))
        anchor = anchor + 1.5 * (image - anchor - pull)
        if progress:
            progress(iteration + 1, 60)
    return image.astype(float).reshape(shape) * system.unit
