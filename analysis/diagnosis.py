"""Diagnosing, repairing and undoing the repairs of a run."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..reconstruction.diagnosis import (
    KINDS,
    Diagnosis,
    Finding,
    Repair,
    Series,
    apply_repairs,
    diagnose_series,
)
from ..reconstruction.diagnosis.coverage import with_coverage
from ..reconstruction.diagnosis.gains import SMALLEST_DRIFT, describe_drift
from ..storage import Run, update_run
from ..storage.exposures import Flag, usable_values


def diagnose(run: Run) -> Diagnosis:
    """What is still wrong after the run's stored repairs. Findings' indices are patterns'.

    A video is judged by the frame that its `readings` are of, and channels by their total.
    """
    run = run.total
    # A scan under way will still show the rest of its patterns.
    patterns = run.planned_patterns if run.status == "running" else run.patterns
    return with_coverage(_diagnose_in_step(run), patterns)


def _diagnose_in_step(run: Run) -> Diagnosis:
    diagnosis = _diagnose(run)
    lag = next((f for f in diagnosis.findings if f.kind == "lag"), None)
    if not (lag and lag.repair and run.raw["segment"][run.pattern_rows].any()):
        return diagnosis
    # Out of step, the all-on readings gave false steps in the light between the segments.
    rest = _diagnose(replace(run, repairs=(*run.repairs, lag.repair)))
    findings = (lag, *(finding for finding in rest.findings if finding.kind != "lag"))
    return replace(diagnosis, findings=findings)


def _diagnose(run: Run) -> Diagnosis:
    raw, corrected = run.exposures, run.corrected
    shown = np.full(len(raw), -1)
    shown[run.pattern_rows] = raw["pattern"][run.pattern_rows]
    values, dark = corrected.values, run.dark
    if corrected.drift is not None:
        # Repairs act before the references do, so they are fitted before them too.
        drift = _without_steps(corrected.drift, raw["segment"])
        values = (values - (dark or 0.0)) * drift + (dark or 0.0)
    moves = [replace(repair, gains=np.empty(0)) for repair in run.repairs]
    recorded = apply_repairs(usable_values(raw), moves, raw["segment"])
    series = Series(
        run.planned_patterns, shown, values, dark, recorded, raw["time"], raw["segment"]
    )
    diagnosis = diagnose_series(
        series, refine=not corrected.references_used and run.frame_count == 1
    )

    findings = [replace(f, indices=np.unique(shown[f.indices])) for f in diagnosis.findings]
    if corrected.steps is not None:
        findings = [_with_steps(finding, corrected.steps) for finding in findings]
    not_checked = set(diagnosis.not_checked)
    over_range = _over_range(run)
    # A moving object looks like a drift, and so does a scan without its brightest readings.
    censored = any(repair.kind == "clipping" and len(repair.missing) > 1 for repair in run.repairs)
    if run.frame_count > 1 or censored or any(len(f.indices) > 1 for f in over_range):
        findings = [finding for finding in findings if finding.kind != "drift"]
        not_checked.add("drift")
    if run.frame_count > 1:
        findings = [_for_video(finding) for finding in findings]
    elif corrected.references_used:
        findings = _with_references(run, findings)
    if "clipping" not in diagnosis.kinds:
        findings += over_range
    not_checked -= {finding.kind for finding in findings}
    return Diagnosis(
        tuple(findings), tuple(k for k in KINDS if k in not_checked), diagnosis.suggestion
    )


def _without_steps(drift: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """No smooth curve fits the step at a resume, so it would pass for flicker."""
    steps = np.where(np.diff(segments) != 0, drift[1:] / drift[:-1], 1)
    return drift / np.append(1, steps.cumprod())


def _with_steps(finding: Finding, steps: np.ndarray) -> Finding:
    """A drift was fitted without the steps between segments, and its repair takes them over."""
    if finding.kind != "drift" or finding.repair is None:
        return finding
    return replace(finding, repair=replace(finding.repair, gains=finding.repair.gains * steps))


def _for_video(finding: Finding) -> Finding:
    """Gains fitted to one frame say nothing of the others."""
    return replace(finding, repair=None) if finding.kind == "flicker" else finding


def _with_references(run: Run, findings: list[Finding]) -> list[Finding]:
    """References remove drift by themselves, and would undo a repair of it."""
    others = [finding for finding in findings if finding.kind != "drift"]
    drift = run.corrected.drift
    if any(finding.kind == "lag" for finding in findings):
        # They are out of step too, and do their work once that is repaired.
        return [replace(f, repair=None) if f.kind == "drift" else f for f in findings]
    if drift is None or np.ptp(drift[run.pattern_rows]) < SMALLEST_DRIFT:
        message = "The reference readings do not show it: check that they are within range."
        return others + [
            Finding("drift", f"{finding.message.partition('. ')[0]}. {message}")
            for finding in findings
            if finding.kind == "drift" and drift is None
        ]
    if any(finding.kind == "flicker" for finding in others) and len(others) == len(findings):
        return others  # the references sampled the flicker
    message = (
        f"{describe_drift(drift[run.pattern_rows])} The reference readings have removed that "
        "from the image; letting the source warm up avoids it."
    )
    return [*others, Finding("drift", message, corrected=True)]


def _over_range(run: Run) -> list[Finding]:
    """The meter's own word on clipping, for patterns that were not read again in range."""
    rows = run.raw[run.pattern_rows]
    patterns = np.unique(rows["pattern"][(rows["flags"] & int(Flag.OVER_RANGE)) != 0])
    lost = patterns[run.counts[patterns] == 0]
    if not len(lost):
        return []
    message = (
        f"{len(lost)} of {len(run.readings)} readings were over range and are left out. Choose a "
        "higher range or dim the light."
    )
    return [Finding("clipping", message, lost)]


def repaired(run: Run, diagnosis: Diagnosis) -> Run:
    """A copy of the run with the diagnosis's repairs added. The raw table stays as it is."""
    return replace(run, repairs=(*run.repairs, *diagnosis.repairs))


def repair_run(run: Run, diagnosis: Diagnosis) -> Run:
    """Add the diagnosis's repairs to the run and to its file."""
    return _store(run, repaired(run, diagnosis).repairs)


def undo_repairs(run: Run) -> Run:
    """Take every repair out of the run and its file."""
    return _store(run, ())


def _store(run: Run, repairs: tuple[Repair, ...]) -> Run:
    if run.path:
        update_run(run.path, repairs=repairs)
    return replace(run, repairs=repairs)


def name_repairs(repairs: Iterable[Repair]) -> str:
    return ", ".join(dict.fromkeys(repair.kind for repair in repairs))
