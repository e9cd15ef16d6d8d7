"""The corrections that were found on a run's total, applied to each of its channels.

Lag, memory, the light's changes and lost rows are the same for all channels. The dark level, the
share in the room light, a slow change of the light's colour and the noise are each channel's own.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .channels import summed_rows
from .exposures import UNUSABLE, Kind

_BLOCK_VALUES = 2**17
"""Values corrected at a time, so that the work stays in the processor's cache."""
_FEWEST_FOR_NOISE = 10
_MOST_FOR_NOISE = 512
"""Enough to know a noise level to 3 %."""
_CLEAR_STEP = 4
"""Standard errors by which a segment's dark level must differ to count as its own."""
_FEWEST_FOR_DRIFT = 5
"""References between the patterns; one for each number that is fitted."""
_CLEAR_DRIFT = 8
"""The F ratio from which a channel's own drift counts; by chance, 1 in 1,000 for 25 references."""


class RowCorrection(NamedTuple):
    """For each row of the table: corrected = (value[source] - background - dark) / gain + dark."""

    source: np.ndarray
    """The row that holds this row's light; -1 if it is left out."""
    gain: np.ndarray
    background: np.ndarray | None = None
    """How the total's dark level changes. Each channel's share is fitted to its dark readings."""
    memory: tuple[tuple[int, float], ...] = ()
    """Pairs (k, weight): each adds `weight` times a value's rise over the one k rows before."""
    total: np.ndarray | None = None
    """Without the `background`. It serves to find the shares where dark readings are lacking."""


class CorrectedChannels:
    """Works out only what is asked for, since the table may be large."""

    def __init__(self, raw: np.ndarray, correction: RowCorrection, pairs: bool) -> None:
        self._raw, self._correction, self._pairs = raw, correction, pairs
        self._values = raw["value"] if raw["value"].ndim > 1 else raw["value"][:, None]
        self._source, self._gain, self._background, self._memory, self._total = correction
        self._moving = bool(raw["frame"].any())
        usable = (raw["flags"][self._source] & int(UNUSABLE)) == 0
        self._good = (self._source >= 0) & usable & np.isfinite(self._gain)

    def of_sum(self, chosen: Sequence[int]) -> CorrectedChannels:
        """The same correction for the sum of some channels, such as a band."""
        return CorrectedChannels(summed_rows(self._raw, chosen), self._correction, self._pairs)

    @cached_property
    def dark(self) -> np.ndarray | None:
        """Each channel's reading with all mirrors off."""
        rows = self._rows_of(Kind.DARK)
        return _typical(self._without_room(rows)) if len(rows) else None

    def values(self, rows: np.ndarray) -> np.ndarray:
        """The corrected values of these rows, as (rows, channels)."""
        values = self._as_the_total(rows)
        drifting, weights = self._own_drifts
        if len(drifting):
            dark = self._zero[drifting]
            gains = 1 + self._slow_shapes[rows] @ weights
            values[:, drifting] = (values[:, drifting] - dark) / gains + dark
        return values

    def _as_the_total(self, rows: np.ndarray) -> np.ndarray:
        values = self._without_room(rows)
        for segment, step in self._dark_steps.items():
            values[self._raw["segment"][rows] == segment] -= step
        if ((gain := self._gain[rows, None]) != 1).any():
            dark = self._zero.astype(values.dtype)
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

    def noise(self) -> np.ndarray | None:
        """Each channel's standard deviation in one exposure, from pair sums or references."""
        shown, good = self._raw["pattern"], self._good
        if self._pairs:
            is_pair = (shown[:-1] & 1 == 0) & (np.diff(shown) == 1) & good[:-1] & good[1:]
            if len(rows := np.flatnonzero(is_pair)[-_MOST_FOR_NOISE:]) >= _FEWEST_FOR_NOISE:
                return _scatter(self.values(rows) + self.values(rows + 1)) / 2**0.5
        rows = self._references[-_MOST_FOR_NOISE:]
        if len(rows) < _FEWEST_FOR_NOISE:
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
    def _zero(self) -> np.ndarray:
        return np.zeros(self._values.shape[1]) if self.dark is None else np.nan_to_num(self.dark)

    @cached_property
    def _references(self) -> np.ndarray:
        """The all-on rows, unless they follow a moving object."""
        rows = np.union1d(self._rows_of(Kind.REFERENCE), self._rows_of(Kind.ALL_ON))
        return rows[:0] if self._moving else rows

    @cached_property
    def _slow_shapes(self) -> np.ndarray:
        """(rows, shapes) with no mean: a warm-up, and the course that the total's light took."""
        time = np.linspace(-1, 1, len(self._gain))
        shapes = np.column_stack([time, time**2, time**3, np.nan_to_num(self._gain, nan=1)])
        return shapes - shapes.mean(axis=0)

    @cached_property
    def _own_drifts(self) -> tuple[np.ndarray, np.ndarray]:
        """The channels whose references still drift, as a warming lamp's do, and their weights."""
        rows = self._references[:: len(self._references) // _MOST_FOR_NOISE + 1]
        between = np.count_nonzero(self._raw["kind"][rows] == int(Kind.REFERENCE))
        if between < _FEWEST_FOR_DRIFT or len(rows) < _FEWEST_FOR_NOISE:
            return np.empty(0, int), np.empty(0)
        shapes = np.column_stack([np.ones(len(rows)), self._slow_shapes[rows]])
        light = self._as_the_total(rows) - self._zero
        # A course that is nearly a polynomial adds nothing but noise.
        fitted = np.linalg.pinv(shapes, rcond=1e-3) @ light
        left = ((light - shapes @ fitted) ** 2).sum(axis=0)
        explained = ((light - light.mean(axis=0)) ** 2).sum(axis=0) - left
        clear = explained / len(fitted[1:]) > _CLEAR_DRIFT * left / (len(rows) - len(fitted))
        # A channel whose light comes near zero, such as a lock-in's Y, has no gain to speak of.
        clear &= np.ptp(light, axis=0) < np.abs(fitted[0])
        return np.flatnonzero(clear), fitted[1:, clear] / fitted[0, clear]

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
        """Each channel's part of the background: from the darks if they saw it, else from all."""
        background, total = np.asarray(self._background), self._total
        rows = np.union1d(self._rows_of(Kind.DARK), self._rows_of(Kind.DARK_REFERENCE))
        terms = [background, np.ones(len(background))]
        if total is not None and (len(rows) < 2 or np.ptp(background[rows]) < background.std()):
            rows, terms = np.flatnonzero(self._good & np.isfinite(total)), [*terms, total]
        columns = np.column_stack(terms)[rows]
        lengths = np.linalg.norm(columns, axis=0).clip(1e-300)
        values = self._in_step(rows)
        return (
            np.linalg.pinv(columns / lengths)[0]
            @ np.nan_to_num(values - _mean(values))
            / lengths[0]
        )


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
