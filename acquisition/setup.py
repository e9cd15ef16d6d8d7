"""What the set-up tools found, and how it changes the next scans."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from ..drivers.protocols import Region
from .calibration import Calibration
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
    """Each measurement comes with its date. `kept_setup` keeps them with their bench."""

    calibration: Calibration | None = None
    calibrated: datetime | None = None
    flat_field: FlatField | None = None
    flat_field_taken: datetime | None = None
    dropped: str = ""
    """For the user: why what was kept with the bench is not here."""

    def with_calibration(self, found: Calibration | None, date: datetime | None = None) -> Self:
        """By default it is dated now."""
        return replace(self, calibration=found, calibrated=found and _or_now(date), dropped="")

    def with_flat_field(self, found: FlatField | None, date: datetime | None = None) -> Self:
        """By default it is dated now."""
        taken = _or_now(date) if found else None
        return replace(self, flat_field=found, flat_field_taken=taken, dropped="")

    @property
    def summary(self) -> str:
        """For the user: what scans will use, or why not; empty if there is nothing to say."""
        dates = {"calibration": self.calibrated, "flat field": self.flat_field_taken}
        used = [f"the {what} of {date_text(date)}" for what, date in dates.items() if date]
        return f"Using {' and '.join(used)}." if used else self.dropped

    def apply(self, plan: ScanPlan) -> ScanPlan:
        """Fill in what the plan leaves automatic."""
        if self.calibration is None or plan.settling is not None:
            return plan
        return plan.replace(settling=self.calibration.settling)


def date_text(date: datetime) -> str:
    return f"{date.astimezone():%Y-%m-%d %H:%M}"


def _or_now(date: datetime | None) -> datetime:
    return date or datetime.now().astimezone()
