"""The unrolled network as a solver, on the exact data steps of the Gaussian model."""

import math
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor

from ...models.cards import read_card
from ..gaussian import GaussianFit, GaussianModel
from ..methods.empty_field import flat_field, is_flat
from ..methods.method import Data, Result
from ..methods.tv import TvSolver, gain_sign
from ..patterns import PatternSet
from .data_step import LEAST_RATIO, Estimate, GaussianStep
from .loading import device_for, loaded

_THREADS = ThreadpoolController()
_MANY_ROWS = 1024


class UnrolledSolver:
    """Gives the image, its edges and, if the network has learned it, the image's uncertainty."""

    def __init__(self, patterns: PatternSet, path: Path) -> None:
        self._device = device_for(math.prod(patterns.image_shape))
        self._network = loaded(path, self._device)
        self._model = GaussianModel(patterns)
        # Older files go on giving the pictures that their release gave.
        self._completes = read_card(path).format_version >= 4

    def solve(self, data: Data) -> Result:
        system = self._model.system(data.readings, data.dark, data.noise, data.progress)
        # Taking turns, the idle threads of numpy and of torch would spin on each other's cores.
        # That matters little beside the factors of a large matrix, which want all the cores.
        large = system.count > _MANY_ROWS and not system.operator.orthogonal
        with _THREADS.limit(limits=None if large else 1, user_api="blas"):
            fit = GaussianFit(system)
            if _is_empty(fit):
                return _empty_field(fit)
            # The network knows only positive light, also from a detector of negative gain.
            sign = gain_sign(system)
            result = self._solve(fit, sign)
            if not self._completes:
                return result
            image = np.asarray(result.image)
            if system.mean_response.any():  # Otherwise the readings leave its level open.
                image = sign * (sign * image).clip(0)
            return result._replace(image=self._completed(image, data))

    def _completed(self, image: np.ndarray, data: Data) -> np.ndarray:
        """Add the `tv` image of what the network's image leaves unexplained in the readings.

        A learned prior takes for noise what it does not expect, such as a few bright points. Where
        only noise is left, `tv` gives a flat field and the image keeps its shape.
        """
        shown = self._model.patterns[: len(data.readings)]
        rest = self._model.system(data.readings - shown.forward(image), data.dark, data.noise)
        if not rest.values.any():
            return image
        missed = TvSolver(rest, signed=True).solve()
        return image + missed - (0 if rest.mean_response.any() else missed.mean())

    def _solve(self, fit: GaussianFit, sign: float) -> Result:
        # Nanowatts or counts would leave the range of float32 once squared.
        unit = sign * np.abs(fit.image).max()
        power = self._model.operator.row_power

        def change(images: Tensor, ratio: Tensor) -> Tensor:
            image = unit * _array(images)
            stepped = fit.step(image, power * max(ratio.item(), LEAST_RATIO))
            return self._tensor((stepped - image) / unit)[None, None]

        usable = max(fit.system.smooth_precision(fit.ratio).ridge / power, LEAST_RATIO)
        ratio, spread = self._tensor(np.array([[usable], [fit.spread / abs(unit)]]))
        start = self._tensor(fit.image / unit)[None, None]
        with torch.inference_mode():
            step = GaussianStep(Estimate(start, ratio, spread, change))
            images, logits, errors = self._network(step)
        unit *= step.scale.item()
        uncertainty = None if errors is None else abs(unit) * _array(errors)
        return Result(unit * _array(images[-1]), _array(logits.sigmoid()), uncertainty)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array.astype(np.float32)).to(self._device)


def _empty_field(fit: GaussianFit) -> Result:
    """Its uncertainty is the contrast that the noise could hide."""
    flat = flat_field(fit.system)
    return Result(flat, np.zeros(flat.shape), np.full(flat.shape, fit.spread))


def _is_empty(fit: GaussianFit) -> bool:
    """The network would draw a mask even in the noise of an empty field."""
    if not fit.image.any():
        return True
    smooth_sees_nothing = is_flat(fit.image) or not fit.sees_a_picture
    # The smooth prior misses points, so `tv` has the last word.
    return smooth_sees_nothing and not np.ptp(TvSolver(fit.system).solve())


def _array(images: Tensor) -> np.ndarray:
    return images[0, 0].cpu().numpy().astype(float)
