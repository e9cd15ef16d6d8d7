"""The methods that weigh the readings against a prior: `tv`, `tval3` and `linear`."""

import numpy as np

from ...common import settings
from ...common.settings import setting
from ..measurement import System
from ..noise import most_noise
from .always_lit import weigh_always_lit_pixel, without_a_wrong_dark
from .clean_inverse import CleanInverse
from .least_squares import SystemMethod
from .linear import linear_image
from .method import Data
from .tv import TvSolver
from .tval3 import Tval3


class _Smoothed(SystemMethod):
    """Gives the plain inverse instead where the scan is so clean that a prior could only harm."""

    uses_noise = True

    class Settings(settings.Settings):
        smoothing: float = setting(1.0, "Smoothing", "Above 1 is smoother, below 1 sharper", gt=0)

    def image_of(self, system: System, data: Data) -> np.ndarray:
        noise = most_noise(system)
        if (checked := without_a_wrong_dark(system, noise)) is not system:
            system, noise = checked, most_noise(checked)
        inverse = None if self._must_smooth() else CleanInverse.of(system, noise)
        if inverse and inverse.is_exact:
            return inverse.image
        image = self._with_prior(system, noise, data)
        return inverse.image if inverse and inverse.beats(image) else image

    def _must_smooth(self) -> bool:
        return self.settings.smoothing > 1

    def _with_prior(self, system: System, noise: float, data: Data) -> np.ndarray:
        raise NotImplementedError


class Linear(_Smoothed):
    name, title, summary = "linear", "Linear", "Least squares with a smooth prior"

    def _with_prior(self, system: System, noise: float, data: Data) -> np.ndarray:
        return linear_image(system, noise, self.settings.smoothing)


class Tv(_Smoothed):
    name, title, summary = "tv", "TV", "Total variation, with its weight set by the noise"

    def _with_prior(self, system: System, noise: float, data: Data) -> np.ndarray:
        image = TvSolver(system, noise).solve(data.image, self.settings.smoothing, data.progress)
        return weigh_always_lit_pixel(system, image, noise)


class PublishedTv(_Smoothed):
    name, title, summary = "tval3", "TVAL3", "Total variation by the published TVAL3 algorithm"

    class Settings(_Smoothed.Settings):
        mu: float | None = setting(
            None, "mu", "The weight of the readings; by default the noise sets it", gt=0
        )
        isotropic: bool = setting(True, "Isotropic", "Treat edges of every direction alike")

    def _must_smooth(self) -> bool:
        return super()._must_smooth() or self.settings.mu is not None

    def _with_prior(self, system: System, noise: float, data: Data) -> np.ndarray:
        # TVAL3 has no rule for its weight or for the gain's sign, and so takes those of `tv`.
        tv, mu, smoothing = TvSolver(system, noise), self.settings.mu, self.settings.smoothing
        solver = Tval3((mu or Tval3.mu) / smoothing, isotropic=self.settings.isotropic)
        if mu:
            tv.settle_sign()
            image = solver.solve(system, data.image, data.progress, tv.scaling)
        elif np.ptp(image := tv.solve(data.image, smoothing)):
            image = solver.solve(system, data.image, data.progress, tv.scaling, tv.weight)
        return weigh_always_lit_pixel(system, image, noise)
