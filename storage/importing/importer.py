"""From a file of readings and the options to a run."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...common.progress import Progress
from ...reconstruction.picture_warning import warn_of
from ..exposures import Kind, make_rows
from ..files import PathLike
from ..run import Run
from .arrangement import keeps_one_sign
from .fit import alignment_scores, doubt_about
from .imported import Imported
from .layout import Shown, as_shown, from_zero, ordered_hadamard, pattern_of_each_reading
from .limits import MAX_READINGS
from .matrix_layout import settle_axis, settle_pixel_order
from .options import ImportOptions
from .own_exports import with_export_layout
from .pattern_files import PatternFile, open_patterns
from .reading_layout import settle_arrangement
from .remarks import doubt_of_arrangement, remarks_on, warnings_about
from .series import TEXT_SUFFIXES, Series, SeveralCandidates, read_series
from .trace import Cuts, cut_trace

T = TypeVar("T")
_DECISIVE = 30.0  # log-likelihood
_READING_OPTIONS = ("column", "key", "frame", "trigger", "decimal", "header_rows")


class Importer:
    """Imports files, and remembers the last ones so that trying other options is quick.

    Unlike `import_run`, it gives its account of the import along with the run.

        imported = Importer().load(Path("scan.txt"), ImportOptions(patterns="zigzag"))
        imported.run, imported.notes
    """

    def __init__(self) -> None:
        self._remembered: dict[str, tuple[Hashable, Any]] = {}

    def series(self, path: Path, options: ImportOptions) -> Series:
        """The file's values as they stand, with gaps not yet settled."""
        asked = tuple(getattr(options, name) for name in _READING_OPTIONS)
        return self._remember(
            "series", path, asked, lambda: read_series(path, with_export_layout(options, path))
        )

    def load(
        self, path: Path, options: ImportOptions, progress: Progress | None = None
    ) -> Imported:
        """The run, with what the options leave open settled by the readings, or else warned of."""
        if options.patterns is None:
            raise SettingError("Set {patterns}: a family such as zigzag, or the file of patterns.")
        options = with_export_layout(options, path)
        series = _dbm_to_watts(self.series(path, options))
        file = self._pattern_file(options, progress)

        def attempt(options: ImportOptions) -> Imported:
            return _import(series, self._shown(series, file, options))

        imported = settle_arrangement(_less_dark(series, options), options, attempt)
        if file:
            imported = settle_axis(imported, attempt, file, _likely_counts(series, options))
            if file.values.min() < 0 and not imported.run.planned_patterns.bipolar:
                imported = imported.with_remarks("Took +1 in the patterns as on, and -1 as off.")
        from_matlab = path.suffix.lower() == ".mat"
        return settle_pixel_order(imported, attempt, file, from_matlab).recorded(series.file)

    def _shown(self, series: Series, file: PatternFile | None, options: ImportOptions) -> Shown:
        order = self._order(options.order, options.order_key) if options.order else None
        if file is None:
            return Shown(options, None if order is None else ordered_hadamard(order, options))
        counts = _likely_counts(series, options)
        stack = file.stack(options.size, options.transpose, options.pattern_axis, counts)
        if order is not None:
            stack = stack[from_zero(order, len(stack), options.order_base)]
        one_sign = keeps_one_sign(_less_dark(series, options))
        return Shown(options, as_shown(stack, options, one_sign))

    def _pattern_file(
        self, options: ImportOptions, progress: Progress | None
    ) -> PatternFile | None:
        if (file := options.pattern_file) is None:
            return None
        asked = (options.patterns_key, options.size, options.transpose)
        return self._remember(
            "patterns", file, asked, lambda: open_patterns(file, *asked, progress)
        )

    def _order(self, path: Path, key: str | None) -> np.ndarray:
        is_column = key and path.suffix.lower() in TEXT_SUFFIXES
        asked = ImportOptions(column=key) if is_column else ImportOptions(key=key, column="all")
        try:
            return self._remember("order", path, key, lambda: read_series(path, asked).values)
        except SeveralCandidates:
            raise SettingError(
                f"{path.name} holds several lists; " + Message("choose the order with {order_key}.")
            ) from None

    def _remember(self, role: str, path: Path, asked: Hashable, read: Callable[[], T]) -> T:
        # A log that is still growing may keep its time, on Windows and on FAT.
        stat = path.stat() if path.exists() else None
        key = (path, stat and (stat.st_mtime_ns, stat.st_size), asked)
        known = self._remembered.get(role)
        if known is None or known[0] != key:
            known = self._remembered[role] = (key, read())
        return known[1]


def import_run(path: PathLike, **options: Any) -> Run:
    """The run in the file of readings at `path`. The `options` are those of `ImportOptions`.

    What had to be assumed, or looks wrong, is given as a `PictureWarning`.

        run = import_run("scan.txt", patterns="zigzag", size=(64, 64), pairs=True)
    """
    if options.get("patterns") is not None:
        options["patterns"] = str(options["patterns"])
    if isinstance(options.get("column"), int):
        options["column"] = str(options["column"])
    imported = Importer().load(Path(path), ImportOptions(**options))
    warn_of(all_warnings(imported))
    return imported.run


def all_warnings(imported: Imported) -> list[str]:
    """The import's warnings, and one if the readings do not fit, which takes longer to check."""
    # Readings that are paired off wrongly fit no patterns, so there is nothing to look for.
    doubt = imported.doubt or doubt_about(imported.run)
    return [*imported.warnings, *filter(None, [doubt])]


def _less_dark(series: Series, options: ImportOptions) -> np.ndarray:
    return series.values[options.skip :] - (options.dark or 0)


def _likely_counts(series: Series, options: ImportOptions) -> tuple[int, ...]:
    found = (len(series.values) - options.skip) // options.repeats
    return (found, found // 2) if options.paired else (found,)


def _import(series: Series, shown: Shown) -> Imported:
    options = shown.options
    _check_one_series(series, shown)
    whole_set = options.count or shown.complete
    expected = whole_set and whole_set * options.repeats
    series = _settle_gaps(series, shown, expected)
    if options.skip >= len(series.values):
        raise ValueError(f"{series.file} has only {len(series.values)} values; skip fewer.")

    cuts = _best_cuts(series, shown, expected) if options.is_trace else None
    values = cuts.readings() if cuts else series.values[options.skip :]
    origin = series.origin
    if options.frame and not series.framed:
        frames = _frames(series.file, values, options.frame, expected or len(values))
        values = frames[options.frame - 1]
        origin = ", ".join(filter(None, [origin, f"frame {options.frame} of {len(frames)}"]))
    if len(values) > MAX_READINGS and not options.count:
        raise SettingError(
            f"{series.file} has {len(values):,} readings, over the limit of {MAX_READINGS:,}; "
            + Message("set {trace} if it is a continuous trace, or {count}.")
        )
    run = _run(series, values, shown)
    decimal = [f"Read {series.doubtful} as a decimal."] if series.doubtful else []
    remarks = (*series.notes, *decimal, *remarks_on(run, len(values), shown, cuts))
    warnings = tuple(warnings_about(run, series, shown))
    return Imported(run, options, origin, remarks, warnings, doubt_of_arrangement(run, shown), cuts)


def _check_one_series(series: Series, shown: Shown) -> None:
    """Refuse to join columns of colours or wavelengths, which all belong to the same patterns."""
    options = shown.options
    # Columns of repeats, frames, a trace or a raster rightly resemble each other, and two columns
    # may be patterns and complements.
    are_alike = options.repeats > 1 or options.frame or options.is_trace
    if are_alike or options.patterns == "raster" or series.width <= 1 + options.paired:
        return
    one_set_each = series.width > 2 and len(series.values) == series.width * (shown.complete or 0)
    if series.mixes_channels or one_set_each:
        raise SettingError(
            f"Each of the {series.width} columns of {series.file} seems to have its own reading "
            "of every pattern, as colours do, so they are not one series; "
            + Message("set {column} to one of them, or {column:sum} to add them up.")
        )


def _dbm_to_watts(series: Series) -> Series:
    if series.unit != "dBm":
        return series
    watts = 1e-3 * 10 ** (series.values / 10)
    return replace(series, values=watts, unit="W", notes=(*series.notes, "Converted dBm to W."))


def _frames(file: str, values: np.ndarray, frame: int, length: int) -> np.ndarray:
    frames = max(1, len(values) // length)
    if frame > frames or (frames > 1 and len(values) % length):
        raise SettingError(
            f"{file} has {len(values)} readings, which is not {max(frame, frames)} whole frames "
            f"of {length}; " + Message("check {frame} and {count}.")
        )
    return values.reshape(frames, -1)


def _best_cuts(series: Series, shown: Shown, count: int | None) -> Cuts:
    ways = cut_trace(series.values, series.trigger, shown.options, count)
    if len(ways) == 1:
        return ways[0]
    patterns = shown.first(shown.count_for(series.file, len(ways[0].edges) - 1))
    indices = pattern_of_each_reading(len(patterns), shown.options)
    _, first_readings = np.unique(indices, return_index=True)
    candidates = [cuts.readings()[first_readings] for cuts in ways]
    return ways[int(alignment_scores(patterns, candidates).argmax())]


def _settle_gaps(series: Series, shown: Shown, expected: int | None) -> Series:
    """Decide if gaps are lost readings: by the option, else the count, else a clear fit."""
    options = shown.options
    if not len(series.gaps) or options.gaps or options.is_trace:
        return series.with_gaps(options.gaps or "missing")
    ways = {choice: series.with_gaps(choice) for choice in ("ignore", "missing")}
    values = [way.values[options.skip :] for way in ways.values()]
    for way, readings in zip(ways.values(), values, strict=True):
        if len(readings) == expected:
            return way
    count = min(len(values[0]), expected or len(values[0]))
    if count and options.repeats == 1 and options.pair_order != "halves":
        patterns = shown.first(count)
        # Neighbouring Hadamard or Fourier patterns give similar readings, so a shift of a few
        # places spoils the fit only if it breaks up pairs. With random patterns it always does.
        breaks_pairs = patterns.pairs and (np.bincount(series.gaps) % 2).any()
        if breaks_pairs or options.patterns in ("white", "pink"):
            ignored, kept = alignment_scores(patterns, [readings[:count] for readings in values])
            if abs(ignored - kept) > _DECISIVE:
                return ways["ignore" if ignored > kept else "missing"]
    return series.with_gaps(None)


def _run(series: Series, values: np.ndarray, shown: Shown) -> Run:
    options = shown.options
    count = shown.count_for(series.file, len(values))
    patterns = shown.first(count)
    indices = pattern_of_each_reading(count, options)
    rows = make_rows(Kind.PATTERN, values[: len(indices)], pattern=indices)
    # A difference of two readings has no dark level left in it.
    dark = 0.0 if options.dark is None and options.signed else options.dark
    dark_rows = Run.from_readings(patterns, [], dark).raw
    plan = {
        "patterns": patterns.family,
        "size": list(patterns.image_shape),
        "count": count,
        "pairs": patterns.pairs,
    }
    raw = np.concatenate([rows, dark_rows])
    return Run(patterns, raw, plan=plan, unit=series.unit, given_noise=options.noise)
