"""Fits the references of a scan under way only now and then, since a fit takes time from it."""

import time
from dataclasses import replace

from ....analysis.runs import continues
from ....storage import Run
from ....storage.corrections import ReferenceFit

_REST_PER_WORK = 40
"""So fitting takes a fortieth of the time at most, apart from the scan's first rows."""


class Refitting:
    def __init__(self) -> None:
        self._fitted: Run | None = None
        self._fit: ReferenceFit | None = None
        self._due = 0.0

    def corrected(self, run: Run) -> Run:
        """The run with a recent fit, whose last lag, drift and background serve the newer rows."""
        began = time.monotonic()
        if not (self._fitted and began < self._due and _still_holds(self._fitted, run)):
            self._fitted, self._fit = run, _open_ended_fit(run)
            self._due = began + _REST_PER_WORK * (time.monotonic() - began)
        return replace(run, earlier_fit=self._fit)


def _open_ended_fit(run: Run) -> ReferenceFit:
    """A lag that lasts to the newest row goes on in the rows to come."""
    repairs = (
        replace(repair, stop=None) if repair.stop == len(run.raw) else repair
        for repair in run.corrected.repairs
    )
    return tuple(repairs), run.corrected.noise


def _still_holds(fitted: Run, run: Run) -> bool:
    """Not after a repair, a pause or a change of range, nor for twice as many rows."""
    return (
        continues(fitted.raw, run.raw)
        and len(run.raw) < 2 * len(fitted.raw)
        and fitted.repairs is run.repairs
        and fitted.raw["segment"][-1] == run.raw["segment"][-1]
    )
