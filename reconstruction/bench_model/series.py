"""Exposures in the order that they were taken."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..patterns import PatternSet
from .repairs import Repair, apply_repairs

DARK, ALL_ON, UNJUDGED = -1, -2, -3
FARTHEST_LAG = 16
_WINDOW = 128
_BLOCK = 8
# A working detector covers at least this share of its range in some one reading.
_CREEP = 0.25


@dataclass(frozen=True, eq=False)
class Series:
    """The arrays have an entry for each row."""

    patterns: PatternSet
    shown: np.ndarray
    """The pattern's index, or `DARK`, `ALL_ON` or `UNJUDGED`."""
    values: np.ndarray
    segments: np.ndarray
    times: np.ndarray
    recorded: np.ndarray
    """The values as the meter gave them, since a correction breaks their ties."""
    dark: float | None = None
    """The dark level, where the user gave it."""
    noise: float | None = None
    """The standard deviation of one exposure, where the user gave it."""
    moving: bool = False
    """A frame of a video, whose all-on readings follow the object and not only the source."""

    @classmethod
    def of(cls, patterns: PatternSet, readings: np.ndarray, dark: float | None = None) -> Self:
        """One reading for each of the first patterns."""
        rows, values = np.arange(len(readings)), np.where(np.isinf(readings), np.nan, readings)
        return cls(patterns, rows, values, 0 * rows, rows * np.nan, values, dark)

    def __len__(self) -> int:
        return len(self.shown)

    @cached_property
    def is_reference(self) -> np.ndarray:
        """Which rows are dark or all-on, singly or in blocks."""
        return (self.shown == DARK) | (self.shown == ALL_ON)

    @cached_property
    def single_references(self) -> np.ndarray:
        """The dark and all-on rows that lie between patterns."""
        between = (self.shown[:-2] >= 0) & (self.shown[2:] >= 0)
        return 1 + np.flatnonzero(between & self.is_reference[1:-1])

    @cached_property
    def pattern_rows(self) -> np.ndarray:
        """The rows that hold a pattern's reading."""
        return np.flatnonzero((self.shown >= 0) & np.isfinite(self.values))

    def of_kind(self, shown: int) -> np.ndarray:
        """The values that there are of `DARK` or of `ALL_ON` rows."""
        return self.values[(self.shown == shown) & np.isfinite(self.values)]

    @cached_property
    def zero(self) -> float:
        """The reading without light, as far as it is known."""
        darks = self.of_kind(DARK)
        if not len(darks):
            return self.dark or 0.0
        # After the opening block, a lag or a frozen picture may light any number of them.
        errors = np.abs(darks - np.median(darks[:8]))
        span = np.nanmax(np.abs(self.values[:_WINDOW] - np.median(darks[:8])), initial=0)
        return float(np.median(darks[errors <= max(span / 6, errors[:8].max())]))

    @cached_property
    def level(self) -> float:
        """A pattern's usual reading above `zero`; 0 for differences, which have both signs."""
        light = self.values[self.pattern_rows] - self.zero
        if not len(light):
            return 0.0
        sign = -1 if light.mean() < 0 else 1
        low, middle, high = np.quantile(sign * light, [0.1, 0.5, 0.9])
        # Most of a scan may have been taken with the beam blocked.
        return 0.0 if low < -high / 4 else sign * float(middle if middle > high / 5 else high)

    @cached_property
    def step(self) -> float:
        """Between the values that the meter can give; 0 if its readings hardly repeat."""
        levels, counts = np.unique(self.recorded[self.pattern_rows], return_counts=True)
        if not 1 < len(levels) < 0.7 * counts.sum():
            return 0.0
        return float(np.diff(levels[max(counts.argmax() - 1, 0) :][:3]).min())

    @property
    def is_sluggish(self) -> bool:
        """Whether the readings only creep, even where dark and all-on follow one another."""
        values = self.values[np.isfinite(self.values)]
        if min(len(self.of_kind(DARK)), len(self.of_kind(ALL_ON))) < _BLOCK:
            return False
        return bool(np.abs(np.diff(values)).max() < _CREEP * np.ptp(values))

    def with_values(self, values: np.ndarray) -> Self:
        return replace(self, values=values)

    def repaired(self, repairs: Iterable[Repair]) -> Self:
        repairs = list(repairs)
        if not repairs:
            return self
        moves = [repair.move for repair in repairs]
        return replace(
            self,
            values=apply_repairs(self.values, repairs, self.segments),
            recorded=apply_repairs(self.recorded, moves, self.segments),
        )

    def sample(self, most: int) -> tuple[Self, np.ndarray]:
        """About `most` rows, in windows spread over a longer series; and which rows they are."""
        if len(self) <= most:
            return self, np.arange(len(self))
        spread = np.linspace(0, len(self) - _WINDOW, most // _WINDOW).astype(int)
        resumed = np.flatnonzero(np.diff(self.segments))[: len(spread)] - _WINDOW // 2
        rows = np.unique((np.append(spread, resumed)[:, None] + np.arange(_WINDOW)).clip(0))
        rows = rows[rows < len(self)]
        shown = self.shown[rows]
        # Beside a gap, a lag or a memory would reach rows that are not the neighbours.
        for gap in np.flatnonzero(np.diff(rows) > 1):
            shown[gap - FARTHEST_LAG // 2 : gap + FARTHEST_LAG // 2 + 1] = UNJUDGED
        names = "values", "segments", "times", "recorded"
        return replace(self, shown=shown, **{n: getattr(self, n)[rows] for n in names}), rows


def scatter(residuals: np.ndarray, least: float = 0.0) -> float:
    """The root mean square, without what is far beyond both the usual size and `least`."""
    size = np.sort(np.abs(residuals if len(residuals) else np.zeros(1)))
    # Of a normal distribution 80 % lie within 1.28; the median of coarse readings can be 0.
    typical = max(size[int(0.8 * (len(size) - 1) + 0.5)] / 1.28, least) or size[-1]
    return float(np.sqrt(np.mean(size[size <= 4.5 * typical] ** 2)))


def runs_of(flags: np.ndarray) -> np.ndarray:
    """The start and the stop of each stretch of true values, as (stretches, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
