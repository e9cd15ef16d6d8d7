"""The scans of one object of a campaign."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis import solve
from ...drivers.bench import BenchConfig
from ...storage import Run, load_run, save_run, update_run
from ...storage.files import safe_name
from ...storage.images import display_range
from ...storage.targets import load_object, target_names
from .. import Scan, ScanPlan, Station, estimate_duration
from .campaign import Campaign

_TAKES = "takes"
"""The subfolder for truth scans, and for scans that are under way, stopped or replaced."""


class Take:
    """Run each of `scans` to completion, then call `keep`. `options` are those of `Scan`.

    On a simulated bench this also places the object: the built-in target that the label names,
    or none if the object is virtual.
    """

    def __init__(self, campaign: Campaign, index: int, station: Station, **options: Any) -> None:
        self.index, self._campaign = index, campaign
        options |= {"flat_field": station.setup.flat_field}
        if campaign.settings.kind == "virtual":
            subject = campaign.objects[index]
            self.label = subject.label
            options |= {"mask": subject.image, "object_id": subject.object_id}
            options |= {"notes": campaign.objects.credit}
            station.scene = None
        else:
            self.label = campaign.settings.labels[index]
            if self.label in target_names():
                station.scene = load_object(self.label, station.config.simulation.channels)
        self._name = f"{index + 1:05d}_{safe_name(self.label) or 'object'}"
        self.scans = [Scan(campaign.plan, self._free_path("take"), label=self.label, **options)]
        if campaign.settings.truth:
            plan = truth_plan(campaign)
            self.scans.append(Scan(plan, self._free_path("truth"), label=self.label, **options))

    def keep(self) -> Run:
        """Make this the object's run, and set any earlier one aside."""
        if any(scan.progress.state != "complete" for scan in self.scans):
            raise ValueError(f"The scan of {self.label} did not finish; measure it again.")
        taken = self.scans[0].path
        if not self._campaign.folder.is_dir():
            raise OSError(
                f"{self._campaign.folder} is gone; put it back and resume. "
                f"The scan of {self.label} is in {taken}."
            )
        if self.scans[0].moved:
            taken = self._free_path("take")
            save_run(load_run(self.scans[0].path), taken)
        if self._campaign.settings.truth:
            update_run(taken, truth=_measured_truth(load_run(self.scans[1].path)))
        if earlier := self._campaign.finished().get(self.index):
            earlier.rename(self._free_path("replaced"))
        return load_run(taken.rename(self._campaign.folder / f"{self._name}.h5"))

    def _free_path(self, role: str) -> Path:
        paths = (self._campaign.folder / _TAKES / f"{self._name}_{role}{n}.h5" for n in count(1))
        return next(path for path in paths if not path.exists())


def truth_plan(campaign: Campaign) -> ScanPlan:
    """The scan for an object's truth: a complete set, Hadamard if the size allows, else Fourier."""
    rows, columns = campaign.patterns.image_shape
    family = "fourier" if rows & (rows - 1) or columns & (columns - 1) else "zigzag"
    return campaign.plan.replace(
        patterns=family,
        size=(rows, columns),
        count=2 * rows * columns,
        pairs=True,
        shifts=None,
        repeats=1,
        frames=1,
        auto_stop=False,
    )


def seconds_per_object(campaign: Campaign, bench: BenchConfig) -> float:
    plans = [campaign.plan, *([truth_plan(campaign)] if campaign.settings.truth else [])]
    return sum(estimate_duration(plan, bench) for plan in plans)


def _measured_truth(run: Run) -> np.ndarray:
    """Transmission, with the brightest part of the object as 1."""
    image = run.orientation.undo(solve(run, "linear").values)
    return np.clip(np.nan_to_num(image) / display_range(image)[1], 0, 1)
