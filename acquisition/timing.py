"""How long to wait for each pattern, how long to read it, and what that adds up to."""

import math
from typing import NamedTuple

from ..drivers.bench import Bench, BenchConfig
from ..drivers.protocols import FreeRunningProjector, TriggeredDetector, TriggeredProjector
from .plan import ScanPlan
from .schedule import exposure_count

TRIGGERED_PERIOD = 1e-3
_ANY_MAINS = 10
"""In Hz. One period of it is five at 50 Hz and six at 60 Hz."""
_SIMULATED_MAINS = 50


class Timing(NamedTuple):
    settling: float
    integration: float
    """The length of a reading; in a triggered scan, the time from one pattern to the next."""
    batch: int = 0
    """Patterns in one triggered batch; 0 in a stepped scan."""


def choose_timing(plan: ScanPlan, bench: Bench) -> Timing:
    """Triggered wherever both ends can, otherwise stepped."""
    if batch := 0 if plan.stepped else _batch_size(bench, plan.size):
        return Timing(0.0, plan.integration or paced_period(bench) or TRIGGERED_PERIOD, batch)
    waits = plan.settling, bench.config.settling, bench.projector.settling_time
    settling = next(wait for wait in waits if wait is not None)
    return Timing(settling, plan.integration or whole_periods(bench))


def paced_period(bench: Bench) -> float:
    """Seconds per reading on a simulated bench that was given a rate, otherwise 0."""
    rate = bench.config.simulation.rate
    return 1 / rate if rate and bench.optics else 0.0


def whole_periods(bench: Bench) -> float:
    """The shortest time that holds whole mains periods and whole video frames.

    Lamps ripple with the mains and a projector may go dark at each frame's end; neither then
    adds to the noise.
    """
    is_simulated = bench.config.detector.driver == "simulated"
    mains = bench.config.mains_frequency or (_SIMULATED_MAINS if is_simulated else _ANY_MAINS)
    times = [count / mains for count in range(1, 13)]
    if not (frame := bench.projector.frame_period):
        return times[0]
    # Rates such as 59.94 Hz never fit exactly, so a fiftieth of a frame counts as a fit.
    return min(times, key=lambda time: max(abs(math.remainder(time / frame, 1)), 0.02))


def estimate_duration(plan: ScanPlan, config: BenchConfig | None = None) -> float:
    """Seconds that a scan will take, leaving out uploads and the wait for a cold source."""
    bench = Bench(config)
    exposures = exposure_count(plan, plan.total_readings)
    if bench.kind != "real":
        return exposures * paced_period(bench)
    timing = choose_timing(plan, bench)
    if timing.batch:
        return exposures * timing.integration
    reading = timing.integration * (2 if bench.monitor else 1)
    return exposures * (bench.projector.frame_period + timing.settling + reading)


def _batch_size(bench: Bench, shape: tuple[int, int]) -> int:
    # Such a projector finds its patterns by their light, which a monitor does not see.
    if bench.monitor and isinstance(bench.projector, FreeRunningProjector):
        return 0
    detectors = filter(None, (bench.detector, bench.monitor))
    wired = all(isinstance(one, TriggeredDetector) and one.has_trigger for one in detectors)
    if wired and isinstance(bench.projector, TriggeredProjector):
        return bench.projector.batch_size(shape)
    return 0
