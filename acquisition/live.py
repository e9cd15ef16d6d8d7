"""Live mode: a short scan again and again, for focusing and moving things. Nothing is saved."""

from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from ..drivers.bench import Bench, BenchConfig
from ..reconstruction import Orientation
from ..reconstruction.catalog import COARSE_FIRST_FAMILIES
from ..storage import Run, save_run
from ..storage.channels import check_run_size
from ..storage.files import PathLike
from ..storage.memory_recorder import MemoryRecorder
from .loop import ScanLoop
from .plan import ScanPlan
from .sampler import make_sampler
from .scan import Scan
from .schedule import exposure_count, remaining_steps
from .timing import estimate_duration

LIVE_SECONDS = 1.5
"""For one picture's patterns. Much slower, and a hand on a focus screw overshoots."""
_FEWEST_READINGS = 64
"""An 8 x 8 picture's worth; fewer show too little to aim by."""
_WHOLE_GROUPS = 8
"""A multiple of this splits no pair and no group of phase steps."""


class _PassRecorder(MemoryRecorder):
    def start_again(self) -> None:
        """Forget the rows and the events. Earlier snapshots keep theirs."""
        with self._state:
            self._table, self._count, self._segment = np.empty_like(self._table), 0, 0
            self._run = replace(self._run, events=())


class LiveScan(Scan):
    """Repeats until it is stopped, and holds only the last whole pass and the one under way.

    Each pass is a complete run with its own dark readings. `snapshot` and `run` give the last.
    `options` are those of `Scan`.

    Example:
        live = LiveScan(ScanPlan(size=(32, 32)))
        future = station.submit(live.run, live.stop)
        ...
        live.stop()
        keep_pass(future.result(), "focused.h5")
    """

    def __init__(self, plan: ScanPlan, **options: Any) -> None:
        # Whoever is focusing expects the light to grow, and has no hand free to allow it.
        options.setdefault("agreed", ["range"])
        super().__init__(plan, Path(), **options)
        self.passes = 0
        """How many are finished."""
        self._memory: MemoryRecorder | None = None
        self._last: Run | None = None

    def snapshot(self) -> Run | None:
        """The last whole pass or, until there is one, the first as far as it has come."""
        return self._last or (self._memory and self._memory.snapshot())

    def turn(self, orientation: Orientation) -> None:
        if self._memory:
            self._memory.turn(orientation)
        if self._last:
            self._last = replace(self._last, orientation=orientation)

    def _run(self, bench: Bench) -> Run:
        control = self._control
        control.report(state="preparing", message="Making the patterns.")
        self.plan = live_plan(self.plan, bench.config)
        patterns = self._patterns()
        plan = self.plan = self.plan.fitted_to(patterns)
        exposures, sampler = exposure_count(plan, len(patterns)), make_sampler(bench, plan)
        light = self._prepare(sampler, patterns)
        check_run_size(exposures, len(sampler.sum.channels))
        memory = self._memory = _PassRecorder(self._new_run(sampler, light, patterns))

        def all_steps(_: Run | None = None) -> np.ndarray:
            control.report(done=0, total=len(patterns))
            return remaining_steps(plan, len(patterns))

        # To the loop this is a video: the scene may move, and a hand in the beam is no fault.
        loop = ScanLoop(sampler, light, patterns, memory, control, 0.0, plan.replace(frames=2))
        with suppress(CancelledError):
            while not control.stopping:
                memory.start_again()
                self._begin(sampler, patterns, exposures)
                loop.run(all_steps(), all_steps)
                run = memory.snapshot()
                if not control.stopping and len(run.patterns) == len(patterns):
                    self._last = replace(run, status="complete")
                    self.passes += 1
        return self._last or replace(memory.snapshot(), status="stopped")


def live_plan(plan: ScanPlan, bench: BenchConfig) -> ScanPlan:
    """One pass of `plan`. Patterns that begin coarse are cut short, unless a count was given."""
    plan = plan.replace(repeats=1, frames=1, auto_stop=False, references=False)
    if plan.count or plan.shifts or plan.patterns not in COARSE_FIRST_FAMILIES:
        return plan
    count = plan.reading_count
    each = estimate_duration(plan, bench) / exposure_count(plan, count)
    if count * each <= LIVE_SECONDS:
        return plan
    in_time = int(LIVE_SECONDS / each) // _WHOLE_GROUPS * _WHOLE_GROUPS
    return plan.replace(count=min(count, max(in_time, _FEWEST_READINGS)))


def keep_pass(run: Run, path: PathLike) -> Run:
    """Save one pass of a `LiveScan` as a run that began when that pass did."""
    if not len(run.readings):
        raise ValueError("There are no readings to keep yet.")
    raw, waited = run.raw.copy(), float(run.raw["time"][0])
    raw["time"] -= waited
    started = run.started + timedelta(seconds=waited)
    status = "complete" if run.status == "complete" else "stopped"
    return save_run(replace(run, raw=raw, started=started, status=status), path)
