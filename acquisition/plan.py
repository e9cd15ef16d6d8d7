"""What a scan should do. The window, the command line, presets and run files share this."""

import math
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from ..common.settings import Settings, setting
from ..reconstruction.catalog import FAMILIES, HADAMARD_FAMILIES
from ..reconstruction.picture_warning import warn_of
from ..reconstruction.sampling import count_at_ratio

if TYPE_CHECKING:
    from ..reconstruction import PatternSet
    from ..storage.importing.pattern_files import PatternsToShow

MAX_SIDE = 1024
MAX_RATIO = 10
MAX_READINGS = 20_000_000


class ScanPlan(Settings):
    """What a scan shows, and how it reads.

    Example:
        ScanPlan(patterns="pink", size=(54, 98), count=265)
    """

    patterns: str = setting(
        "multiscale", "Patterns", f"A family ({', '.join(FAMILIES)}), or a file of patterns."
    )
    size: tuple[int, int] = setting((64, 64), "Size", "Rows x columns of the image.")
    ratio: float = setting(
        0.125, "Ratio", "Readings as a fraction of the pixel count, unless a count is given.", gt=0
    )
    count: int | None = setting(
        None,
        "Readings",
        "Patterns to show, complements included. Replaces the ratio.",
        ge=1,
        empty="from the ratio",
    )
    pairs: bool = setting(False, "Pairs", "Follow each pattern with its complement.")
    repeats: int = setting(
        1, "Repeats", "Take the whole set this many times and average.", ge=1, advanced=True
    )
    frames: int = setting(
        1, "Video frames", "Repeat the set as frames of a video.", ge=1, advanced=True
    )
    auto_stop: bool = setting(
        False, "Stop when done", "Stop once the image has stopped improving.", advanced=True
    )
    seed: int = setting(0, "Seed", "Picks the random patterns.", ge=0, lt=2**63, advanced=True)
    exponent: float = setting(
        1.0, "Pink exponent", "Pink amplitude falls as 1/f to this power.", ge=0, advanced=True
    )
    shifts: Literal["ggi", "ssgi", "spsgi", "cgei"] | None = setting(
        None,
        "Shifted copies",
        "Add the copies that this edge method needs.",
        advanced=True,
        empty="none",
    )
    settling: float | None = setting(
        None,
        "Settling",
        "Wait between showing a pattern and reading it. Automatic is the bench's safe wait.",
        unit="s",
        ge=0,
        le=60,
        advanced=True,
    )
    integration: float | None = setting(
        None,
        "Integration",
        "Length of one reading. Automatic is whole video frames and mains periods, "
        "or 1 ms in a triggered scan.",
        unit="s",
        gt=0,
        le=10,
        advanced=True,
    )
    references: bool = setting(
        True,
        "References",
        "Take dark and all-on readings among the patterns, to follow the room and the source.",
        advanced=True,
    )
    stepped: bool = setting(
        False,
        "Never trigger",
        "Step pattern by pattern even if both ends can trigger.",
        advanced=True,
    )
    region: tuple[float, ...] | None = setting(
        None,
        "Region",
        "Top, left, height and width to cover, as fractions of the projector.",
        empty="whole field",
        advanced=True,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        needs_random = self.shifts or self._asked_count > math.prod(self.size) * (1 + self.pairs)
        if needs_random and "patterns" not in self.model_fields_set:
            # Multiscale is a finite set, and shifted copies need random ones. This stays a default.
            vars(self)["patterns"] = "white"
        if not all(1 <= side <= MAX_SIDE for side in self.size):
            raise ValueError(f"Rows and columns must each be between 1 and {MAX_SIDE}.")
        if self.region is not None and not _is_region(self.region):
            raise ValueError(
                "A region is top, left, height and width, as fractions that fit on the projector, "
                "such as 0.25,0.4,0.5,0.3."
            )
        if self.ratio > MAX_RATIO:
            raise ValueError(
                f"The ratio is a fraction: for {self.ratio:g} % write {self.ratio / 100:g}."
            )
        if self._asked_count * self.repeats * self.frames > MAX_READINGS:
            raise ValueError(f"A scan holds at most {MAX_READINGS:,} readings; ask for fewer.")
        if self.auto_stop and self.frames > 1:
            raise ValueError("A video cannot stop when its image is done; turn one of them off.")
        return self

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed. A new ratio takes over from an old count."""
        return super().replace(**({"count": None} if "ratio" in changes else {}) | changes)

    def fitted_to(self, patterns: PatternSet) -> Self:
        """This plan with the size and count that its patterns turned out to have."""
        count, rows, columns = patterns.shape
        ratio = min(count / (rows * columns), MAX_RATIO)
        return self.replace(size=(rows, columns), count=count, ratio=ratio)

    @property
    def reading_count(self) -> int:
        """Patterns in the set, so the readings in one repeat of one frame."""
        return self._asked_count if self.patterns in FAMILIES else len(self._patterns())

    @property
    def total_readings(self) -> int:
        return self.reading_count * self.repeats * self.frames

    def warnings(self) -> list[str]:
        """What to know before the scan: patterns that give no picture, or a guess about a file."""
        from ..reconstruction.bench_model.coverage import find_incomplete

        if self.patterns in FAMILIES and self.patterns not in (*HADAMARD_FAMILIES, "raster"):
            return []  # The others have no poor order, and may take long to make.
        assumed = () if self.patterns in FAMILIES else self._file().warnings
        incomplete = find_incomplete(self._patterns())
        return [*assumed, *([incomplete] if incomplete else [])]

    def make_patterns(self) -> PatternSet:
        """Also gives each of `warnings` as a `PictureWarning`."""
        warn_of(self.warnings())
        return self._patterns()

    def _patterns(self) -> PatternSet:
        if self.patterns not in FAMILIES:
            return self._patterns_from_file()
        from ..reconstruction import make_patterns

        return make_patterns(
            self.patterns,
            self.size,
            self._asked_count,
            seed=self.seed,
            pairs=self.pairs,
            shifts=self.shifts,
            exponent=self.exponent,
        )

    @property
    def _asked_count(self) -> int:
        return self.count or count_at_ratio(self.ratio, self.size, self.pairs)

    def _file(self) -> PatternsToShow:
        path = Path(self.patterns)
        if not path.exists():
            raise ValueError(
                f"{self.patterns!r} is neither a file nor a pattern family; "
                f"choose from {', '.join(FAMILIES)}."
            )
        if self.shifts:
            raise ValueError("Shifted copies need a random family, not a file of patterns.")
        size = self.size if "size" in self.model_fields_set else None
        return _read_patterns(path, path.stat().st_mtime_ns, size, self.pairs)

    def _patterns_from_file(self) -> PatternSet:
        """All of the file, unless a count or a ratio was asked for."""
        patterns, count = self._file().patterns, self.count
        if count is None and "ratio" in self.model_fields_set:
            count = count_at_ratio(self.ratio, patterns.image_shape, patterns.pairs)
        if count and count > len(patterns):
            name = Path(self.patterns).name
            raise ValueError(f"{name} gives {len(patterns)} patterns, not {count}.")
        return patterns[: count or len(patterns)]


def _is_region(numbers: tuple[float, ...]) -> bool:
    if len(numbers) != 4:
        return False
    top, left, height, width = numbers
    far_edge = max(top + height, left + width)
    return min(top, left) >= 0 and min(height, width) > 0 and far_edge <= 1 + 1e-9


@lru_cache(maxsize=1)
def _read_patterns(
    path: Path, modified: int, size: tuple[int, int] | None, pairs: bool
) -> PatternsToShow:
    """`modified` is part of the cache's key."""
    from ..storage.importing.pattern_files import patterns_to_show

    return patterns_to_show(path, size, pairs)
