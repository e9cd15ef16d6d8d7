"""Edges straight from the readings of shifted patterns, with no image in between.

A pattern moved one way reads the object moved the other way. So a weighted sum of one group's
readings is what the unshifted pattern would read from the object's gradient.
"""

import numpy as np

from ..gaussian import GaussianModel
from ..measurement.readings import pair_differences
from ..patterns import PatternSet, StoredPatterns
from ..patterns.shifts import OFFSETS, shifted
from .correlation import centred
from .tval3 import Tval3


class ShiftedEdges:
    def __init__(self, patterns: PatternSet, method: str) -> None:
        offsets = OFFSETS[method]
        if OFFSETS.get(patterns.shifts or "") != offsets:
            raise ValueError(
                f"{method} needs groups of shifted patterns, which this set lacks; scan with "
                f"shifts={method!r}, or use hed or sobel."
            )
        self._method, self._pairs = method, patterns.pairs
        leaders = patterns.take(np.arange(0, len(patterns), len(offsets) * (1 + patterns.pairs)))
        self._originals = StoredPatterns(shifted(leaders, (-offsets[0][0], -offsets[0][1])))
        down, across = np.transpose(offsets)
        if len(offsets) == 3:
            self._stencils = np.array([[-1, 0, 1], [-1, 1, 0]])
        else:
            self._stencils = np.array([down * (2 - abs(across)), across * (2 - abs(down))])

    def magnitude(self, readings: np.ndarray) -> np.ndarray:
        """The size of the gradient, in any unit. An unfinished group is left out."""
        values = pair_differences(readings) if self._pairs else readings
        size = self._stencils.shape[1]
        groups = values[: len(values) // size * size].reshape(-1, size)
        down, across = (
            self._recover(groups[:, stencil != 0] @ stencil[stencil != 0])
            for stencil in self._stencils
        )
        # Shifts wrap round, so the outermost lines compare opposite sides of the field.
        down[[0, -1]] = 0
        across[:, [0, -1]] = 0
        return np.hypot(down, across)

    def _recover(self, values: np.ndarray) -> np.ndarray:
        if self._method != "cgei":
            return self._originals[: len(values)].adjoint(centred(values))
        system = GaussianModel(self._originals).system(values, dark=0.0)
        if not system.values.any():
            return np.zeros(self._originals.image_shape)
        return Tval3(non_negative=False).solve(system)
