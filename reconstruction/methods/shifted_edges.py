"""Edges straight from the readings of shifted patterns, with no image in between.

A pattern moved one way reads the object moved the other way. So a weighted sum of one group's
readings is what the unshifted pattern would read from the object's gradient.
"""

import numpy as np

from ...common.errors import SettingError
from ..gaussian import GaussianModel
from ..measurement.readings import pair_differences
from ..patterns import StoredPatterns
from ..patterns.shifts import OFFSETS, shifted
from .correlation import centred
from .method import Data, Method, Result
from .tval3 import Tval3


class Ggi(Method):
    name, title, summary = "ggi", "GGI", "Gradient ghost imaging; needs shifted patterns"
    gives, takes = ("edges",), "shifted"
    papers_only = True

    def prepare(self) -> None:
        patterns, offsets = self.patterns, OFFSETS[self.name]
        if OFFSETS.get(patterns.shifts or "") != offsets:
            raise SettingError(
                "{name} needs groups of shifted patterns, which this set lacks; scan with "
                "{shifts:{name}}, or use hed or sobel.",
                name=self.name,
            )
        leaders = patterns.take(np.arange(0, len(patterns), len(offsets) * (1 + patterns.pairs)))
        self._originals = StoredPatterns(shifted(leaders, (-offsets[0][0], -offsets[0][1])))
        down, across = np.transpose(offsets)
        if len(offsets) == 3:
            self._stencils = np.array([[-1, 0, 1], [-1, 1, 0]])
        else:
            self._stencils = np.array([down * (2 - abs(across)), across * (2 - abs(down))])

    def solve(self, data: Data) -> Result:
        """The size of the gradient, over its largest. An unfinished group is left out."""
        values = pair_differences(data.readings) if self.patterns.pairs else data.readings
        size = self._stencils.shape[1]
        groups = values[: len(values) // size * size].reshape(-1, size)
        down, across = (
            self._gradient(groups[:, stencil != 0] @ stencil[stencil != 0])
            for stencil in self._stencils
        )
        # Shifts wrap round, so the outermost lines compare opposite sides of the field.
        down[[0, -1]] = 0
        across[:, [0, -1]] = 0
        magnitude = np.hypot(down, across)
        return Result(edges=magnitude / (magnitude.max() or 1))

    def _gradient(self, values: np.ndarray) -> np.ndarray:
        return self._originals[: len(values)].adjoint(centred(values))


class Ssgi(Ggi):
    name, title, summary = "ssgi", "SSGI", "Speckle-shifting ghost imaging; needs shifted patterns"


class Spsgi(Ggi):
    name, title = "spsgi", "SPSGI"
    summary = "Subpixel speckle-shifting ghost imaging; needs shifted patterns"


class Cgei(Ggi):
    name, title, summary = "cgei", "CGEI", "Compressed ghost edge imaging; needs shifted patterns"

    def _gradient(self, values: np.ndarray) -> np.ndarray:
        system = GaussianModel(self._originals).system(values, dark=0.0)
        if not system.values.any():
            return np.zeros(self._originals.image_shape)
        return Tval3(non_negative=False).solve(system)
