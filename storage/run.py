"""A run: what was shown, what was read, and the corrected readings that follow from them."""

import dataclasses
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ..reconstruction import PatternSet, as_pattern_set
from ..reconstruction.diagnosis.repairs import Repair
from .corrections import Corrected, Corrections
from .exposures import EXPOSURE, Kind, make_rows

Source = Literal["real", "emulated", "simulated", "imported"]
Status = Literal["running", "complete", "stopped", "failed", "interrupted"]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """Frozen; make a changed copy with `dataclasses.replace`."""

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

    def __post_init__(self) -> None:
        if self.raw.dtype != EXPOSURE or self.raw.ndim != 1:
            raise ValueError("raw must be a table of exposures; build it with make_rows.")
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
        dark: float | None = None,
        repeats: bool = False,
        **fields: Any,
    ) -> Self:
        """A run of one reading per pattern, or of the first patterns.

        The rows of 2-D readings are video frames or, with `repeats`, passes to average.
        """
        patterns = as_pattern_set(patterns)
        frames = np.atleast_2d(np.asarray(readings, dtype=float))
        if frames.ndim > 2 or frames.shape[1] > len(patterns):
            raise ValueError(
                f"Readings of shape {np.shape(readings)} do not fit {len(patterns)} patterns; "
                "give at most one reading per pattern."
            )
        frame, pattern = np.indices(frames.shape).reshape(2, -1)
        raw = make_rows(
            Kind.PATTERN, frames.ravel(), pattern=pattern, frame=0 if repeats else frame
        )
        if dark is not None:
            # It was not taken in step with the readings, so a lag repair must not reach it.
            dark_row = make_rows(Kind.DARK, dark)
            dark_row["segment"] = 1
            raw = np.concatenate([raw, dark_row])
        return cls(patterns, raw, **fields)

    @cached_property
    def patterns(self) -> PatternSet:
        """The planned patterns, cut to those that the scan reached."""
        count = len(self.readings)
        planned = self.planned_patterns
        return planned if count == len(planned) else planned[:count]

    @cached_property
    def readings(self) -> np.ndarray:
        """One corrected value per pattern, with repeats averaged; NaN where there is none."""
        rows = self.pattern_rows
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
    def dark(self) -> float | None:
        """The reading with all mirrors off, or None if it was not measured."""
        return self.corrected.dark

    @cached_property
    def noise(self) -> float | None:
        """The standard deviation of one of `readings`: as given, or from references or pairs."""
        counts = self.counts[self.counts > 0]
        noise = self.corrected.noise if self.given_noise is None else self.given_noise
        if noise is None or not len(counts):
            return None
        return noise * float(np.sqrt(np.mean(1 / counts)))

    @cached_property
    def corrected(self) -> Corrected:
        """The corrected value of every row of `raw`."""
        pairs = bool(self.planned_patterns.pairs)
        return Corrections(self.repairs, pairs, moving=self.frame_count > 1).apply(self.raw)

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

    def frame(self, index: int) -> Self:
        """This run with `readings` and `patterns` of one video frame, counted from 0."""
        count = self.frame_count
        if not -count <= index < count:
            raise ValueError(f"This run has {count} frames; ask for one of them.")
        run = dataclasses.replace(self, frame_index=index % count)
        # What holds for the whole table is worked out once, not once a frame.
        vars(run).update(corrected=self.corrected, frame_count=count, _frames=self._frames)
        return run


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
