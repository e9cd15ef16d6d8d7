"""The scan loop: show, read, record; with retakes, pauses and range changes."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..storage.channels import summed_rows
from ..storage.exposures import Flag, Kind, make_rows
from .control import Control, Question
from .light import Light, late_light, light_off, prepare_light, relight, rest
from .plan import ScanPlan
from .retakes import set_aside, wait_for_remedy
from .sampler import ATTEMPTS, Sampler, Samples
from .schedule import blocks, held_pictures, pictures
from .watch import LightLost, Watch

if TYPE_CHECKING:
    from ..reconstruction import PatternSet
    from ..storage import Run
    from ..storage.memory_recorder import MemoryRecorder

_PATIENCE = 3
"""Readings lost to over-range before a higher range is offered; failures in a row before a stop."""
_IN_BLOCKS = Kind.DARK, Kind.ALL_ON
_HIGHER_RANGE = Question(
    "range",
    "The light keeps going above the detector's range. A higher range takes the lost readings "
    "again, with fresh references.",
    yes="Use a higher range",
    no="Keep this range",
)


class ScanLoop:
    """`elapsed` is the run's age in seconds, which the exposures' times go on from."""

    def __init__(
        self,
        sampler: Sampler,
        light: Light,
        patterns: PatternSet,
        recorder: MemoryRecorder,
        control: Control,
        elapsed: float,
        plan: ScanPlan,
    ) -> None:
        self._sampler, self._light = sampler, light
        triggered = sampler.timing.batch
        self._pictures = (
            held_pictures(patterns) if triggered else partial(pictures, patterns=patterns)
        )
        self._recorder, self._control = recorder, control
        self._time_zero = sampler.bench.clock.now() - elapsed
        self._over_range: list[np.ndarray] = []
        self._offer_range = light.tops[0] is not None
        self._failures_in_a_row = 0
        self._since, self._taken = 0.0, 0
        self._video = plan.frames > 1
        self._watch = Watch(plan, self._rows_from, self._record_all)

    def run(self, steps: np.ndarray, lacking: Callable[[Run], np.ndarray]) -> bool:
        """False if it was stopped before the last step. `lacking` gives the steps a run needs."""
        begin, self._over_range = self._begin_segment, []
        while True:
            try:
                begin()
                return self._take(steps)
            except LightLost as fault:
                set_aside(fault, self._recorder)
                steps, begin = lacking(self._recorder.snapshot()), self._start_afresh
                wait_for_remedy(fault, self._sampler.bench, self._control)

    def _take(self, steps: np.ndarray) -> bool:
        control = self._control
        position, done = 0, control.progress.done
        while position < len(steps) and not control.good_enough:
            if control.stopping:
                return False
            if control.pausing:
                self._pause()
                if self._video and position:
                    # The object has moved on, so the rest of this frame would spoil it.
                    frames = steps["frame"]
                    position = int(np.searchsorted(frames, frames[position - 1], "right"))
                    control.report(done=(done := control.progress.total - len(steps) + position))
                continue
            batch = steps[position : position + self._sampler.batch]
            shown = self._record(batch)
            position += len(batch)
            done += int(np.count_nonzero(batch["kind"] == int(Kind.PATTERN)))
            pace = (time.perf_counter() - self._since) / self._taken
            control.report(done=done, seconds_left=pace * (len(steps) - position), pattern=shown)
            self._watch.look(len(batch))
            if self._offer_range and sum(map(len, self._over_range)) >= _PATIENCE:
                self._raise_range()
        self._watch.check_blocks(self._record_all(blocks(Kind.ALL_ON, Kind.DARK)))
        return True

    def _begin_segment(self) -> None:
        self._since, self._taken = time.perf_counter(), 0
        self._control.report(state="running", message="")
        if not self._light.steady:
            self._warn("unsteady", "The light was still changing when the readings began.")
        if self._light.advice:
            self._warn("weak-light", self._light.advice)
        if saturated := self._sampler.sum.warning:
            self._warn("saturated-channels", saturated)
        first = self._record_all(blocks(Kind.DARK, Kind.ALL_ON))
        late = late_light(self._light, self._rows_from(first))
        self._watch.begin(self._light, first)
        if late:
            self._warn("unsettled", late)

    def _rows_from(self, first: int) -> np.ndarray:
        return summed_rows(self._recorder.snapshot().raw[first:], self._sampler.sum.summed)

    def _record_all(self, steps: np.ndarray, flags: int = 0) -> int:
        """Returns the row at which they begin."""
        first = len(self._recorder.snapshot().raw)
        for start in range(0, len(steps), self._sampler.batch):
            if not self._control.stopping:
                self._record(steps[start : start + self._sampler.batch], flags)
        return first

    def _record(self, steps: np.ndarray, flags: int = 0) -> np.ndarray:
        """Take these steps, and again those that go wrong. Returns the last picture."""
        shown = self._pictures(steps)
        last = shown[-1].astype(np.float32)
        self._taken += len(steps)
        over_range = steps[:0]
        # Waiting as after a new picture keeps the pace even, on which a slow detector's fit relies.
        self._sampler.forget_picture()
        for _ in range(ATTEMPTS):
            samples = self._sampler.take(shown)
            # Asking may disturb the light, which a block's first readings must show undisturbed.
            if int(steps["kind"][0]) not in _IN_BLOCKS:
                samples = self._sampler.confirmed(samples)
            self._recorder.append(self._rows(steps, samples, flags))
            bad = ~np.isfinite(samples.values).all(axis=1)
            failed = np.isnan(samples.values).any(axis=1)
            self._failures_in_a_row = self._failures_in_a_row + 1 if failed.all() else 0
            if not bad.any():
                return last
            over_range = steps[bad & ~failed]
            steps, shown, flags = steps[bad], shown[bad], int(Flag.RETAKE)
        if self._failures_in_a_row * len(steps) >= _PATIENCE * ATTEMPTS:
            raise self._sampler.keeps_failing()
        self._over_range.append(over_range)
        self._control.report(message="Some readings were lost, and are stored as missing.")
        return last

    def _rows(self, steps: np.ndarray, samples: Samples, flags: int) -> np.ndarray:
        values, times, channels = samples
        failed, monitor = np.isnan(values).any(axis=1), np.nan
        flagged = flags | failed * int(Flag.FAILED)
        if values.shape[1] > 1:
            # A reading whose monitor failed cannot be divided by it, so it counts as missing too.
            over_range = np.isinf(values[:, 1])
            channels = np.where((failed | over_range)[:, None], np.nan, channels)
            monitor = np.where(over_range, np.nan, values[:, 1])
            flagged |= over_range * int(Flag.OVER_RANGE)
        return make_rows(
            steps["kind"],
            channels,
            pattern=steps["pattern"],
            frame=steps["frame"],
            time=times - self._time_zero,
            flags=flagged,
            monitor=monitor,
        )

    def _pause(self) -> None:
        bench, control = self._sampler.bench, self._control
        rest(bench)
        self._recorder.note_event("pause", "Paused.")
        control.report(state="paused", pattern=None)
        if not control.wait_while_paused(bench.config.idle_time):
            control.report(message=light_off(bench))
            control.wait_while_paused()
        self._start_afresh()

    def _raise_range(self) -> None:
        lost, self._over_range = np.concatenate(self._over_range), []
        top = self._light.tops[0] or 0.0
        rest(self._sampler.bench)
        self._offer_range = self._control.ask(_HIGHER_RANGE)
        self._start_afresh(2 * top if self._offer_range else None)
        if self._offer_range:
            higher, unit = self._light.tops[0] or 0.0, self._sampler.bench.detector.unit
            self._offer_range = higher > top
            self._warn("range", f"The range went from {top:.3g} {unit} to {higher:.3g} {unit}.")
            self._record_all(lost[lost["kind"] == int(Kind.PATTERN)], int(Flag.RETAKE))

    def _start_afresh(self, peak: float | None = None) -> None:
        """Go on in a new segment; with no `peak`, in the same range."""
        control = self._control
        control.check()
        control.report(state="preparing", message="Waiting for steady light.")
        if peak is None:
            steady = relight(self._sampler, control.check)
            self._light = self._light._replace(steady=steady)
        else:
            self._light = prepare_light(self._sampler, control.check, peak)
        self._recorder.new_segment()
        self._begin_segment()

    def _warn(self, kind: str, message: str) -> None:
        self._recorder.note_event(kind, message)
        self._control.report(message=message)
