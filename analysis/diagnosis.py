"""Diagnosing, repairing and undoing the repairs of a run."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..reconstruction.bench_model.repairs import Repair
from ..reconstruction.bench_model.series import UNJUDGED
from ..reconstruction.bench_model.wording import ADVICE
from ..reconstruction.diagnosis import Diagnosis, Finding, diagnose_series
from ..storage import Run, update_run
from ..storage.channels import describe_channels
from ..storage.corrections import as_series
from ..storage.exposures import Flag
from .runs import RunLike, as_run


def diagnose(run: RunLike) -> Diagnosis:
    """The verdict on a run, and what is still wrong after its stored repairs.

    A video is judged by the frame that its `readings` are of, and channels by their total.

        report = diagnose("scan.h5")
        print(report.verdict, report.reason, report.findings)
    """
    whole = as_run(run)
    run = whole.total
    series = as_series(run.exposures, run.planned_patterns, run.repairs)
    shown = np.where(series.shown >= 0, UNJUDGED, series.shown)
    shown[run.pattern_rows] = series.shown[run.pattern_rows]
    series = replace(series, shown=shown, noise=run.given_noise)
    # A scan under way will still show the rest of its patterns.
    planned = run.planned_patterns if run.status == "running" else run.patterns
    diagnosis = diagnose_series(series, planned, run.corrected.repairs)
    over_range = [] if "clipping" in diagnosis.kinds else _over_range(run) or _in_channels(whole)
    return replace(diagnosis, findings=(*diagnosis.findings, *over_range))


def _over_range(run: Run) -> list[Finding]:
    """The meter's own word on clipping, for patterns that were not read again in range."""
    rows = run.exposures[run.pattern_rows]
    patterns = np.unique(rows["pattern"][(rows["flags"] & int(Flag.OVER_RANGE)) != 0])
    lost = patterns[run.counts[patterns] == 0]
    if not len(lost):
        return []
    evidence = f"{len(lost)} of {len(run.readings)} readings were over range and are left out."
    return [Finding("clipping", evidence, ADVICE["clipping"], indices=lost)]


def _in_channels(run: Run) -> list[Finding]:
    """Channels that were over range while others were not. A total alone cannot name them."""
    rows = run.pattern_rows
    rows = rows[(run.exposures["flags"][rows] & int(Flag.PARTLY_OVER_RANGE)) != 0]
    if not len(lost := np.unique(run.raw["pattern"][rows])):
        return []
    which = "some channels"
    if run.has_channels:
        missing = np.flatnonzero(np.isnan(run.exposures["value"][rows]).any(axis=0))
        which = describe_channels([run.channels[index] for index in missing])
    evidence = (
        f"{len(lost)} of {len(run.patterns)} readings were over range in {which}, and are left "
        "out there."
    )
    return [Finding("clipping", evidence, ADVICE["clipping"], indices=lost)]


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
