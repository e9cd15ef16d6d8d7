"""The unrolled network as a solver, on the exact data steps of the Gaussian model."""

from pathlib import Path

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from ..gaussian import GaussianFit, GaussianModel
from ..methods.empty_field import flat_field, shows_nothing
from ..methods.tv import TvSolver, gain_sign
from ..patterns import PatternSet
from .data_step import LEAST_RATIO, Estimate, GaussianStep
from .loading import loaded

_THREADS = ThreadpoolController()


class UnrolledSolver:
    def __init__(self, patterns: PatternSet, path: Path) -> None:
        self._network = loaded(path)
        self._model = GaussianModel(patterns)

    def image_and_edges(
        self, readings: np.ndarray, dark: float | None = None, noise: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        system = self._model.system(readings, dark, noise)
        # Taking turns, the idle threads of numpy and of torch would spin on each other's cores.
        with _THREADS.limit(limits=1, user_api="blas"):
            fit = GaussianFit(system)
            if _is_empty(fit):
                return flat_field(system), np.zeros(system.operator.image_shape)
            return self._solve(fit)

    def _solve(self, fit: GaussianFit) -> tuple[np.ndarray, np.ndarray]:
        # Nanowatts or counts would leave the range of float32 once squared.
        unit = np.abs(fit.image).max()
        # The network knows only positive light, also from a detector of negative gain.
        unit *= gain_sign(fit.system)

        power = self._model.operator.row_power

        def change(images: Tensor, ratio: Tensor) -> Tensor:
            image = unit * _array(images)
            return _tensor((fit.step(image, power * max(ratio.item(), LEAST_RATIO)) - image) / unit)

        usable = max(fit.system.smooth_precision(fit.ratio).ridge / power, LEAST_RATIO)
        ratio, spread = torch.tensor([[usable], [fit.spread / abs(unit)]], dtype=torch.float32)
        with torch.inference_mode():
            step = GaussianStep(Estimate(_tensor(fit.image / unit), ratio, spread, change))
            images, logits = self._network(step)
        return unit * _array(images[-1] * step.scale), _array(logits.sigmoid())


def _is_empty(fit: GaussianFit) -> bool:
    """The network would draw a mask even in the noise of an empty field."""
    system = fit.system
    if not fit.image.any():
        return True
    # The smooth prior misses points, so `tv` has the last word.
    smooth = shows_nothing(system, fit.image, fit.noise * system.noise_gain)
    return smooth and not np.ptp(TvSolver(system).solve())


def _tensor(image: np.ndarray) -> Tensor:
    return torch.from_numpy(image.astype(np.float32))[None, None]


def _array(images: Tensor) -> np.ndarray:
    return images[0, 0].numpy().astype(float)
