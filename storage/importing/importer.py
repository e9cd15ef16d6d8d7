"""From a file of readings and the options to a run."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...common.progress import Progress
from ...drivers.protocols import spectral_channels
from ...reconstruction.picture_warning import warn_of
from ..exposures import Kind, make_rows
from ..files import PathLike
from ..run import Run
from .arrangement import keeps_one_sign, phase_steps
from .bench_programs import read_scan, scan_of
from .fit import alignment_scores, clear_fit, doubt_about, fits_better
from .imported import Attempt, Imported
from .layout import (
    Arranged,
    Shown,
    WrongCount,
    as_shown,
    from_zero,
    ordered_hadamard,
    untransposed_size,
)
from .limits import MAX_READINGS
from .matrix_layout import settle_axis, settle_pixel_order
from .options import ImportOptions
from .orders import read_frequencies, read_order
from .own_exports import read_export, with_export_layout
from .pattern_files import PatternFile, open_patterns
from .phase_steps import PhaseScan, complete_size
from .reading_layout import settle_arrangement, settle_order, try_options
from .remarks import doubt_of_arrangement, remarks_on, warnings_about
from .series import Series, read_series
from .trace import Cuts

_DECISIVE = 30.0  # log-likelihood
_MOST_DRIFT = 2.0  # between the brightest repeat and the dimmest
_READING_OPTIONS = ("column", "channels", "key", "frame", "trigger", "decimal", "header_rows")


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
        if spectra := scan_of(path):
            return self._remember("series", spectra, (), lambda: read_scan(spectra))
        asked = tuple(getattr(options, name) for name in _READING_OPTIONS)

        def read() -> Series:
            return read_export(path, options) or read_series(
                path, with_export_layout(options, path)
            )

        return self._remember("series", path, asked, read)

    def load(
        self, path: Path, options: ImportOptions, progress: Progress | None = None
    ) -> Imported:
        """The run, with what the options leave open settled by the readings, or else warned of."""
        try:
            imported = self.load_total(path, options, progress)
        except WrongCount as refusal:
            raise _with_tried_remedies(refusal, partial(self.load_total, path), options) from None
        series = _dbm_to_watts(self.series(path, imported.options))
        if series.channels:
            series = _with_wavelengths(series, options.wavelengths)
            shown = self._shown(
                series, self._pattern_file(imported.options, None), imported.options
            )
            imported = replace(imported, run=_import(series, shown, in_channels=True).run)
        return imported.recorded(series.file)

    def load_total(
        self, path: Path, options: ImportOptions, progress: Progress | None = None
    ) -> Imported:
        """As `load`, but with any channels added up, which is enough to judge the options."""
        options = with_export_layout(options, path)
        series = _dbm_to_watts(self.series(path, options))
        if series.implied:
            options = ImportOptions(**series.implied | options.changed())
        if options.patterns is None:
            raise SettingError(
                "Set {patterns} to a family such as zigzag, or to the file of patterns[; {suggest} "
                "finds what fits]."
            )
        options = self._with_fourier_layout(series, options)
        file = self._pattern_file(options, progress)

        def attempt(options: ImportOptions) -> Imported:
            return _import(series, self._shown(series, file, options))

        imported = settle_arrangement(_less_dark(series, options), options, attempt)
        if series.order_column and not options.order:
            imported = settle_order(imported, attempt, path, series.order_column)
        if file:
            imported = settle_axis(imported, attempt, file, _likely_counts(series, options))
            if file.values.min() < 0 and not imported.run.planned_patterns.bipolar:
                imported = imported.with_remarks("Took +1 in the patterns as on, and -1 as off.")
        return settle_pixel_order(imported, attempt, file, path.suffix.lower() == ".mat")

    def _with_fourier_layout(self, series: Series, options: ImportOptions) -> ImportOptions:
        """With the phase steps that the readings show, and the size that the frequencies fill."""
        if options.patterns != "fourier":
            if options.is_stepped or (options.order and not options.order_file):
                raise SettingError("Phase steps and their orders need {patterns:fourier}.")
            return options
        is_plain = not (options.signed or options.paired or options.is_trace or options.repeats > 1)
        if is_plain and not options.is_stepped:
            options = options.replace(steps=phase_steps(series.values[options.skip :]))
        if options.is_stepped and not options.order and series.order is None:
            steps = f"{options.steps} phase steps" if options.steps else "split waves"
            remedy = (
                "set {order} to the file of its frequencies, or "
                "[let {suggest} find the order|choose from the options that fit]."
            )
            raise SettingError(f"{series.file} is a Fourier scan in {steps}; " + Message(remedy))
        if options.order and not options.is_stepped:
            if not (options.signed or options.paired):
                raise SettingError("Set {steps} to the readings at each frequency, or {split}.")
            options = options.replace(steps=4)
        if not options.size and (listed := self._order(series, options)) is not None:
            size = complete_size(listed)
            options = options.replace(size=size and size[:: -1 if options.transpose else 1])
        return options

    def _shown(self, series: Series, file: PatternFile | None, options: ImportOptions) -> Shown:
        order, counts = self._order(series, options), _likely_counts(series, options)
        if options.is_stepped:
            size, found = untransposed_size(options), options.count or counts[0]
            return Shown(options, phases=PhaseScan.of(options, size, order, found))
        if file is None:
            return Shown(options, None if order is None else ordered_hadamard(order, options))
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

    def _order(self, series: Series, options: ImportOptions) -> np.ndarray | None:
        if (path := options.order_file) is None:
            return None if options.order else series.order
        read, key = read_frequencies if options.is_stepped else read_order, options.order_key
        return self._remember("order", path, (key, read), lambda: read(path, key))

    def _remember[T](self, role: str, path: Path, asked: Hashable, read: Callable[[], T]) -> T:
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
    doubt = imported.doubt or doubt_about(imported.run.total)
    return [*imported.warnings, *filter(None, [doubt])]


def _less_dark(series: Series, options: ImportOptions) -> np.ndarray:
    return series.values[options.skip :] - np.sum(_dark(series, options) or 0)


def _dark(series: Series, options: ImportOptions) -> list[float]:
    """Each channel's dark level, if it is known."""
    return series.dark if options.dark is None else [options.dark] * (len(series.channels) or 1)


def _likely_counts(series: Series, options: ImportOptions) -> tuple[int, ...]:
    found = (len(series.values) - options.skip) // options.repeats
    return (found, found // 2) if options.paired else (found,)


def _with_tried_remedies(
    refusal: WrongCount, attempt: Attempt, options: ImportOptions
) -> WrongCount:
    """The refusal without the remedies that the readings speak against."""
    tried = [(one, try_options(attempt, options, one.changes)) for one in refusal.remedies]
    runs = [(one, got.run) for one, got in tried if got and not (got.doubt or doubt_about(got.run))]
    runs = [(one, run) for one, run in runs if clear_fit(run)] or runs
    kept = [one for one, run in runs if not any(fits_better(rival, run) for _, rival in runs)]
    return WrongCount(refusal.fact, kept, refusal.is_short)


def _with_wavelengths(series: Series, file: Path | None) -> Series:
    if file is None:
        return series
    wavelengths = read_series(file, ImportOptions(column="all")).values
    if len(wavelengths) != len(series.channels) or not (wavelengths > 0).all():
        raise SettingError(
            f"{file.name} must list a wavelength for each of the {len(series.channels)} channels; "
            + Message("check {wavelengths}.")
        )
    return replace(series, channels=spectral_channels(wavelengths, series.unit))


def _import(series: Series, shown: Shown, in_channels: bool = False) -> Imported:
    options = shown.options
    _check_one_series(series, shown)
    whole_set = options.count or shown.complete
    expected = whole_set and whole_set * options.repeats
    series = _settle_gaps(series, shown, expected)
    if options.skip >= len(series.values):
        raise ValueError(f"{series.file} has only {len(series.values)} values; skip fewer.")

    cuts = _best_cuts(series, shown, expected) if options.is_trace else None
    values = cuts.readings if cuts else series.values[options.skip :]
    origin, frame = series.origin, slice(None)
    if options.frame and not series.framed:
        frames = _count_frames(series.file, len(values), options.frame, expected or len(values))
        length = len(values) // frames
        frame = slice((options.frame - 1) * length, options.frame * length)
        origin = ", ".join(filter(None, [origin, f"frame {options.frame} of {frames}"]))
    values = recorded = values[frame]
    if len(values) > MAX_READINGS and not options.count:
        raise SettingError(
            f"{series.file} has {len(values):,} readings, over the limit of {MAX_READINGS:,}; "
            + Message("set {trace} if it is a continuous trace, or {count}.")
        )
    if in_channels and (spectra := series.spectra) is not None:
        each = [replace(cuts, trace=trace).readings for trace in spectra.T] if cuts else None
        recorded = (np.column_stack(each) if each else spectra[options.skip :])[frame]
    arranged = shown.arrange(series.file, recorded)
    run = _run(series, arranged, shown)
    decimal = [f"Read {series.doubtful} as a decimal."] if series.doubtful else []
    remarks = (*series.notes, *decimal, *remarks_on(values, arranged.count, shown, cuts))
    used = values[: arranged.count * options.repeats]
    warnings = tuple(warnings_about(used, run, series, shown))
    doubt = doubt_of_arrangement(used, run, shown)
    return Imported(run, options, origin, remarks, warnings, doubt, cuts)


def _check_one_series(series: Series, shown: Shown) -> None:
    """Refuse to join columns of colours or wavelengths, which all belong to the same patterns."""
    options = shown.options
    # Columns of repeats, frames, a trace or a raster rightly resemble each other, and two columns
    # may be patterns and complements.
    are_repeats = options.repeats > 1 and not _differ_in_brightness(series, options.repeats)
    are_alike = are_repeats or options.frame or options.is_trace
    if are_alike or options.patterns == "raster" or series.width <= 1 + options.paired:
        return
    one_set_each = series.width > 2 and len(series.values) == series.width * (shown.complete or 0)
    if series.mixes_channels or one_set_each:
        raise SettingError(
            f"Each of the {series.width} columns of {series.file} seems to have its own reading "
            "of every pattern, as colours do, so they are not one series; "
            + Message("set {channels}, or {column} to one of them, or {column:sum} to add them up.")
        )


def _differ_in_brightness(series: Series, repeats: int) -> bool:
    """Whether columns that are said to be repeats differ more than a drifting source explains."""
    if series.width != repeats or not series.mixes_channels or len(series.values) % repeats:
        return False
    spreads = np.nanstd(series.values.reshape(-1, repeats), axis=0)
    return bool(spreads.max() > _MOST_DRIFT * spreads.min())


def _dbm_to_watts(series: Series) -> Series:
    if series.unit != "dBm":
        return series
    series = replace(series, unit="W", notes=(*series.notes, "Converted dBm to W."))
    levels = series.values[:, None] if series.spectra is None else series.spectra
    channels = [channel._replace(unit="W") for channel in series.channels]
    return series.with_channels(1e-3 * 10 ** (levels / 10), channels)


def _count_frames(file: str, readings: int, frame: int, length: int) -> int:
    frames = max(1, readings // length)
    if frame > frames or (frames > 1 and readings % length):
        raise SettingError(
            f"{file} has {readings} readings, which is not {max(frame, frames)} whole frames "
            f"of {length}; " + Message("check {frame} and {count}.")
        )
    return frames


def _best_cuts(series: Series, shown: Shown, count: int | None) -> Cuts:
    ways = series.cut(shown.options, count)
    if len(ways) == 1:
        return ways[0]
    # Side by side, as channels are, all the ways are arranged at once.
    arranged = shown.arrange(series.file, np.column_stack([cuts.readings for cuts in ways]))
    _, first_readings = np.unique(arranged.indices, return_index=True)
    candidates = list(arranged.values[first_readings].T)
    return ways[int(alignment_scores(arranged.patterns, candidates).argmax())]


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
    if count and options.repeats == 1 and options.pair_order != "halves" and not shown.phases:
        patterns = shown.first(count)
        # Neighbouring Hadamard or Fourier patterns give similar readings, so a shift of a few
        # places spoils the fit only if it breaks up pairs. With random patterns it always does.
        breaks_pairs = patterns.pairs and (np.bincount(series.gaps) % 2).any()
        if breaks_pairs or options.patterns in ("white", "pink"):
            ignored, kept = alignment_scores(patterns, [readings[:count] for readings in values])
            if abs(ignored - kept) > _DECISIVE:
                return ways["ignore" if ignored > kept else "missing"]
    return series.with_gaps(None)


def _run(series: Series, arranged: Arranged, shown: Shown) -> Run:
    options, patterns, values = shown.options, arranged.patterns, arranged.values
    channels, levels = series.channels if values.ndim > 1 else (), _dark(series, options)
    dark = (levels if channels else sum(levels)) if levels else None
    if options.is_stepped or (dark is None and options.signed):
        dark = 0.0  # A difference of two readings has no dark level left in it.
    dark_rows = Run.from_readings(patterns, values[:0], dark, channels=channels).raw
    plan = {
        "patterns": patterns.family,
        "size": list(patterns.image_shape),
        "count": len(patterns),
        "pairs": patterns.pairs,
    }
    raw = np.concatenate([make_rows(Kind.PATTERN, values, pattern=arranged.indices), dark_rows])
    noise = options.noise and options.noise * (shown.phases.noise_gain if shown.phases else 1)
    return Run(
        patterns,
        raw,
        plan=plan,
        unit=series.unit,
        given_noise=noise,
        channels=channels,
        pixel_size=series.pixel_size,
    )
