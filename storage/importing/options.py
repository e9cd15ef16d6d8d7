"""The import options, and the TOML file that keeps them for the next import."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import model_validator

from ...common.settings import Settings, setting
from ...reconstruction.catalog import FAMILIES
from ..marks import MARK
from ..outputs import write_output
from .limits import MAX_READINGS, MEGABYTE, check_file, reading_as

FORMAT_VERSION = 2
FREQUENCY_ORDERS = ("spiral", "circle", "raster", "centred")
# For each version that can be read, what it means by leaving an option out.
_UNSTATED: dict[str, dict[str, Any]] = {
    "1": {"pairs": False, "signed": False, "pair_order": "interleaved", "repeat_order": "each"},
    "2": {},
}


class ImportOptions(Settings):
    """The options of `ghostbench import`. One that is None is left to the readings.

    Example:
        ImportOptions(patterns="zigzag", size=(32, 32), column="Power")
    """

    patterns: str | None = setting(
        None, "Patterns", "A family name, an array file, a TIFF stack or a folder of images"
    )
    size: tuple[int, int] | None = setting(
        None, "Size", "Rows x columns of the picture; 64 for a family, or as the pattern file says"
    )
    pairs: bool | None = setting(
        None, "Pairs", "Each pattern was shown with its complement; assumed if they clearly were"
    )
    pair_order: Literal["interleaved", "halves"] | None = setting(
        None, "Pair order", "halves: all the patterns, then all the complements"
    )
    signed: bool | None = setting(
        None,
        "Signed",
        "+1/-1 patterns, one already differenced reading each; assumed if they swing around zero",
    )
    transpose: bool = setting(
        False, "Transpose", "Swap each pattern's rows and columns, for column-major patterns"
    )
    column: str | None = setting(
        None,
        "Column",
        "Name, or number from 1; several (2,3) or 'all' are read row by row; 'sum' adds them up",
    )
    channels: bool = setting(
        False, "Channels", "Each column is a colour or a wavelength, and gets its own picture"
    )
    key: str | None = setting(
        None, "Variable", "The variable or sheet of the readings; several (on,off) take turns"
    )
    frame: int | None = setting(None, "Frame", "Which of several frames, from 1", ge=1)
    skip: int = setting(0, "Skip", "Leading readings, or samples of a trace, to leave out", ge=0)
    count: int | None = setting(
        None, "Count", "Use this many readings and leave out the rest", ge=1, le=MAX_READINGS
    )
    dark: float | None = setting(None, "Dark", "The reading with all mirrors off, in its unit")
    noise: float | None = setting(
        None, "Noise", "The standard deviation of one reading, in its unit", ge=0
    )
    trace: bool = setting(False, "Trace", "Cut a continuous trace into one reading per pattern")

    trigger: str | None = setting(
        None, "Trigger", "The trace's trigger column or variable", advanced=True
    )
    trigger_edge: Literal["rising", "falling", "both"] = setting(
        "rising", "Trigger edge", "The edge at which a pattern starts", advanced=True
    )
    period: float | None = setting(
        None,
        "Period",
        "Samples per pattern; the first pattern then starts right after the skipped samples",
        advanced=True,
        ge=1,
    )
    window: tuple[float, ...] | None = setting(
        None, "Window", "The part of each period to use, such as 0.2,0.5", advanced=True
    )
    repeats: int = setting(
        1, "Repeats", "How often each pattern was read", advanced=True, ge=1, le=100_000
    )
    repeat_order: Literal["each", "whole"] | None = setting(
        None, "Repeat order", "each: A A B B; whole: A B A B", advanced=True
    )
    patterns_key: str | None = setting(
        None, "Patterns variable", "The variable that holds the patterns", advanced=True
    )
    pattern_axis: Literal["first", "last"] | None = setting(
        None, "Pattern axis", "The axis of the array that counts patterns", advanced=True
    )
    row_major: bool = setting(
        False,
        "Row-major",
        "Read patterns row by row, even if columns fit better",
        advanced=True,
    )
    steps: int | None = setting(
        None,
        "Phase steps",
        "Readings at each frequency of another program's Fourier scan",
        advanced=True,
        ge=3,
        le=64,
    )
    split: bool = setting(
        False,
        "Split waves",
        "A Fourier scan of the positive and negative halves of a cosine, then of a sine",
        advanced=True,
    )
    order: Path | None = setting(
        None,
        "Order",
        "A file of pattern numbers or frequencies in the order shown; for a Fourier scan also "
        + ", ".join(FREQUENCY_ORDERS),
        advanced=True,
    )
    order_key: str | None = setting(
        None, "Order variable", "The variable or column that lists the order", advanced=True
    )
    order_base: int | None = setting(
        None, "Order counts from", "0, or 1 as in MATLAB", advanced=True, ge=0, le=1
    )
    wavelengths: Path | None = setting(
        None, "Wavelengths", "A file of the channels' wavelengths, in nm", advanced=True
    )
    seed: int = setting(0, "Seed", "The seed of a random family", advanced=True, ge=0)
    decimal: Literal["point", "comma"] | None = setting(
        None, "Decimal mark", "Needed only where the numbers leave it open", advanced=True
    )
    header_rows: int | None = setting(
        None, "Header rows", "Lines above the first reading", advanced=True, ge=0
    )
    gaps: Literal["missing", "ignore"] | None = setting(
        None,
        "Gaps",
        "Whether blank lines in a single column, or skipped sample numbers, are missing readings",
        advanced=True,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.paired and self.signed:
            raise ValueError("Signed readings are already differenced; choose pairs or signed.")
        if self.split and (self.steps or self.signed):
            raise ValueError("Split waves have four readings each; leave out steps and signed.")
        if self.steps not in (None, 4) and (self.paired or self.signed):
            raise ValueError("Only four phase steps come in pairs; leave out pairs and signed.")
        if self.channels and self.column == "sum":
            raise ValueError("Columns that are added up are one channel; choose sum or channels.")
        if self.size and min(self.size) < 1:
            raise ValueError("The size must be at least 1 x 1.")
        window = self.window
        if window is not None and not (len(window) == 2 and 0 <= window[0] < window[1] <= 1):
            raise ValueError("The window is two rising fractions of a period, such as 0.2,0.5.")
        return self

    @property
    def paired(self) -> bool:
        return bool(self.pairs) or self.pair_order == "halves"

    @property
    def is_trace(self) -> bool:
        return self.trace or self.trigger is not None or self.period is not None

    @property
    def pattern_file(self) -> Path | None:
        named = self.patterns is not None and self.patterns not in FAMILIES
        return Path(str(self.patterns)) if named else None

    @property
    def is_stepped(self) -> bool:
        """Whether this is a Fourier scan with several readings at each frequency."""
        return bool(self.steps or self.split)

    @property
    def order_file(self) -> Path | None:
        return None if str(self.order) in FREQUENCY_ORDERS else self.order

    @property
    def files(self) -> dict[str, Path]:
        """The files that options name, by the names of those options."""
        named = {
            "patterns": self.pattern_file,
            "order": self.order_file,
            "wavelengths": self.wavelengths,
        }
        return {name: file for name, file in named.items() if file}

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain values."""
        return self.model_dump(mode="json", exclude_defaults=True)


def save_options(options: ImportOptions, path: Path, force: bool = False) -> None:
    stored = options.changed() | {name: str(file.resolve()) for name, file in options.files.items()}
    text = tomli_w.dumps({"format_version": FORMAT_VERSION} | stored)
    with write_output(path, force) as temporary:
        temporary.write_text(f"# {MARK}\n{text}", encoding="utf-8")


def load_options(path: Path) -> ImportOptions:
    """Relative paths in the file start from the file's own folder."""
    check_file(path, MEGABYTE)
    with reading_as(path, "a TOML file of import options"):
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    version = stored.pop("format_version", FORMAT_VERSION)
    if str(version) not in _UNSTATED:
        raise ValueError(
            f"{path.name} has format version {version}, and this ghostbench reads up to version "
            f"{FORMAT_VERSION}; update ghostbench."
        )
    if isinstance(stored.get("size"), int):
        stored["size"] = (stored["size"],) * 2
    if isinstance(stored.get("column"), int):
        stored["column"] = str(stored["column"])
    options = ImportOptions(**_UNSTATED[str(version)] | stored)
    return options.replace(**{name: str(path.parent / f) for name, f in options.files.items()})
