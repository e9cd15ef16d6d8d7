"""Measures what a scan should know of its bench: levels, noise, range and settling time."""

import math
from dataclasses import dataclass

import numpy as np

from ..common.progress import Progress
from ..drivers.bench import Bench
from ..drivers.errors import InstrumentError
from .light import Checkpoint, prepare_light, read_level
from .plan import ScanPlan
from .sampler import Sampler, make_sampler
from .timing import Timing, paced_period

_STEPS = 20
_SETTLED = 0.001
"""What may be left of a step from dark to all-on when a reading starts."""
_WINDOWS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_QUICK_READING = 0.002


@dataclass(frozen=True)
class Calibration:
    unit: str
    dark: float
    all_on: float
    noise: float
    """Standard deviation of one reading, over the mean signal of a half-on pattern."""
    range: float | None
    settling: float
    """The slowest step plus one video frame."""
    integration: float
    """The reading time at which `noise` was measured."""

    @property
    def contrast(self) -> float:
        return (self.all_on - self.dark) / (abs(self.all_on) + abs(self.dark))


def calibrate(bench: Bench, plan: ScanPlan, progress: Progress | None = None) -> Calibration:
    """Raises InstrumentError for a blocked beam, saturation, inverted polarity or late readings."""
    report = progress or (lambda done, total: None)

    def checkpoint() -> None:
        report(0, 0)

    slow = make_sampler(bench, plan.replace(stepped=True, settling=0.5, integration=None))
    light = prepare_light(slow, checkpoint)
    quick = Timing(0.0, bench.projector.frame_period or paced_period(bench) or _QUICK_READING)
    steps = Sampler(bench, quick, plan.size, slow.region)
    settling = _slowest_step(steps, light.all_on - light.dark, report)
    settling += bench.projector.frame_period

    sampler = make_sampler(bench, plan.replace(settling=settling))
    off, on, half = (read_level(sampler, level, checkpoint, 32)[:, 0] for level in (0, 1, 0.5))
    signal = float(on.mean() - off.mean())
    noise = _scatter(half)
    _check_response(sampler, float(off.mean()), signal, noise)

    return Calibration(
        unit=bench.detector.unit,
        dark=float(off.mean()),
        all_on=float(on.mean()),
        noise=2 * noise / signal,
        range=light.tops[0],
        settling=settling,
        integration=sampler.timing.integration,
    )


def _scatter(values: np.ndarray) -> float:
    # Differences leave out a slow drift.
    return float(np.diff(values).std() / math.sqrt(2))


def _slowest_step(sampler: Sampler, signal: float, progress: Progress) -> float:
    """Watches each step for longer, until they all end well inside the window."""
    # A short trace shows its own noise too poorly, and one unlucky step would set the wait.
    sampler.show(np.ones(sampler.shape, np.float32))
    sampler.bench.clock.sleep(2.0)
    noise = _scatter(read_level(sampler, 1, lambda: progress(0, _STEPS), 64)[:, 0])
    band = max(_SETTLED, 4 * noise / signal)
    for window in _WINDOWS:
        times = []
        _trace(sampler, 0, window, lambda: progress(0, _STEPS))
        for step in range(_STEPS):
            level = 1 - step % 2
            trace = _trace(sampler, level, window, lambda step=step: progress(step, _STEPS))
            times.append(_settling_time(*trace, signal if level else -signal, band))
            if times[-1] > 0.6 * window:
                break
        else:
            return max(times)
    raise InstrumentError(
        f"The reading is still changing {_WINDOWS[-1] / 2:g} s after a step in the light; "
        "switch off the detector's slow filter, or shorten its time constant."
    )


def _trace(
    sampler: Sampler, level: float, window: float, checkpoint: Checkpoint
) -> tuple[np.ndarray, np.ndarray]:
    """The start of each reading after a step to `level`, and its value."""
    picture = np.full((1, *sampler.shape), level, np.float32)
    clock = sampler.bench.clock
    sampler.show(picture[0])
    start, times, values = clock.now(), [], []
    while clock.now() - start < window or len(values) < 12:
        checkpoint()
        times.append(clock.now() - start)
        values.append(sampler.measure(picture)[0, 0])
    if np.isinf(values).any():
        raise InstrumentError("The light rose above the detector's range; let it settle and retry.")
    return np.array(times), np.array(values)


def _settling_time(times: np.ndarray, values: np.ndarray, height: float, band: float) -> float:
    tail = values[-max(len(values) // 3, 6) :]
    left = (tail.mean() - values) / height
    inside = np.convolve(np.abs(left) <= band, np.ones(3), "valid") == 3
    if not inside.any():
        return math.inf
    arrived = int(inside.argmax())
    # Noise hides the end of an exponential approach, so carry on at the rate seen before it.
    begun = int(np.argmax(left < 0.5))
    if arrived <= begun or left[begun] < 2 * band:
        return float(times[arrived])
    constant = (times[arrived] - times[begun]) / math.log(left[begun] / band)
    return float(times[arrived] + constant * math.log(band / _SETTLED))


def _check_response(sampler: Sampler, dark: float, signal: float, noise: float) -> None:
    """Single readings must follow the pattern, and two halves must add up to the whole."""
    stripes = np.indices(sampler.shape).sum(axis=0) % 2
    levels = np.array([0, 1, 1, 0, 1, 0, 0, 0, 1, 1, 1, 0, 1, 0], np.float32)
    even = np.broadcast_to(levels[:, None, None], (len(levels), *sampler.shape))
    followed = (sampler.measure(even)[:, 0] - dark) / signal
    if np.median(np.abs(followed - levels)[1:][np.diff(levels) != 0]) > 0.2 + 3 * noise / signal:
        raise InstrumentError(
            "Readings come a pattern or more late, however long the wait, so the detector "
            "returns old values; switch off its buffering, or have it measure on request."
        )
    halves = np.array([stripes, 1 - stripes] * 8, np.float32)
    if 2 * (sampler.measure(halves)[:, 0].mean() - dark) > 1.03 * signal + 3 * noise:
        raise InstrumentError(
            "All mirrors on give less than twice half of them, so the detector is saturated; "
            "dim the source, add a filter or lower the detector's gain."
        )
