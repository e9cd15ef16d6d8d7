"""From a file of readings and the options to a run."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ..exposures import Kind, make_rows
from ..files import PathLike
from ..run import Run
from .fit import alignment_scores, transposing_fits
from .layout import Shown, as_shown, from_zero, ordered_hadamard, pattern_of_each_reading
from .limits import MAX_READINGS
from .options import ImportOptions
from .own_exports import with_export_layout
from .pattern_files import PatternFile, Progress, open_patterns
from .series import Series, SeveralCandidates, read_series
from .trace import Cuts, cut_trace

T = TypeVar("T")
_DECISIVE = 30.0  # log-likelihood
_READING_OPTIONS = ("column", "key", "frame", "trigger", "decimal", "header_rows")
# Other programs make these as a matrix, and reshape its rows in their own way.
_RESHAPED_FAMILIES = ("hadamard", "raster")
_PIXEL_ORDER_NOTES = {
    True: ["Read the patterns column by column, as MATLAB stores them, since that fits better."],
    False: [],
    None: ["Read the patterns row by row; give --transpose if the picture is scrambled."],
}


@dataclass(frozen=True)
class Imported:
    """`origin` says where in the file the readings stood; `notes` say what was done to them."""

    run: Run
    origin: str
    notes: tuple[str, ...]
    cuts: Cuts | None = None


class Importer:
    """Remembers the files it read last, so that trying other options or files is quick."""

    def __init__(self) -> None:
        self._remembered: dict[str, tuple[Hashable, Any]] = {}

    def series(self, path: Path, options: ImportOptions) -> Series:
        """The file's values as they stand, with gaps not yet settled."""
        asked = tuple(getattr(options, name) for name in _READING_OPTIONS)
        return self._remember(
            "series", path, asked, lambda: read_series(path, with_export_layout(options, path))
        )

    def load(self, path: Path, options: ImportOptions, progress: Progress = None) -> Imported:
        if options.patterns is None:
            raise ValueError("Give --patterns: a family such as zigzag, or the file of patterns.")
        options = with_export_layout(options, path)
        series = _linear(self.series(path, options))
        file = self._pattern_file(options, progress)
        imported = _import(series, self._shown(series, file, options))
        rows, columns = imported.run.planned_patterns.image_shape
        # The wrong order only transposes a square picture, but it scrambles any other.
        if options.transpose or options.row_major or rows == columns or 1 in (rows, columns):
            return imported
        if not (file.values.ndim == 2 if file else options.patterns in _RESHAPED_FAMILIES):
            return imported
        transposed = _import(series, self._shown(series, file, options.replace(transpose=True)))
        fits = transposing_fits(imported.run, transposed.run)
        if fits is None and file and file.is_matlab:
            raise ValueError(
                f"The readings do not show whether {file.name} holds each {rows} x {columns} "
                "pattern column by column or row by row, and the wrong way scrambles the picture; "
                "give --transpose for MATLAB's columns, or --row-major."
            )
        chosen = transposed if fits else imported
        return replace(chosen, notes=(*chosen.notes, *_PIXEL_ORDER_NOTES[fits]))

    def _shown(self, series: Series, file: PatternFile | None, options: ImportOptions) -> Shown:
        order = self._order(options.order, options.order_key) if options.order else None
        if file is None:
            return Shown(options, None if order is None else ordered_hadamard(order, options))
        found = (len(series.values) - options.skip) // options.repeats
        counts = (found, found // 2) if options.paired else (found,)
        stack = file.stack(options.size, options.transpose, options.pattern_axis, counts)
        if order is not None:
            stack = stack[from_zero(order, len(stack), options.order_base)]
        one_sign = not (np.nanmin(series.values) < 0 < np.nanmax(series.values))
        return Shown(options, as_shown(stack, options, one_sign))

    def _pattern_file(self, options: ImportOptions, progress: Progress) -> PatternFile | None:
        if (file := options.pattern_file) is None:
            return None
        asked = (options.patterns_key, options.size, options.transpose)
        return self._remember(
            "patterns", file, asked, lambda: open_patterns(file, *asked, progress)
        )

    def _order(self, path: Path, key: str | None) -> np.ndarray:
        asked = ImportOptions(key=key, column="all")
        try:
            return self._remember("order", path, key, lambda: read_series(path, asked).values)
        except SeveralCandidates:
            raise ValueError(
                f"{path.name} holds several lists; choose the order with --order-key."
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
    """The run in a file of readings. The options are those of `ghostbench import`."""
    if options.get("patterns") is not None:
        options["patterns"] = str(options["patterns"])
    if isinstance(options.get("column"), int):
        options["column"] = str(options["column"])
    return Importer().load(Path(path), ImportOptions(**options)).run


def _import(series: Series, shown: Shown) -> Imported:
    options = shown.options
    whole_set = options.count or shown.complete
    expected = whole_set and whole_set * options.repeats
    series = _settle_gaps(series, shown, expected)
    if options.skip >= len(series.values):
        raise ValueError(f"{series.file} has only {len(series.values)} values; skip fewer.")

    cuts = _best_cuts(series, shown, expected) if options.is_trace else None
    values = cuts.readings() if cuts else series.values[options.skip :]
    if options.frame and not series.framed:
        values = _frame(series.file, values, options.frame, expected or len(values))
    if len(values) > MAX_READINGS and not options.count:
        raise ValueError(
            f"{series.file} has {len(values):,} readings, over the limit of {MAX_READINGS:,}; "
            "give --trace if it is a continuous trace, or --count."
        )
    run = _run(series, values, shown)
    notes = (*series.notes, *_remarks(run, len(values), shown, cuts))
    record = {"file": series.file, "origin": series.origin, "options": options.changed()}
    run = replace(run, label=Path(series.file).stem, plan=run.plan | {"import": record})
    return Imported(run, series.origin, notes, cuts)


def _linear(series: Series) -> Series:
    if series.unit != "dBm":
        return series
    watts = 1e-3 * 10 ** (series.values / 10)
    return replace(series, values=watts, unit="W", notes=(*series.notes, "Converted dBm to W."))


def _frame(file: str, values: np.ndarray, frame: int, length: int) -> np.ndarray:
    frames = max(1, len(values) // length)
    if frame > frames or (frames > 1 and len(values) % length):
        raise ValueError(
            f"{file} has {len(values)} readings, which is not {max(frame, frames)} whole frames "
            f"of {length}; check --frame and --count."
        )
    return values if frames == 1 else values.reshape(frames, length)[frame - 1]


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
    """As the user says, or the count says, or else as the readings' fit leaves no doubt."""
    options = shown.options
    if not len(series.gaps) or options.gaps or options.is_trace:
        return series.with_gaps(options.gaps or "missing")
    ways = {choice: series.with_gaps(choice) for choice in ("ignore", "missing")}
    values = [way.values[options.skip :] for way in ways.values()]
    for way, readings in zip(ways.values(), values, strict=True):
        if len(readings) == expected:
            return way
    count = min(len(values[0]), expected or len(values[0]))
    if count and options.repeats == 1 and options.pair_order == "interleaved":
        patterns = shown.first(count)
        # Neighbouring waves look alike, so a shift shows only where it breaks pairs.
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
    return Run(patterns, np.concatenate([rows, dark_rows]), plan=plan, unit=series.unit)


def _remarks(run: Run, found: int, shown: Shown, cuts: Cuts | None) -> list[str]:
    count, complete = len(run.planned_patterns), shown.complete
    used = count * shown.options.repeats
    missing = int(np.isnan(run.raw["value"]).sum())
    remarks = []
    if cuts:
        remarks.append(
            f"Cut the trace every {cuts.period:.4g} samples from sample {cuts.edges[0]:.0f}, "
            f"using {cuts.window[0]:g} to {cuts.window[1]:g} of each period."
        )
    if missing:
        remarks.append(f"{missing} missing reading(s) keep their places.")
    if found > used:
        remarks.append(f"Left out the last {found - used} readings.")
    if complete and count < complete:
        remarks.append(f"These are the first {count} of the set's {complete} patterns.")
    return remarks
