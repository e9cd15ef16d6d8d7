"""Turns pictures into readings, one by one or in triggered batches."""

import math
from typing import NamedTuple, cast

import numpy as np

from ..common.progress import Progress
from ..drivers.bench import Bench
from ..drivers.errors import InstrumentError, OverRange, ReadingFailed
from ..drivers.protocols import (
    Detector,
    FreeRunningProjector,
    Region,
    TriggeredDetector,
    TriggeredProjector,
)
from .plan import ScanPlan
from .regions import scan_region
from .timing import Timing, choose_timing

ATTEMPTS = 3
_BATCH_SECONDS = 0.5
"""A batch reaches the disk only when it ends, and Stop waits for it too."""

Shape = tuple[int, int]


class Samples(NamedTuple):
    values: np.ndarray
    """(pictures, detectors): NaN where a reading failed, inf where it was over range."""
    times: np.ndarray
    """The start of each reading, on the bench's clock."""


class Sampler:
    """Steps from picture to picture. `make_sampler` picks between this and the triggered one."""

    batch = 1
    """The most pictures that `take` accepts."""

    def __init__(self, bench: Bench, timing: Timing, shape: Shape, region: Region | None) -> None:
        self.bench, self.timing, self.shape, self.region = bench, timing, shape, region
        self.detectors: list[Detector] = [bench.detector, *filter(None, [bench.monitor])]
        self.failure = ""
        """Why the latest failed reading failed."""
        self.on_upload: Progress | None = None
        self.mask: np.ndarray | None = None
        """A virtual object, which multiplies every picture."""
        self._shown: np.ndarray | None = None
        if not timing.batch:
            taken = [one.set_integration(timing.integration) for one in self.detectors]
            self.timing = timing._replace(integration=taken[0])

    def show(self, picture: np.ndarray) -> None:
        """Returns once the light has settled."""
        if self._shown is None or not np.array_equal(picture, self._shown):
            self.bench.projector.show(self._masked(picture), self.region)
            self.bench.clock.sleep(self.timing.settling)
            self._shown = picture

    def forget_picture(self) -> None:
        """Call after anything else has used the projector or the light."""
        self._shown = None

    def take(self, pictures: np.ndarray) -> Samples:
        self.show(pictures[0])
        start = self.bench.clock.now()
        return Samples(np.array([[self._read(one) for one in self.detectors]]), np.array([start]))

    def confirmed(self, samples: Samples) -> Samples:
        """The latest samples, or failed ones if the projector has lost their picture meanwhile."""
        try:
            self.bench.projector.check_shown()
        except ReadingFailed as error:
            self.failure = str(error)
            self.forget_picture()
            return samples._replace(values=np.full_like(samples.values, math.nan))
        return samples

    def measure(self, pictures: np.ndarray, progress: Progress | None = None) -> np.ndarray:
        """Values for any number of pictures, with failed readings taken again. None is NaN."""
        parts = []
        for start in range(0, len(pictures), self.batch):
            if progress:
                progress(start, len(pictures))
            for _ in range(ATTEMPTS):
                values = self.take(pictures[start : start + self.batch]).values
                if not np.isnan(values).any():
                    parts.append(values)
                    break
            else:
                raise self.keeps_failing()
        return np.concatenate(parts)

    def keeps_failing(self) -> InstrumentError:
        return InstrumentError(f"Readings keep failing. {self.failure}")

    def _masked(self, pictures: np.ndarray) -> np.ndarray:
        return pictures if self.mask is None else pictures * self.mask

    def _read(self, detector: Detector) -> float:
        try:
            return detector.read()
        except OverRange:
            return math.inf
        except ReadingFailed as error:
            self.failure = str(error)
            return math.nan


class TriggeredSampler(Sampler):
    def __init__(self, bench: Bench, timing: Timing, shape: Shape, region: Region | None) -> None:
        super().__init__(bench, timing, shape, region)
        self.batch = max(1, min(timing.batch, int(_BATCH_SECONDS / timing.integration)))

    def take(self, pictures: np.ndarray) -> Samples:
        """A batch with a wrong pulse count fails whole, since any of it might be shifted."""
        projector = cast(TriggeredProjector, self.bench.projector)
        detectors = cast(list[TriggeredDetector], self.detectors)
        self.forget_picture()
        count = len(pictures)
        values = np.full((count, len(detectors)), math.nan)
        start = self.bench.clock.now()
        try:
            asked = self.timing.integration
            pulses, period = projector.load(
                self._masked(pictures), asked, self.region, self.on_upload
            )
            self.timing = self.timing._replace(integration=period)
            for detector in detectors:
                detector.arm(pulses, period)
            start = self.bench.clock.now()
            projector.play()
            values = self._collect(detectors)[:count]
        except ReadingFailed as error:
            self.failure = str(error)
        return Samples(values, start + self.timing.integration * np.arange(count))

    def confirmed(self, samples: Samples) -> Samples:
        """The pulses have vouched for them."""
        return samples

    def _collect(self, detectors: list[TriggeredDetector]) -> np.ndarray:
        projector = self.bench.projector
        if not isinstance(projector, FreeRunningProjector):
            return np.column_stack([detector.collect() for detector in detectors])
        return projector.match(detectors[0].collect(exact=False))[:, None]


def make_sampler(bench: Bench, plan: ScanPlan) -> Sampler:
    """Also lays a simulated bench's object in the field."""
    timing, region = choose_timing(plan, bench), scan_region(plan, bench.projector)
    bench.begin_scan(plan.size, 0, region)
    return (TriggeredSampler if timing.batch else Sampler)(bench, timing, plan.size, region)
