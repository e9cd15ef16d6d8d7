"""A scan from start to finish: prepare the light, record the run, leave the bench safe."""

from collections.abc import Collection
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ..common.errors import SettingError
from ..drivers.bench import Bench
from ..drivers.errors import InstrumentError
from ..reconstruction import Orientation, PatternSet
from ..reconstruction.bench_model.repairs import Repair
from ..storage import Recorder, Run, load_run
from ..storage.channels import check_run_size, scan_table_type, summed_rows
from ..storage.exposures import Kind
from ..storage.files import PathLike, check_new_run
from ..storage.run import Source
from ..storage.run_file import fold_journal
from .continuity import check_same_bench, check_same_channels, lasting_repairs, what_changed
from .control import Control, Progress, Question, Topic
from .convergence import watching
from .light import (
    ALL_ON_QUESTION,
    Light,
    allow_light,
    light_off,
    may_light,
    prepare_light,
    relight,
    rest,
)
from .loop import ScanLoop
from .plan import ScanPlan
from .retakes import with_spoiled
from .sampler import Sampler, make_sampler
from .schedule import exposure_count, remaining_steps
from .setup import FlatField

EXTENDABLE = ("count", "ratio", "repeats", "frames")
_ROOM_FOR_RETAKES = 1.25


class Scan:
    """A scan that is saved as it goes. `run` blocks; the other methods are for other threads.

    Args:
        plan: What to show, and how to read.
        path: The run's file.
        force: Replace a file that is there.
        flat_field: The measured light, by which the run's images are to be divided.
        mask: A virtual object that multiplies every pattern.
        attended: Put questions in `progress`, and wait for `answer`. Otherwise the scan takes a
            higher range when it needs one, and fails at any other question that is not `agreed`.
        agreed: Questions to answer with yes, such as "all-on" for a source that cannot be switched.
        fields: They go into the `Run`: label, notes and their like.

    Example:
        with Bench() as bench:
            run = Scan(ScanPlan(count=256), "scan.h5", label="wing").run(bench)
    """

    def __init__(
        self,
        plan: ScanPlan,
        path: PathLike,
        *,
        force: bool = False,
        flat_field: FlatField | None = None,
        mask: np.ndarray | None = None,
        attended: bool = False,
        agreed: Collection[Topic] = (),
        **fields: Any,
    ) -> None:
        self.plan, self._path = plan, Path(path)
        self.earlier: Run | None = None
        """The run that this scan goes on with."""
        self._force, self._flat_field, self._fields = force, flat_field, fields
        self._mask = mask
        if mask is not None:
            self._fields |= {"virtual": True, "truth": mask}
        self._control = Control(attended, agreed if attended else {"range", *agreed})
        self._recorder: Recorder | None = None
        self._changed: str | None = None
        self._repairs: tuple[Repair, ...] = ()
        self._set_aside: tuple[dict[str, Any], ...] = ()

    @classmethod
    def resume_from(
        cls,
        path: PathLike,
        *,
        retake: ArrayLike = (),
        attended: bool = False,
        agreed: Collection[Topic] = (),
        **more: Any,
    ) -> Self:
        """Take what a run lacks. A larger `count`, `ratio`, `repeats` or `frames` extends it.

        The patterns with the indices `retake` are read again, and their earlier readings set aside.
        """
        run = load_run(path)
        if not run.can_go_on:
            raise ValueError(f"{path} was imported or averaged, so it cannot be resumed.")
        if run.status == "running":
            raise ValueError(f"{path} is being recorded by another scan; stop that one first.")
        if fixed := set(more) - set(EXTENDABLE):
            raise ValueError(
                f"A resumed scan keeps its {min(fixed)}; only {', '.join(EXTENDABLE)} can grow."
            )
        before = ScanPlan(**run.plan)
        # Whoever resumes a finished run wants more than the automatic stop gave.
        plan = before.replace(auto_stop=before.auto_stop and run.status != "complete", **more)
        if (plan.frames > 1) != (before.frames > 1):
            raise ValueError("A still scan and a video cannot be joined; start a new scan.")
        if plan.frames > 1 and (plan.count, plan.repeats) != (before.count, before.repeats):
            raise ValueError("A video can only be extended by frames; start a new scan.")
        count = plan.count or plan.reading_count
        if count < len(run.planned_patterns) or (
            plan.repeats < before.repeats or plan.frames < before.frames
        ):
            raise ValueError(f"A resumed scan can only grow, and {path} already plans more.")
        mask = run.truth if run.virtual else None
        scan = cls(plan.replace(count=count), path, mask=mask, attended=attended, agreed=agreed)
        scan.earlier = with_spoiled(run, retake)
        scan._set_aside = scan.earlier.events[len(run.events) :]
        return scan

    @property
    def path(self) -> Path:
        """The run's file. It changes if the first one is lost or cannot be written."""
        return self._recorder.path if self._recorder else self._path

    @property
    def moved(self) -> str:
        """For the user: why `path` changed and where the run is now, if it did."""
        return self._recorder.moved if self._recorder else ""

    @property
    def progress(self) -> Progress:
        return self._control.progress

    def turn(self, orientation: Orientation) -> None:
        """Turn the pictures of the run that is being recorded. The patterns stay as they are."""
        if self._recorder:
            self._recorder.turn(orientation)

    def pause(self) -> None:
        self._control.pause()

    def resume(self) -> None:
        self._control.resume()

    def stop(self) -> None:
        """Keep what there is. Before the first reading, `run` raises CancelledError instead."""
        self._control.stop()

    def answer(self, yes: bool) -> None:
        self._control.answer(yes)

    def snapshot(self) -> Run | None:
        """The run so far; None until it has begun."""
        return self._recorder.snapshot() if self._recorder else None

    def run(self, bench: Bench) -> Run:
        """Take the scan on an open bench. An error says where the readings so far are."""
        control = self._control
        try:
            with _staying_awake(bench):
                run = self._run(bench)
        except CancelledError:
            control.report(state="stopped", pattern=None, message="Stopped before any reading.")
            raise
        except BaseException as error:
            aftermath = light_off(bench) + self._keep_readings(error)
            cause = error.message if isinstance(error, SettingError) else str(error)
            control.report(state="failed", pattern=None, message=cause + f" {aftermath}")
            if isinstance(error, InstrumentError) or (self._recorder and type(error) is OSError):
                error.args = (control.progress.message,)
            raise
        control.report(state=run.status, seconds_left=None, pattern=None)
        return run

    def _run(self, bench: Bench) -> Run:
        control, earlier = self._control, self.earlier
        if earlier is None:
            check_new_run(self.path, self._force)
        control.report(state="preparing", message="Making the patterns.")
        patterns = self._patterns()
        plan = self.plan = self.plan.fitted_to(patterns)
        total = len(patterns) * plan.repeats * plan.frames

        def lacking(run: Run | None) -> np.ndarray:
            steps = remaining_steps(plan, len(patterns), run and _as_corrected(run.total))
            left = int(np.count_nonzero(steps["kind"] == int(Kind.PATTERN)))
            control.report(done=total - left, total=total)
            return steps

        steps = lacking(earlier)
        if earlier and earlier.status == "complete" and not len(steps):
            fold_journal(self.path)
            control.report(message=f"{self.path} was already complete.")
            return earlier

        sampler = make_sampler(bench, plan)
        exposures = exposure_count(plan, total - control.progress.done)
        rows = exposures + (len(earlier.raw) if earlier else 0)
        check_run_size(rows, len(sampler.sum.channels))
        light = self._prepare(sampler, patterns)
        # A plug-in shows its channels only once it has been read.
        check_run_size(rows, len(sampler.sum.channels))
        recorder = self._recorder = self._open_run(sampler, light, patterns)
        recorder.reserve(round(_ROOM_FOR_RETAKES * exposures))
        self._begin(sampler, patterns, exposure_count(plan, total))
        loop = ScanLoop(sampler, light, patterns, recorder, control, self._elapsed(), plan)
        finished = False
        watcher = watching(recorder.snapshot, control) if plan.auto_stop else nullcontext()
        with watcher, suppress(CancelledError):
            finished = loop.run(steps, lacking)
        if finished and control.progress.done < total:
            control.report(message="The image had stopped improving, so the scan ended early.")
            recorder.note_event("converged", control.progress.message)
        return recorder.close("complete" if finished else "stopped")

    def _patterns(self) -> PatternSet:
        if self.earlier and len(self.earlier.planned_patterns) == self.plan.count:
            return self.earlier.planned_patterns
        return self.plan.make_patterns()

    def _prepare(self, sampler: Sampler, patterns: PatternSet) -> Light:
        control, plan, bench = self._control, self.plan, sampler.bench
        sampler.mask, sampler.on_upload = self._mask, self._report_upload
        if self.earlier:
            check_same_bench(self.earlier, sampler)
        if not may_light(bench) and self._agrees(ALL_ON_QUESTION):
            allow_light(bench)
        control.report(message="Waiting for steady light.")
        light = prepare_light(sampler, control.check)
        if self.earlier:
            check_same_channels(self.earlier, sampler)
            self._repairs = lasting_repairs(self.earlier, sampler, control.check)
        # A video's scene is meant to change.
        if self.earlier and plan.frames == 1:
            control.report(message="Checking that the light and the scene are unchanged.")
            before = ScanPlan(**self.earlier.plan)
            readings = len(self.earlier.planned_patterns) * before.repeats
            self._begin(sampler, patterns, exposure_count(before, readings))
            raw = summed_rows(self.earlier.raw, sampler.sum.summed)
            summed = replace(self.earlier, raw=raw, channels=())
            self._changed = what_changed(summed, self._repairs, sampler, control.check)
            self._confirm_change(sampler)
        control.check()
        return light

    def _report_upload(self, done: int, total: int) -> None:
        self._control.report(upload=done / total if done < total else None)

    def _confirm_change(self, sampler: Sampler) -> None:
        if not self._changed:
            return
        # The answer may take hours, and whoever gives it may reach into the beam first.
        rest(sampler.bench)
        if not self._agrees(Question("changed", self._changed, yes="Go on anyway", no="Cancel")):
            raise SettingError(
                "{change} Put it back and resume again, or start a new scan"
                "[ ({force} resumes anyway)].",
                change=self._changed,
            )
        relight(sampler, self._control.check)

    def _agrees(self, question: Question) -> bool:
        """False only where nobody could be asked; a user's no cancels the scan."""
        agreed = self._control.ask(question)
        if self._control.attended and not agreed:
            raise CancelledError
        return agreed

    def _begin(self, sampler: Sampler, patterns: PatternSet, exposures: int) -> None:
        """Tell a simulated bench what its noise and drift are relative to."""
        bench, shape = sampler.bench, sampler.shape
        if bench.optics:
            lit = np.ones(shape) if self._mask is None else self._mask
            fill = float(np.mean(patterns.forward(lit)) / lit.size)
            done = len(self.earlier.raw) if self.earlier else 0
            bench.begin_scan(shape, exposures, sampler.region, fill, done)

    def _open_run(self, sampler: Sampler, light: Light, patterns: PatternSet) -> Recorder:
        if not self.earlier:
            return Recorder.create(self.path, self._new_run(sampler, light, patterns), self._force)
        plan = self.plan.model_dump(mode="json")
        recorder = Recorder.reopen(
            self.path, planned_patterns=patterns, plan=plan, repairs=self._repairs
        )
        for event in self._set_aside:
            recorder.note_event(**event)
        message = f"Resumed. {self._changed or ''}".strip()
        recorder.note_event("resume", message, **_timing_used(sampler, light))
        return recorder

    def _new_run(self, sampler: Sampler, light: Light, patterns: PatternSet) -> Run:
        bench, shape, region = sampler.bench, sampler.shape, sampler.region
        field = bench.projector.field(shape, region)
        run = Run(
            patterns,
            np.empty(0, scan_table_type(len(sampler.sum.channels))),
            channels=sampler.sum.channels,
            plan=self.plan.model_dump(mode="json"),
            instruments=bench.describe() | {"timing": _timing_used(sampler, light)},
            source=cast(Source, bench.kind),
            unit=bench.detector.unit,
            truth=bench.truth(shape, region),
            scene=bench.scene,
            flat_field=self._flat_field.over(shape, field) if self._flat_field else None,
            field=field,
            pixel_size=bench.pixel_size(shape, region),
            orientation=Orientation(bench.config.rotate, bench.config.flip),
        )
        if self._flat_field and run.flat_field is None:
            message = "The flat field does not cover this scan; not used."
            run = replace(run, events=({"row": 0, "kind": "flat-field", "message": message},))
        return replace(run, **self._fields)

    def _elapsed(self) -> float:
        if self.earlier is None:
            return 0.0
        age = (datetime.now().astimezone() - self.earlier.started).total_seconds()
        # A simulated bench's clock runs ahead of the real one.
        return max(age, float(np.nanmax(self.earlier.raw["time"], initial=0)) + 1)

    def _keep_readings(self, error: BaseException) -> str:
        if self._recorder is None:
            return ""
        with suppress(OSError):
            self._recorder.note_event("error", str(error))
            asked_for = isinstance(error, KeyboardInterrupt | SystemExit)
            self._recorder.close("stopped" if asked_for else "failed")
        return f" {_where_readings_are(self._recorder)}"


def _timing_used(sampler: Sampler, light: Light) -> dict[str, Any]:
    timing = sampler.timing
    return {
        "mode": "triggered" if timing.batch else "stepped",
        "settling": timing.settling,
        "integration": timing.integration,
        "range": light.tops[0],
    }


def _where_readings_are(recorder: Recorder) -> str:
    is_reading = recorder.snapshot().raw["kind"] == int(Kind.PATTERN)
    if (rows := recorder.saved_rows) is None:
        return "No other folder could be written either, so the readings were not saved."
    taken, saved = is_reading.sum(), is_reading[:rows].sum()
    which = "The readings so far" if saved == taken else f"Only {saved:,} of the {taken:,} readings"
    return f"{which} are in {recorder.path}, which can be resumed."


def _as_corrected(run: Run) -> np.ndarray:
    """The table of exposures, without the values that a repair leaves out."""
    table = run.raw.copy()
    table["value"] = run.corrected.values
    # These would only clip again, and then pass for good.
    for rows in (repair.missing for repair in run.repairs if repair.kind == "clipping"):
        table["value"][rows] = run.raw["value"][rows]
    return table


def _staying_awake(bench: Bench) -> AbstractContextManager[object]:
    """A computer that goes to sleep drops its USB instruments."""
    if bench.kind != "real":
        return nullcontext()
    from wakepy import keep

    return keep.running(on_fail="pass")
