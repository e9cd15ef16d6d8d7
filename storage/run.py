"""A run: what was shown, what was read, and the corrected readings that follow from them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..drivers.protocols import Channel
from ..reconstruction import PatternSet, as_pattern_set
from ..reconstruction.bench_model.repairs import Repair
from ..reconstruction.orientation import AS_PROJECTED, Orientation
from ..reconstruction.patterns.turned import turned
from .channel_corrections import CorrectedChannels
from .channel_response import straightened, without_clipped
from .channels import channel_of_sum, checked_channels, choose_channels, summed_rows
from .corrections import Corrected, ReferenceFit, as_series, correct, row_correction
from .exposures import EXPOSURE, Flag, Kind, make_rows, type_for

Source = Literal["real", "emulated", "simulated", "imported"]
Status = Literal["running", "complete", "stopped", "failed", "interrupted"]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One scan: its patterns, its table of exposures, and how it was taken.

    `load_run` gives one. It is frozen; make a changed copy with `dataclasses.replace`.

    Example:
        run = Run.from_readings(patterns, readings, dark=0.0, unit="W")
        print(run.readings, run.dark, run.noise)
    """

    planned_patterns: PatternSet
    raw: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, EXPOSURE))
    """The table of exposures as recorded, read-only."""
    plan: dict[str, Any] = dataclasses.field(default_factory=dict)
    instruments: dict[str, Any] = dataclasses.field(default_factory=dict)
    source: Source = "imported"
    unit: str = ""
    label: str = ""
    notes: str = ""
    object_id: str = ""
    """Which object this is, where several objects share a label."""
    virtual: bool = False
    """The object was a mask on the projector."""
    started: datetime = dataclasses.field(default_factory=lambda: datetime.now().astimezone())
    status: Status = "complete"
    events: tuple[dict[str, Any], ...] = ()
    """What happened on the way: each has a `row`, a `kind` and a `message`."""
    repairs: tuple[Repair, ...] = ()
    truth: np.ndarray | None = None
    scene: np.ndarray | None = None
    """The object as it was given to a simulated bench, which a resumed scan needs."""
    flat_field: np.ndarray | None = None
    field: tuple[float, float, float, float] | None = None
    """Top, left, height and width of the patterns, as fractions of the projector."""
    pixel_size: float | None = None
    """Millimetres per image pixel."""
    frame_index: int | None = None
    """The video frame that `readings` are of; by default the last whole one."""
    path: Path | None = None
    given_noise: float | None = None
    """The standard deviation of one exposure, as the user stated it."""
    channels: tuple[Channel, ...] = ()
    """The name, unit and wavelength of each value in a reading; by default they are numbered."""
    orientation: Orientation = AS_PROJECTED
    """How its pictures are turned. Its patterns, truth and flat field stay as projected."""
    earlier_fit: ReferenceFit | None = None
    """From fewer rows of the same scan, so that a live view need not fit again. Never stored."""

    def __post_init__(self) -> None:
        is_table = self.raw.ndim == 1 and self.raw.dtype.names == EXPOSURE.names
        if not is_table or self.raw.dtype != type_for(self.raw["value"]):
            raise ValueError("raw must be a table of exposures; build it with make_rows.")
        (count,) = self.raw.dtype["value"].shape or (1,)
        object.__setattr__(self, "channels", checked_channels(self.channels, count, self.unit))
        object.__setattr__(self, "raw", _read_only(self.raw.view()))
        object.__setattr__(self, "repairs", tuple(self.repairs))
        object.__setattr__(self, "events", tuple(self.events))

    def __repr__(self) -> str:
        return f"<{self.status} {self.source} run, {len(self.raw)} exposures, at {self.path}>"

    @classmethod
    def from_readings(
        cls,
        patterns: PatternSet | ArrayLike,
        readings: ArrayLike,
        dark: ArrayLike | None = None,
        repeats: bool = False,
        channels: Sequence[Channel | str] | int = (),
        **fields: Any,
    ) -> Self:
        """A run of one reading per pattern, or of the first patterns.

        The rows of 2-D readings are video frames or, with `repeats`, passes to average. With
        `channels`, as their names or their number, the readings have one more axis at the end.
        """
        patterns, values = as_pattern_set(patterns), np.asarray(readings)
        width = channels if isinstance(channels, int) else len(channels)
        # Taken for frames, a column for each channel would be a long video of a few readings.
        if not width and values.ndim == 2 and len(patterns) == len(values) > values.shape[1]:
            raise ValueError(
                f"Readings of shape {values.shape} have a row for each pattern; give channels="
                f"{values.shape[1]}, or transpose them if the columns are frames or repeats."
            )
        values = values if width and values.dtype == np.float32 else values.astype(float)
        values = values if width else values[..., None]
        values = np.array(values, copy=None, ndmin=3)
        if values.ndim > 3 or values.shape[1] > len(patterns) or values.shape[2] != (width or 1):
            each = f", each of {width} values" if width else ""
            raise ValueError(
                f"Readings of shape {np.shape(readings)} do not fit {len(patterns)} patterns; "
                f"give at most one reading per pattern{each}."
            )
        frame, pattern = np.indices(values.shape[:2]).reshape(2, -1)
        values = values.reshape(-1, width or 1)
        raw = make_rows(Kind.PATTERN, values, pattern=pattern, frame=0 if repeats else frame)
        fields["channels"] = [
            Channel(one, fields.get("unit", "")) if isinstance(one, str) else one
            for one in (() if isinstance(channels, int) else channels)
        ]
        if dark is not None:
            # It was not taken in step with the readings, so a lag repair must not reach it.
            dark_row = make_rows(Kind.DARK, np.full((1, width or 1), dark, values.dtype))
            dark_row["segment"] = 1
            raw = np.concatenate([raw, dark_row])
        return cls(patterns, raw, **fields)

    @cached_property
    def patterns(self) -> PatternSet:
        """The planned patterns, cut to those that the scan reached."""
        count = self.raw["pattern"][self.pattern_rows].max(initial=-1) + 1
        planned = self.planned_patterns
        return planned if count == len(planned) else planned[: int(count)]

    @cached_property
    def readings(self) -> np.ndarray:
        """One corrected value per pattern, with repeats averaged; NaN where there is none.

        With several channels it is (count, channels), and `dark` and `noise` are (channels,).
        """
        rows = self.pattern_rows
        if self.has_channels:
            return _read_only(self._corrected_channels.readings(rows))
        shown = self.raw["pattern"][rows]
        sums = np.bincount(shown, np.nan_to_num(self.corrected.values[rows]))
        counts = self.counts[: len(sums)]
        return _read_only(np.where(counts > 0, sums / counts.clip(1), np.nan))

    @cached_property
    def counts(self) -> np.ndarray:
        """How many good readings each planned pattern has."""
        rows = self.pattern_rows
        good = rows[np.isfinite(self.corrected.values[rows])]
        return np.bincount(self.raw["pattern"][good], minlength=len(self.planned_patterns))

    @property
    def dark(self) -> Any:
        """The reading with all mirrors off, or None if it was not measured."""
        return self._corrected_channels.dark if self.has_channels else self.corrected.dark

    @cached_property
    def noise(self) -> Any:
        """The standard deviation of one of `readings`: as given, or from references or pairs."""
        counts = self.counts[self.counts > 0]
        if not self.has_channels:
            noise = self.corrected.noise if self.given_noise is None else self.given_noise
        elif self.given_noise is None:
            noise = self._corrected_channels.noise()
        else:
            noise = np.full(len(self.channels), self.given_noise)
        if noise is None or not len(counts):
            return None
        return noise * float(np.sqrt(np.mean(1 / counts)))

    @cached_property
    def corrected(self) -> Corrected:
        """The corrected value of every row of `raw`; with several channels, of their total."""
        if self.has_channels:
            return self.total.corrected
        series = as_series(self.exposures, self.planned_patterns, self.repairs)
        return correct(series, self.earlier_fit)

    @cached_property
    def exposures(self) -> np.ndarray:
        """`raw`, less what was later found to be spoiled, or clipped in some of the channels."""
        spans = [s for e in self.events if e["kind"] == "spoiled" for s in e.get("spans", ())]
        if not spans:
            return self._in_range
        table = self._in_range.copy()
        for start, stop in spans:
            table["flags"][start:stop] |= int(Flag.DISCARDED)
        return _read_only(table)

    @cached_property
    def _in_range(self) -> np.ndarray:
        return _read_only(without_clipped(self.raw, self.planned_patterns))

    @cached_property
    def _corrected_channels(self) -> CorrectedChannels:
        total, repairs = self.total.exposures, (*self.repairs, *self.corrected.repairs)
        table = straightened(
            self.exposures, total["value"], choose_channels(self.channels), repairs
        )
        pairs = bool(self.planned_patterns.pairs)
        return CorrectedChannels(table, row_correction(total, repairs), pairs)

    @property
    def can_go_on(self) -> bool:
        """Whether a scan can add to it: it has a file, and holds a bench's own exposures."""
        is_average = any(event["kind"] == "average" for event in self.events)
        return self.path is not None and self.source != "imported" and not is_average

    @property
    def has_channels(self) -> bool:
        """Whether a reading is more than one number."""
        return len(self.channels) > 1

    @cached_property
    def _total(self) -> Self:
        return self._sum_of(choose_channels(self.channels))

    @property
    def total(self) -> Self:
        """This run with its channels added up; itself if it has only one.

        Channels in another unit than the first are left out, and so are saturated ones.
        """
        return self._total if self.has_channels else self

    def channel(self, which: str | int) -> Self:
        """One channel as a run of its own: `run.channel("red")` or, from 0, `run.channel(2)`."""
        return self.part(choose_channels(self.channels, channel=which))

    def band(self, low: float, high: float) -> Self:
        """The sum of the channels between two wavelengths in nanometres: `run.band(500, 550)`."""
        return self.part(choose_channels(self.channels, band=(low, high)))

    def part(self, chosen: Sequence[int]) -> Self:
        """The sum of the channels with these indices, as a run of one: `run.part([0, 2])`.

        It is corrected as the whole run is, since a few dim channels could not show a drift.
        """
        if not self.has_channels:
            return self
        part = self._sum_of(chosen)
        own = self._corrected_channels.of_sum(chosen)
        dark, noise = own.dark, own.noise()
        vars(part)["corrected"] = self.corrected._replace(
            values=own.values(np.arange(len(self.raw)))[:, 0],
            dark=None if dark is None or np.isnan(dark[0]) else float(dark[0]),
            noise=float(noise[0]) if noise is not None and noise[0] > 0 else None,
        )
        return part

    def _sum_of(self, chosen: Sequence[int]) -> Self:
        channel, truth = channel_of_sum(self.channels, chosen), self.truth
        if truth is not None and truth.ndim == 3:
            shares = np.bincount(chosen, minlength=len(truth)) / len(chosen)
            truth = np.tensordot(shares.astype(np.float32), truth, 1)
        return dataclasses.replace(
            self,
            raw=summed_rows(self._in_range, chosen),
            unit=channel.unit,
            channels=(channel,),
            truth=truth,
            given_noise=self.given_noise and self.given_noise * len(chosen) ** 0.5,
        )

    @cached_property
    def frame_count(self) -> int:
        """Frames begun; 1 unless this is a video."""
        return int(self._frames.max(initial=0)) + 1

    @cached_property
    def pattern_rows(self) -> np.ndarray:
        """The rows of `raw` that `readings` come from."""
        index = self.last_whole_frame if self.frame_index is None else self.frame_index
        return np.flatnonzero(self._frames == index)

    @cached_property
    def last_whole_frame(self) -> int:
        """Or the first, while there is no other."""
        last = self.frame_count - 1
        if not last:
            return 0
        reached = self.raw["pattern"][self._frames == last].max()
        return last - int(reached < len(self.planned_patterns) - 1)

    @cached_property
    def _frames(self) -> np.ndarray:
        return np.where(self.raw["kind"] == int(Kind.PATTERN), self.raw["frame"], -1)

    @property
    def turned_truth(self) -> np.ndarray | None:
        """The truth, lying as this run's pictures do."""
        return None if self.truth is None else self.orientation.apply(self.truth)

    @property
    def turned_patterns(self) -> PatternSet:
        """`patterns`, lying as this run's pictures do."""
        return turned(self.patterns, self.orientation)

    def frame(self, index: int) -> Self:
        """This run with `readings` and `patterns` of one video frame, counted from 0."""
        count = self.frame_count
        if not -count <= index < count:
            raise ValueError(f"This run has {count} frames; ask for one of them.")
        run = dataclasses.replace(self, frame_index=index % count)
        # What holds for the whole table is worked out once, not once a frame.
        vars(run).update(corrected=self.corrected, frame_count=count, _frames=self._frames)
        if self.has_channels:
            total, channels = self.total.frame(index), self._corrected_channels
            vars(run).update(_total=total, _corrected_channels=channels, _in_range=self._in_range)
        return run


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
