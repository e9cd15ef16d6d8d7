"""Spoiled readings: which they are, and setting them aside so that they are taken again.

The table of exposures is never altered. An event names the rows, and `Run.exposures` flags them.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..drivers.bench import Bench
from ..storage.exposures import Kind
from .continuity import recorded_rows
from .control import Control, Question
from .light import light_off, rest
from .watch import LightLost

if TYPE_CHECKING:
    from ..analysis.diagnosis import Diagnosis
    from ..storage import Run
    from ..storage.memory_recorder import MemoryRecorder

_PASSING_FAULTS = ("dropout", "frozen", "outlier", "stuck")
"""The others would spoil a second reading just as they did the first."""


def spoiled_patterns(diagnosis: Diagnosis) -> np.ndarray:
    """The patterns whose readings a passing fault has spoiled, for `Scan.resume_from`.

    There are none while a lag is unrepaired, since readings then lie under the wrong patterns.
    Example: `Scan.resume_from(path, retake=spoiled_patterns(diagnose(run))).run(bench)`.
    """
    in_step = all(finding.corrected for finding in diagnosis.findings if finding.kind == "lag")
    named = [f.indices for f in diagnosis.findings if in_step and f.kind in _PASSING_FAULTS]
    return np.unique(np.concatenate([np.empty(0, int), *named]))


def can_retake(run: Run) -> bool:
    """An imported run has no bench, and a video's object has moved on."""
    return run.can_go_on and run.frame_count == 1


def with_spoiled(run: Run, patterns: ArrayLike) -> Run:
    """A copy of `run` in which the readings of these `patterns` no longer count."""
    patterns = np.ravel(patterns)
    if not len(patterns):
        return run
    if not can_retake(run):
        raise ValueError("A video's readings cannot be taken again, since its object has moved.")
    count = len(run.patterns)
    if patterns.dtype.kind not in "iu" or patterns.min() < 0 or patterns.max() >= count:
        raise ValueError(f"Name the patterns to take again by their indices, 0 to {count - 1}.")
    shown = np.flatnonzero(run.raw["kind"] == int(Kind.PATTERN))
    named = np.isin(run.raw["pattern"][shown], patterns)
    # Dark and all-on readings inside a spoiled stretch, or after one that never ended, go too.
    spoiled = np.interp(np.arange(len(run.raw)), shown, named, left=0) == 1
    marked = np.isin(np.arange(len(run.raw)), recorded_rows(run)[spoiled])
    spans = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    message = f"The readings of {len(np.unique(patterns))} patterns were set aside to be retaken."
    event: dict[str, Any] = {"row": len(run.raw), "kind": "spoiled", "message": message}
    return replace(run, events=(*run.events, event | {"spans": spans.tolist()}))


def set_aside(fault: LightLost, recorder: MemoryRecorder) -> None:
    """Leave out the rows that a fault has spoiled in a scan under way."""
    rows = len(recorder.snapshot().raw)
    recorder.note_event("spoiled", str(fault), spans=[[fault.start, rows]])


def wait_for_remedy(fault: LightLost, bench: Bench, control: Control) -> None:
    """Returns once the user resumes. Raises `fault` if they decline, or nobody can be asked."""
    rest(bench)
    control.report(pattern=None)
    text = f"{fault} The scan is paused, and Resume replaces the readings that were spoiled."
    idle = bench.config.idle_time, lambda: light_off(bench)
    if not control.ask(Question("spoiled", text, yes="Resume", no="End the scan"), idle):
        control.check()
        raise fault
