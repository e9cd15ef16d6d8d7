"""Says what went wrong in a scan, what that costs the picture, and whether the rest is noise."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .bench_model import wording
from .bench_model.coverage import find_incomplete
from .bench_model.fit import BenchFit, fit_bench
from .bench_model.layout import FEWEST_READINGS
from .bench_model.repairs import Repair, apply_repairs
from .bench_model.series import Series
from .bench_model.verdict import Judgement
from .patterns import PatternSet, as_pattern_set

KINDS = tuple(wording.ADVICE)
# Errors whose variance is this share of the noise's can cost a picture one decibel.
_MATTERS = 0.26
_MINOR = "flicker", "outlier", "background", "drift", "nonlinearity"


@dataclass(frozen=True, eq=False)
class Finding:
    """One fault: `kind` is among `KINDS`, or `incomplete`."""

    kind: str
    evidence: str
    advice: str
    """What to do at the bench."""
    cost: float | None = None
    """The most decibels that it costs the picture if left in; None if that cannot be told."""
    indices: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The patterns whose readings are spoiled; empty where all are affected alike."""
    repair: Repair | None = None
    corrected: bool = False
    """The run's own references have already removed it from its readings."""

    @property
    def effect(self) -> str:
        """The cost, as a sentence."""
        if self.cost is None:
            return ""
        if self.corrected:
            return f"That is corrected, and could have cost the picture {self.cost:.0f} dB."
        return f"That costs the picture up to {self.cost:.0f} dB."

    @property
    def message(self) -> str:
        return " ".join(filter(None, (self.evidence, self.effect, self.advice)))

    def __repr__(self) -> str:
        return f"{self.kind}: {self.message}"


class Suggestion(NamedTuple):
    """A Hadamard order that was tried, and fits the readings better than the one given."""

    family: str
    message: str


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The findings and the verdict. Printed, or in a notebook, it is a short report."""

    findings: tuple[Finding, ...] = ()
    doubt: str = ""
    """What keeps the run from showing that it is sound, apart from its findings."""
    not_checked: tuple[str, ...] = ()
    suggestion: Suggestion | None = None
    repairs: tuple[Repair, ...] = ()
    """To be applied together, in this order."""

    @property
    def verdict(self) -> Literal["sound", "faulty", "unknown"]:
        if not all(finding.corrected for finding in self.findings):
            return "faulty"
        return "unknown" if self.doubt else "sound"

    @property
    def reason(self) -> str:
        """Why the verdict is what it is, as a sentence."""
        if self.verdict == "faulty":
            faults = dict.fromkeys(f.kind for f in self.findings if not f.corrected)
            return f"Found: {', '.join(faults)}."
        return self.doubt or "The readings are those of a sound bench, to within their noise."

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(finding.kind for finding in self.findings)

    def __repr__(self) -> str:
        lines = [f"Verdict: {self.verdict}. {self.reason}", *map(repr, self.findings)]
        if self.not_checked and self.not_checked != KINDS:
            lines.append(f"Not checked: {', '.join(self.not_checked)}.")
        return "\n".join(lines)


def diagnose(
    patterns: PatternSet | ArrayLike, readings: ArrayLike, dark: float | None = None
) -> Diagnosis:
    """Look for faults in one reading per pattern, or per first patterns.

    `dark` is the reading without light, if known. For a run, `analysis.diagnose` sees more, since
    it also has the references. Example: `diagnose(patterns, readings).verdict`.
    """
    patterns = as_pattern_set(patterns)
    values = np.asarray(readings, dtype=float)
    if values.ndim != 1 or len(values) > len(patterns):
        raise ValueError(
            f"Readings of shape {values.shape} do not fit {len(patterns)} patterns; "
            "give a list with at most one reading per pattern."
        )
    return diagnose_series(Series.of(patterns, values, dark), patterns[: len(values)])


def diagnose_series(
    series: Series, planned: PatternSet, applied: tuple[Repair, ...] = ()
) -> Diagnosis:
    """`planned` are the patterns that the picture will have; the run makes `applied` by itself."""
    incomplete = find_incomplete(planned)
    findings = [Finding("incomplete", incomplete, "")] if incomplete else []
    if len(series.pattern_rows) < FEWEST_READINGS:
        doubt = f"Fewer than {FEWEST_READINGS} readings are too few to judge."
        return Diagnosis(tuple(findings), doubt, KINDS)
    if series.is_sluggish and not applied:
        # Such a memory mimics every other fault.
        slow = "The detector is so slow that each reading belongs mostly to earlier patterns."
        others = tuple(kind for kind in KINDS if kind != "settling")
        return Diagnosis((*findings, _finding("settling", slow)), not_checked=others)
    fit = fit_bench(series, applied)
    judgement = Judgement(fit, series.values)
    terms = _Costs(series, fit, applied).findings()
    suggestion = None
    if family := judgement.better_order:
        advice = wording.order_advice(family)
        suggestion = Suggestion(family, advice)
        terms = [Finding("mismatch", "The readings do not follow this order.", advice)]
    elif judgement.mismatch:
        # What was made of readings in the wrong places is not to be trusted.
        terms = [_finding("mismatch", judgement.mismatch)]
    elif judgement.is_absurd:
        terms = [_finding("unexplained", "The readings vary as no known fault of a bench would.")]
    elif coarse := judgement.coarse():
        # Rounding leaves stretches of equal errors, which small terms would fit.
        terms = [f for f in terms if f.cost is None or f.cost > 3] + [_finding("coarse", coarse)]
    elif rest := judgement.unexplained():
        # A term that is smaller than what nothing explains may only be a part of that.
        cost = _decibels(rest[1])
        terms = [f for f in terms if f.kind not in _MINOR or f.corrected or (f.cost or 0) > cost]
        terms.append(_finding("unexplained", rest[0], cost))
    named = {finding.kind for finding in terms}
    needed = any(finding.repair for finding in terms)
    return Diagnosis(
        (*findings, *terms),
        judgement.doubt(),
        tuple(kind for kind in KINDS if kind not in judgement.checked() | named),
        suggestion,
        tuple(repair for repair in fit.repairs if needed and repair.kind in named),
    )


def _finding(kind: str, evidence: str, cost: float | None = None) -> Finding:
    return Finding(kind, evidence, wording.ADVICE[kind], cost)


def _decibels(excess: float) -> float:
    return round(10 * math.log10(1 + excess), 1)


class _Costs:
    """Turns the terms that matter into findings. An *excess* is a variance over the noise's."""

    def __init__(self, series: Series, fit: BenchFit, applied: tuple[Repair, ...]) -> None:
        self._series, self._fit, self._applied = series, fit, applied
        residuals = fit.residuals
        self._rows = np.flatnonzero(residuals.good & (series.shown >= 0))
        self._gone = np.concatenate([self._rows[:0], *(repair.missing for repair in applied)])
        self._rows = np.setdiff1d(self._rows, self._gone)
        self._best = self._values(fit.repairs)
        self._noise = residuals.likely_noise

    def _values(self, repairs: tuple[Repair, ...] | list[Repair]) -> np.ndarray:
        kept = [repair for repair in repairs if not len(repair.missing)]
        return apply_repairs(self._series.values, kept, self._series.segments)

    def _excess(self, repairs: tuple[Repair, ...] | list[Repair]) -> float:
        """Of the readings with other repairs. A picture does not mind their scale."""
        values, best = self._values(repairs)[self._rows], self._best[self._rows]
        values, best = (x[np.isfinite(values)] for x in (values, best))
        if len(values) < 3 or not np.ptp(best):
            return 0.0
        values, best = values - self._series.zero, best - self._series.zero
        values /= np.clip(np.polyfit(best - best.mean(), values, 1)[0], 0.2, 2)
        # An offset only lifts the picture's ground, which is about as large as its detail.
        lifted = (values.mean() - best.mean()) / (self._series.level or np.inf) * best.std()
        return float((np.var(values - best) + lifted**2) / self._noise**2)

    def findings(self) -> list[Finding]:
        repairs = self._fit.repairs
        kinds = dict.fromkeys(repair.kind for repair in repairs)
        found = (self._spoiled(k) if k in wording.SPOILED else self._term(k) for k in kinds)
        return [finding for finding in found if finding]

    def _described(self, kind: str, excess: float) -> Finding:
        own = [
            r
            for r in self._fit.repairs
            if r.kind == kind and (kind in wording.SPOILED or not len(r.missing))
        ]
        evidence = wording.describe(own, self._series, self._fit.terms)
        return replace(_finding(kind, evidence, _decibels(excess)), repair=own[-1])

    def _term(self, kind: str) -> Finding | None:
        repairs, applied = self._fit.repairs, [r for r in self._applied if r.kind == kind]
        excess = self._excess([repair for repair in repairs if repair.kind != kind])
        if excess < _MATTERS:
            return None
        finding = self._described(kind, excess)
        assert finding.repair
        if (
            finding.repair.shift
            and not applied
            and (finding.repair.start or finding.repair.shift < 0)
        ):
            advice = wording.SLIP_ADVICE if finding.repair.start else wording.EARLY_ADVICE
            finding = replace(finding, advice=advice)
        first = [repair.kind for repair in repairs].index(kind)
        mixed = [*repairs[:first], *applied, *(r for r in repairs[first:] if r.kind != kind)]
        left = min(self._excess(mixed), self._excess(self._applied)) if applied else excess
        if left > _MATTERS:
            return replace(finding, cost=_decibels(left))
        weights = repairs[first].memory.reshape(-1, 2)[:, 1]
        louder = (1 + weights.sum()) ** 2 + (weights**2).sum() - 1
        if louder > _MATTERS:
            undone = (
                f"That is undone, which makes the noise {(1 + louder) ** 0.5:.1f} times as large."
            )
            evidence = f"{finding.evidence} {undone}"
            return replace(finding, evidence=evidence, cost=_decibels(louder), repair=None)
        return replace(finding, repair=None, corrected=True)

    def _spoiled(self, kind: str) -> Finding | None:
        series, residuals = self._series, self._fit.residuals
        (repair,) = (repair for repair in self._fit.repairs if repair.kind == kind)
        rows = repair.missing[series.shown[repair.missing] >= 0]
        count = np.count_nonzero(series.shown >= 0)
        excess = np.nansum((self._best - residuals.foreseen)[rows] ** 2) / count / self._noise**2
        if not len(rows) or (kind == "outlier" and excess < _MATTERS):
            return None
        finding = replace(self._described(kind, excess), indices=np.unique(series.shown[rows]))
        if np.isin(rows, self._gone).all():
            advice = f"They are left out; resume the scan to take them again. {finding.advice}"
            return replace(finding, advice=advice, cost=None)
        # Without most of its brightest readings, a picture is no better.
        useless = len(rows) == count or (kind == "clipping" and len(rows) > count / 2)
        return replace(finding, repair=None) if useless else finding
