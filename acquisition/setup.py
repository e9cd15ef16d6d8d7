"""What the set-up tools found, and how it changes the next scans."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..drivers.protocols import Region
from .plan import ScanPlan


class FlatField(NamedTuple):
    """The light over `field` with no object, with a mean of 1."""

    image: np.ndarray
    field: Region

    def over(self, shape: tuple[int, int], field: Region) -> np.ndarray | None:
        """The flat field of a scan, or None if the scan reaches outside what was measured."""
        weights = []
        for axis in (0, 1):
            size = self.image.shape[axis]
            centres = field[axis] + field[axis + 2] * (np.arange(shape[axis]) + 0.5) / shape[axis]
            inside = (centres - self.field[axis]) / self.field[axis + 2]
            if inside.min() < -0.05 or inside.max() > 1.05:
                return None
            at = np.clip(inside * size - 0.5, 0, size - 1)
            weights.append(np.maximum(1 - np.abs(at[:, None] - np.arange(size)), 0))
        return weights[0] @ self.image @ weights[1].T


@dataclass(frozen=True, eq=False)
class Setup:
    settling: float | None = None
    flat_field: FlatField | None = None

    def apply(self, plan: ScanPlan) -> ScanPlan:
        """Fill in what the plan leaves automatic."""
        if self.settling is None or plan.settling is not None:
            return plan
        return plan.replace(settling=self.settling)
