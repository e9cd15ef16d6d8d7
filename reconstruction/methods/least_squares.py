"""The methods that fit an image to the readings as a linear system, and the plainest of them."""

import numpy as np

from ..gaussian import GaussianModel
from ..measurement import System
from .inverse import plain_inverse
from .method import Data, Method, Result

# A larger set is prepared as its readings come, where a progress bar can show it.
_PREPARED_AT_ONCE = 1025


class SystemMethod(Method):
    """A subclass gives `image_of`."""

    def prepare(self) -> None:
        self._model = GaussianModel(self.patterns)
        operator = self._model.operator
        operator.prepare(min(len(operator.row_sums), _PREPARED_AT_ONCE))

    def solve(self, data: Data) -> Result:
        system = self._model.system(data.readings, data.dark, data.noise, data.progress)
        if not system.values.any():
            return Result(np.zeros(self.patterns.image_shape))
        return Result(self.image_of(system, data))

    def image_of(self, system: System, data: Data) -> np.ndarray:
        raise NotImplementedError


class Inverse(SystemMethod):
    name, title = "inverse", "Inverse"
    summary = "The plain inverse transform or least squares, with no smoothing"

    def image_of(self, system: System, data: Data) -> np.ndarray:
        return plain_inverse(system)
