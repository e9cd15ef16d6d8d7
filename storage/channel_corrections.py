"""The corrections that were found on a run's total, applied to each of its channels.

Lag, memory, the light's changes and lost rows are the same for all channels. The dark level, the
share in the room light and the noise are each channel's own.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .exposures import UNUSABLE, Kind

_BLOCK_VALUES = 2**17
"""Values corrected at a time, so that the work stays in the processor's cache."""
_FEWEST_FOR_NOISE = 10
_MOST_FOR_NOISE = 512
"""Enough to know a noise level to 3 %."""
_CLEAR_STEP = 4
"""Standard errors by which a segment's dark level must differ to count as its own."""


class RowCorrection(NamedTuple):
    """For each row of the table: corrected = (value[source] - background - dark) / gain + dark."""

    source: np.ndarray
    """The row that holds this row's light; -1 if it is left out."""
    gain: np.ndarray
    background: np.ndarray | None = None
    """How the total's dark level changes. Each channel's share is fitted to its dark readings."""
    memory: tuple[tuple[int, float], ...] = ()
    """Pairs (k, weight): each adds `weight` times a value's rise over the one k rows before."""


class CorrectedChannels:
    """Works out only what is asked for, since the table may be large."""

    def __init__(self, raw: np.ndarray, correction: RowCorrection, pairs: bool) -> None:
        self._raw, self._correction, self._pairs = raw, correction, pairs
        self._values = raw["value"] if raw["value"].ndim > 1 else raw["value"][:, None]
        self._source, self._gain, self._background, self._memory = correction
        usable = (raw["flags"][self._source] & int(UNUSABLE)) == 0
        self._good = (self._source >= 0) & usable & np.isfinite(self._gain)

    def of_table(self, raw: np.ndarray) -> "CorrectedChannels":
        """The same correction for other values of the same exposures, such as a band's sum."""
        return CorrectedChannels(raw, self._correction, self._pairs)

    @cached_property
    def dark(self) -> np.ndarray | None:
        """Each channel's reading with all mirrors off."""
        rows = self._rows_of(Kind.DARK)
        return _typical(self._without_room(rows)) if len(rows) else None

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The corrected values of these rows, as (rows, channels)."""
        values = self._without_room(rows)
        for segment, step in self._dark_steps.items():
            values[self._raw["segment"][rows] == segment] -= step
        if ((gain := self._gain[rows, None]) != 1).any():
            dark = np.nan_to_num(0.0 if self.dark is None else self.dark).astype(values.dtype)
            values -= dark
            values /= gain.astype(values.dtype)
            values += dark
        values[~self._good[rows]] = np.nan
        return values

    def readings(self, rows: np.ndarray) -> np.ndarray:
        """The mean of these rows for each pattern, as (patterns, channels); NaN where none."""
        column, shown = self._values, self._raw["pattern"]
        means = np.empty((shown[rows].max(initial=-1) + 1, column.shape[1]), column.dtype)
        rows = rows[self._good[rows]]
        rows = rows[np.argsort(shown[rows], kind="stable")]
        counts = np.bincount(shown[rows], minlength=len(means))
        firsts = np.cumsum(counts) - counts
        means[counts == 0] = np.nan
        for count in np.unique(counts[counts > 0]):
            patterns = np.flatnonzero(counts == count)
            step = max(_BLOCK_VALUES // (count * column.shape[1]), 1)
            for start in range(0, len(patterns), step):
                block = patterns[start : start + step]
                values = self.values(rows[firsts[block, None] + np.arange(count)].ravel())
                means[block] = _mean(values.reshape(len(block), count, -1).swapaxes(0, 1))
        return means

    def noise(self, moving: bool) -> np.ndarray | None:
        """Each channel's standard deviation in one exposure, from pair sums or references."""
        shown, good = self._raw["pattern"], self._good
        if self._pairs:
            is_pair = (shown[:-1] & 1 == 0) & (np.diff(shown) == 1) & good[:-1] & good[1:]
            if len(rows := np.flatnonzero(is_pair)[-_MOST_FOR_NOISE:]) >= _FEWEST_FOR_NOISE:
                return _scatter(self.values(rows) + self.values(rows + 1)) / 2**0.5
        rows = np.union1d(self._rows_of(Kind.REFERENCE), self._rows_of(Kind.ALL_ON))[
            -_MOST_FOR_NOISE:
        ]
        if moving or len(rows) < _FEWEST_FOR_NOISE:
            return None
        references, darks = self.values(rows), self.values(self._rows_of(Kind.DARK))
        bright = _scatter(references)
        if self.dark is None or len(darks) < _FEWEST_FOR_NOISE:
            return bright
        # Shot noise grows with the light, so the variance lies between dark's and the references'.
        level = _mean(self.values(self._rows_of(Kind.PATTERN)[-_MOST_FOR_NOISE:]))
        with np.errstate(invalid="ignore", divide="ignore"):
            share = np.nan_to_num((level - self.dark) / (_mean(references) - self.dark)).clip(0, 1)
        return np.sqrt((1 - share) * np.fmin(_scatter(darks), bright) ** 2 + share * bright**2)

    @cached_property
    def _dark_steps(self) -> dict[int, np.ndarray]:
        """By segment, how far its dark level is above the run's, where that is clear."""
        rows, steps = self._rows_of(Kind.DARK), {}
        segments = self._raw["segment"][rows]
        if self.dark is None or segments[0] == segments[-1]:
            return steps
        noise = _scatter(self._without_room(rows))
        for segment in np.unique(segments).tolist():
            darks = self._without_room(rows[segments == segment])
            step = _typical(darks) - self.dark
            is_clear = np.abs(step) > _CLEAR_STEP * noise / len(darks) ** 0.5
            if len(darks) > 1 and is_clear.any():
                steps[segment] = np.where(is_clear, step, 0)
        return steps

    def _rows_of(self, kind: Kind) -> np.ndarray:
        return np.flatnonzero(self._good & (self._raw["kind"] == int(kind)))

    def _in_step(self, rows: np.ndarray) -> np.ndarray:
        values = self._values[self._source[rows]]
        segments, rises = self._raw["segment"], []
        for back, weight in self._memory:
            before = np.clip(rows - back, 0, len(segments) - 1)
            follows = (before == rows - back) & (segments[before] == segments[rows])
            rise = np.nan_to_num(values - self._values[self._source[before]])
            rises.append(weight * rise * (follows & self._good[before])[:, None])
        return sum(rises, values)

    def _without_room(self, rows: np.ndarray) -> np.ndarray:
        values = self._in_step(rows)
        if self._background is not None:
            values -= self._background[rows, None] * self._room_shares
        return values

    @cached_property
    def _room_shares(self) -> np.ndarray:
        """Each channel's part of the background; none, where the dark readings do not show it."""
        rows = np.union1d(self._rows_of(Kind.DARK), self._rows_of(Kind.DARK_REFERENCE))
        if self._background is None or len(rows) < 2 or not np.ptp(self._background[rows]):
            return np.zeros(self._values.shape[1])
        change, darks = self._background[rows], self._in_step(rows)
        change = change - change.mean()
        return change @ np.nan_to_num(darks - _mean(darks)) / (change @ change)


def _mean(values: np.ndarray, kept: np.ndarray | bool = True) -> np.ndarray:
    """Over the first axis, of the values that there are."""
    if len(values) == 1:
        return values[0]
    kept = kept & ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return values.sum(axis=0, dtype=float, where=kept) / kept.sum(axis=0)


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """As `np.nanquantile` over the first axis, which is slow with thousands of columns."""
    place = (share * ((~np.isnan(values)).sum(axis=0) - 1)).round().astype(int)
    return np.take_along_axis(np.sort(values, axis=0), place[None], axis=0)[0]


def _typical(darks: np.ndarray) -> np.ndarray:
    """The mean, without readings that a lagging bench lit with the picture before."""
    deviation = np.abs(darks - _quantile(darks, 0.5))
    return _mean(darks, deviation <= 8 * _quantile(deviation, 0.5))


def _scatter(values: np.ndarray) -> np.ndarray:
    """The noise in values that change only slowly, without their outliers."""
    steps = np.abs(np.diff(values, axis=0))
    return np.sqrt(_mean(steps.astype(float) ** 2, steps <= 4 * _quantile(steps, 0.75)) / 2)
