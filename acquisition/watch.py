"""Notices, while a scan runs, that the readings no longer follow the projector.

A doubt costs a few dark and all-on readings, which settle it. Only those can stop a scan, so no
object and no pattern family can. There are two grounds for doubt:

- The latest dark and all-on readings, in blocks or as references, are much alike.
- In a scan without references, readings that used to vary now show nothing but noise.

The step is the difference between dark and all-on, as it was last measured.
"""

import math
from collections.abc import Callable

import numpy as np

from ..drivers.errors import InstrumentError
from ..storage.exposures import Kind, is_dark, usable_values
from .light import MOST_READINGS, Light
from .plan import ScanPlan
from .schedule import BLOCK, REFERENCE_INTERVAL, REFERENCE_TURNS, blocks

_CERTAIN = 4
"""Standard errors."""
_DOUBTFUL = 8
"""The log of the odds on a lost step at which it is checked: 3,000 to 1."""
_GONE = 0.2
"""With less of the step than this left, it counts as lost; a source does not drift so far."""
_LIT = 0.1
"""Mirrors that should be off pass at least this much if the projector is stuck on a pattern."""
_QUIET, _LIVELY = 2, 4
"""Scatter of a window of readings over their noise. The gap covers the noise's own error."""
_LEAST_NOISE = 1e-4
"""For a coarse detector or an ideal bench, which shows none at all."""
_FREE_CHECKS, _CHECK_SHARE = 6 * BLOCK, 0.01
"""Exposures, and share of the scan, that doubts may cost if they turn out to be groundless."""

FROZEN = (
    "The readings have stopped following the patterns, so the projector or the detector is frozen;"
    " check its cable and restart it."
)
BLOCKED = (
    "No light reaches the detector any more, so the beam is blocked or the projector has gone "
    "dark; clear the beam and check the source."
)


class LightLost(InstrumentError):
    """The projector froze or the beam was blocked. Rows from `start` on cannot be trusted."""

    def __init__(self, message: str, start: int) -> None:
        super().__init__(message)
        self.start = start


class Watch:
    """`rows_from(k)` gives the table of exposures from row k on; `record(steps)` adds to it."""

    def __init__(
        self,
        plan: ScanPlan,
        rows_from: Callable[[int], np.ndarray],
        record: Callable[[np.ndarray], int],
    ) -> None:
        self._moving = plan.frames > 1
        self._has_references = plan.references and not self._moving
        self._rows_from, self._record = rows_from, record
        self._spent = 0

    def begin(self, light: Light, row: int) -> None:
        """Start on a segment, whose opening blocks are the rows from `row` on."""
        self._light = light
        self._dark, self._step, self._noise = light.dark, light.all_on - light.dark, light.noise
        self._proven = self._seen = row
        """The first row that may be spoiled, and the first that has not been looked at."""
        self._lag = 0
        self._forget_evidence()
        self.check_blocks(row)

    def check_blocks(self, row: int) -> None:
        """Raises LightLost unless the dark and all-on blocks from `row` on differ."""
        rows = self._rows_from(row)
        off, on = _settled_levels(rows, BLOCK // 2)
        if len(off) and len(on) and self._odds(on.mean() - off.mean(), len(on)) > _DOUBTFUL:
            self._settle_doubt()
        else:
            self._accept(rows, row)

    def look(self, taken: int) -> None:
        """Call after each reading or batch, with the number `taken`. Raises LightLost."""
        self._due_in -= taken
        if self._due_in > 0:
            return
        rows = self._rows_from(self._seen)
        doubt = self._references_fail(rows) if self._has_references else self._went_quiet(rows)
        if doubt and self._spent < _FREE_CHECKS + _CHECK_SHARE * self._seen:
            self._settle_doubt()

    def _references_fail(self, rows: np.ndarray) -> bool:
        """Page's cumulative test, on each reference against the latest of the other kind."""
        ready = max(len(rows) - self._lag, 0)
        found = np.flatnonzero(rows["kind"][:ready] != int(Kind.PATTERN))
        first, self._seen = self._seen, self._seen + ready
        if not len(found):
            return False
        self._due_in = REFERENCE_INTERVAL - (ready - 1 - int(found[-1]))
        for row, value in zip(found, usable_values(rows[found + self._lag]), strict=True):
            if (kind := rows["kind"][row]) not in REFERENCE_TURNS or np.isnan(value):
                continue
            self._references[Kind(kind)] = first + int(row), value
            if len(self._references) < len(REFERENCE_TURNS):
                continue
            (dark_row, off), (on_row, on) = (self._references[turn] for turn in REFERENCE_TURNS)
            # Each reference is counted twice, hence the half.
            self._evidence = max(self._evidence + self._odds(on - off) / 2, 0)
            if not self._evidence:
                self._proven = min(dark_row, on_row) + 1
        return self._evidence > _DOUBTFUL

    def _went_quiet(self, rows: np.ndarray) -> bool:
        quiet, self._due_in = False, REFERENCE_INTERVAL - len(rows) % REFERENCE_INTERVAL
        for end in range(REFERENCE_INTERVAL, len(rows) + 1, REFERENCE_INTERVAL):
            scatter = _scatter(rows[end - REFERENCE_INTERVAL : end])
            if scatter > _LIVELY * self._floored_noise:
                self._lively.append((self._seen, scatter))
            quiet = bool(self._lively) and scatter < _QUIET * self._floored_noise
            self._seen += REFERENCE_INTERVAL
        return quiet

    def _settle_doubt(self) -> None:
        """Take longer and longer blocks, until the step is clearly there or clearly gone."""
        # Blocks that were long enough to find the light also outlast any lag.
        count = self._light.readings
        while True:
            row = self._record(blocks(Kind.DARK, Kind.ALL_ON, length=2 * count))
            rows = self._rows_from(row)
            self._spent += len(rows)
            off, on = _settled_levels(rows, count)
            if min(len(off), len(on)) < 2:
                break
            step = on.mean() - off.mean()
            noise = max(self._noise, math.sqrt((on.var(ddof=1) + off.var(ddof=1)) / 2))
            margin = _CERTAIN * noise * math.sqrt(1 / len(on) + 1 / len(off))
            if abs(step) + margin < _GONE * self._step:
                if off.mean() - self._dark > _LIT * self._step + margin:
                    raise LightLost(FROZEN, self._first_spoiled(rows))
                # A video's object may leave the field, and then no light is left either.
                if not self._moving:
                    raise LightLost(BLOCKED, self._first_spoiled(rows))
                break
            if step - margin > _GONE * self._step:
                self._dark, self._step = float(off.mean()), float(step)
                break
            if (count := 2 * count) > MOST_READINGS:
                break
        self._accept(rows, row)

    def _first_spoiled(self, lost: np.ndarray) -> int:
        """Readings still followed the patterns if they varied far more than the `lost` ones do."""
        least = _LIVELY * _scatter(lost)
        return max([self._proven, *(row for row, scatter in self._lively if scatter > least)])

    def _accept(self, rows: np.ndarray, row: int) -> None:
        """Go on from blocks that showed no fault, with their lag and their noise."""
        self._seen = self._proven = row + len(rows)
        self._forget_evidence()
        good = rows[np.isfinite(usable_values(rows))]
        on = (good["value"][~is_dark(good["kind"])] - self._dark) / self._step
        # The likeliest row at which the light arrives. A lag needs evidence, in noisy light too.
        late = np.cumsum(0.5 - on) - _DOUBTFUL * (self._noise / self._step) ** 2
        self._lag = int(np.argmax([0, *late]))

    def _forget_evidence(self) -> None:
        self._references: dict[Kind, tuple[int, float]] = {}
        self._evidence = 0.0
        self._due_in = 0
        """Exposures before there can be anything new to look at."""
        self._lively: list[tuple[int, float]] = []
        """The first row and the scatter of each window that showed more than noise."""

    def _odds(self, step: float, readings: int = 1) -> float:
        """The log of the odds that a `step`, measured with noise, is none at all and not whole."""
        return readings * self._step * (self._step / 2 - step) / (2 * self._floored_noise**2)

    @property
    def _floored_noise(self) -> float:
        return max(self._noise, _LEAST_NOISE * self._step)


def _scatter(rows: np.ndarray) -> float:
    """From differences, which leave out a drift. NaN if a reading is missing."""
    return float(np.diff(usable_values(rows)).std() / math.sqrt(2))


def _settled_levels(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The last `count` good values of the dark rows, and of the all-on ones."""
    values, dark = usable_values(rows), is_dark(rows["kind"])
    good = np.isfinite(values)
    return values[good & dark][-count:], values[good & ~dark][-count:]
