"""Turns pictures into readings, one by one or in triggered batches."""

import math
from collections.abc import Sequence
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
    channels_of,
)
from .channel_sum import ChannelSum
from .plan import ScanPlan
from .regions import scan_region
from .timing import Timing, choose_timing

ATTEMPTS = 3
_BATCH_SECONDS = 0.5
"""A batch reaches the disk only when it ends, and Stop waits for it too."""

Shape = tuple[int, int]


class Samples(NamedTuple):
    values: np.ndarray
    """(pictures, detectors): NaN where a reading failed, inf where it was over range.

    A detector of several channels counts with their sum.
    """
    times: np.ndarray
    """The start of each reading, on the bench's clock."""
    channels: np.ndarray
    """(pictures, channels) of the bucket detector."""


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
        self.sum = ChannelSum(channels_of(bench.detector))
        self._follow_channels()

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
        return self._samples([self._read(one) for one in self.detectors], np.array([start]))

    def confirmed(self, samples: Samples) -> Samples:
        """The latest samples, or failed ones if the projector has lost their picture meanwhile."""
        try:
            self.bench.projector.check_shown()
        except ReadingFailed as error:
            self.failure = str(error)
            self.forget_picture()
            return self._samples([math.nan] * len(self.detectors), samples.times)
        return samples

    def measure(self, pictures: np.ndarray, progress: Progress | None = None) -> np.ndarray:
        """Values for any number of pictures, with failed readings taken again. None is NaN."""
        parts = []
        for start in range(0, len(pictures), self.batch):
            if progress:
                progress(start, len(pictures))
            for _ in range(ATTEMPTS):
                samples = self.take(pictures[start : start + self.batch])
                if not np.isnan(samples.values).any():
                    parts.append(samples)
                    break
            else:
                raise self.keeps_failing()
        values = np.concatenate([part.values for part in parts])
        # A plug-in that is over range at first has not yet shown its channels.
        width = len(self.sum.channels)
        channels = np.concatenate([part.channels + np.zeros(width) for part in parts])
        self.sum.learn(channels)
        values[:, 0] = self.sum.of(channels)
        return values

    def keeps_failing(self) -> InstrumentError:
        return InstrumentError(f"Readings keep failing. {self.failure}")

    def _masked(self, pictures: np.ndarray) -> np.ndarray:
        return pictures if self.mask is None else pictures * self.mask

    def _follow_channels(self) -> None:
        """A plug-in's channels are known only from its first answer."""
        if len(self.sum.channels) == 1 < len(channels := channels_of(self.bench.detector)):
            self.sum = ChannelSum(channels)
        if self.bench.monitor and (count := len(channels_of(self.bench.monitor))) > 1:
            raise ValueError(f"The monitor has {count} channels; give it a single one.")

    def _samples(self, answers: Sequence[float | np.ndarray], times: np.ndarray) -> Samples:
        """From each detector's answer. A lone NaN or inf stands for all of its values."""
        self._follow_channels()
        channels = np.empty((len(times), len(self.sum.channels)))
        values = np.empty((len(times), len(answers)))
        channels[:] = answers[0]
        values[:, 0] = self.sum.of(channels)
        if len(answers) > 1:
            values[:, 1:] = answers[1]
        return Samples(values, times, channels)

    def _read(self, detector: Detector) -> float | np.ndarray:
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
        answers = [math.nan] * len(detectors)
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
            answers = [one[:count].reshape(count, -1) for one in self._collect(detectors)]
        except ReadingFailed as error:
            self.failure = str(error)
        return self._samples(answers, start + self.timing.integration * np.arange(count))

    def confirmed(self, samples: Samples) -> Samples:
        """The pulses have vouched for them."""
        return samples

    def _collect(self, detectors: list[TriggeredDetector]) -> list[np.ndarray]:
        projector = self.bench.projector
        if not isinstance(projector, FreeRunningProjector):
            return [detector.collect() for detector in detectors]
        return [projector.match(detectors[0].collect(exact=False))]


def make_sampler(bench: Bench, plan: ScanPlan) -> Sampler:
    """Also lays a simulated bench's object in the field."""
    timing, region = choose_timing(plan, bench), scan_region(plan, bench.projector)
    bench.begin_scan(plan.size, 0, region)
    return (TriggeredSampler if timing.batch else Sampler)(bench, timing, plan.size, region)
