"""Runs the checks in turn, each on readings that are mended of what the earlier ones found."""

import numpy as np
from numpy.typing import ArrayLike

from ..patterns import PatternSet, as_pattern_set
from .coverage import with_coverage
from .dropout import dark_readings, find_dropout
from .findings import KINDS, Diagnosis, Finding, Suggestion
from .gains import find_gain_changes
from .lag import find_lag
from .mismatch import (
    Evidence,
    has_stray_all_on,
    is_featureless,
    is_point_like,
    mismatch_finding,
    shows_points,
    suggest_order,
)
from .model import FEWEST_READINGS, ReadingModel
from .series import Series
from .ties import find_clipped_all_on, find_clipping, find_stuck, is_pinned


def diagnose(
    patterns: PatternSet | ArrayLike, readings: ArrayLike, dark: float | None = None
) -> Diagnosis:
    """Look for faults in one reading per pattern, or per first patterns."""
    patterns = as_pattern_set(patterns)
    values = np.asarray(readings, dtype=float)
    if values.ndim != 1 or len(values) > len(patterns):
        raise ValueError(
            f"Readings of shape {values.shape} do not fit {len(patterns)} patterns; "
            "give a list with at most one reading per pattern."
        )
    values = np.where(np.isfinite(values), values, np.nan)
    diagnosis = diagnose_series(Series(patterns, np.arange(len(values)), values, dark))
    return with_coverage(diagnosis, patterns[: len(values)])


def diagnose_series(series: Series, refine: bool = True) -> Diagnosis:
    """`refine` spends a few solves on a drift's repair; leave it off if that will not be used."""
    if len(series.rows) < FEWEST_READINGS:
        return Diagnosis(not_checked=KINDS)
    checks = _Checks(series)
    checks.run()
    if refine:
        checks.refine()
    not_checked = set(KINDS) - checks.checked - {finding.kind for finding in checks.findings}
    return Diagnosis(
        tuple(checks.findings), tuple(k for k in KINDS if k in not_checked), checks.suggestion
    )


class _Checks:
    def __init__(self, series: Series) -> None:
        self.series = series
        self.model = ReadingModel(series.patterns, series.shown, series.rows)
        self.findings: list[Finding] = []
        self.checked = {"stuck", "clipping"}
        self.suggestion: Suggestion | None = None

    def run(self) -> None:
        self._check_ties()
        if not self._has_enough() or not np.ptp(self.series.values[self.model.rows]):
            return
        if self.model.is_raster or is_point_like(self.series, self.model):
            return
        self._check_lag()
        self._check_dropout()
        self._check_gains()
        self._check_match()

    def refine(self) -> None:
        kinds = [finding.kind for finding in self.findings]
        if "drift" in kinds and "mismatch" not in kinds and not self.model.waves:
            from .refine import refine_drift  # loading a run needs no solver

            index = kinds.index("drift")
            self.findings[index] = refine_drift(self.series, self.findings[index])

    def _note(self, *findings: Finding | None) -> None:
        for finding in filter(None, findings):
            self.findings.append(finding)
            self.series = self.series.repaired(finding.repair)

    def _has_enough(self) -> bool:
        self.model = self.model.without_missing(self.series.values)
        return len(self.model) >= FEWEST_READINGS

    @property
    def _has_level(self) -> bool:
        """Differenced readings have no light level that could drop out or drift."""
        return self._has_enough() and self.series.level > 0 and self.model.fills.mean() > 0

    def _check_ties(self) -> None:
        stuck = find_stuck(self.series)
        if stuck and not is_pinned(self.series, stuck):
            self._note(stuck)
        clipping = find_clipping(self.series)
        if clipping and self.model.waves and not self.series.patterns.pairs:
            # Without its positive coefficients, a spectrum would look like a drift.
            self.findings.append(clipping)
        else:
            self._note(clipping)

    def _check_lag(self) -> None:
        finding = find_lag(self.series, self.model)
        if not finding and self._has_level and (self.model.waves or not self._fits()):
            # Flicker or a rough drift can drown the image, at the right lag as at the others.
            finding = self._find_lag_in_steadied_light()
        self._note(finding)

    def _find_lag_in_steadied_light(self) -> Finding | None:
        lit = self.model.without_missing(np.where(dark_readings(self.series), np.nan, 0))
        changes = find_gain_changes(self.series, lit) if len(lit) >= FEWEST_READINGS else []
        steadied = self.series
        for change in changes:
            steadied = steadied.repaired(change.repair)
        return find_lag(steadied, self.model) if changes else None

    def _check_dropout(self) -> None:
        if self._has_level:
            self.checked.add("dropout")
            self._note(find_dropout(self.series, self.model))

    def _check_gains(self) -> None:
        if self._has_level:
            self.checked |= {"drift", "flicker"}
            self._note(*find_gain_changes(self.series, self.model))

    def _fits(self) -> bool:
        return Evidence(self.model).is_clear(self.series.values[self.model.rows])

    def _should_have_fitted(self, clipped: bool) -> bool:
        """Whether a poor fit is telling. Clipped waves have lost the sizes that show an order."""
        if self.model.waves and (clipped or is_featureless(self.series, self.model)):
            return False
        return has_stray_all_on(self.series, self.model) or Evidence(self.model).is_absent(
            self.series.values[self.model.rows]
        )

    def _check_match(self) -> None:
        if not self._has_enough():
            return
        self.suggestion = suggest_order(self.series, self.model)
        clipped = any(finding.kind == "clipping" for finding in self.findings)
        if not self.suggestion and (self._fits() or shows_points(self.series, self.model)):
            self.checked |= {"lag", "mismatch"}
            if not clipped:
                self._note(find_clipped_all_on(self.series, self.model))
        elif self.suggestion or self._should_have_fitted(clipped):
            # What the other checks made of readings in the wrong places is not to be trusted.
            self.findings = [f for f in self.findings if f.kind != "dropout" or len(f.indices) > 3]
            self.checked.add("lag")
            self._note(mismatch_finding(self.suggestion))
