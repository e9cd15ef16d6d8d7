"""Find the options under which a file's readings clearly give a picture."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...common.messages import Message
from ...common.progress import Progress
from ...reconstruction.bench_model.layout import FEWEST_READINGS
from ...reconstruction.catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from .arrangement import looks_continuous, looks_differenced, pair_orders, phase_steps, repeat_order
from .bench_programs import scan_of
from .fit import JUDGED_READINGS, JUDGED_WAVES, clear_fit
from .importer import Importer
from .layout import DEFAULT_SIZE
from .limits import MAX_PATTERN_VALUES
from .options import FREQUENCY_ORDERS, ImportOptions
from .series import SeveralCandidates

NOTHING_FITS = Message(
    "None of the usual patterns clearly fits these readings. Set {patterns} to the file of the "
    "patterns that were shown, or to their family if you know it, and check {size} and {skip}."
)
_WAVES, _RANDOM = (*HADAMARD_FAMILIES, "multiscale", "fourier"), ("white", "pink")
_SETTLED_BY_IMPORT = ("pairs", "pair_order", "signed", "pattern_axis")
_USUAL_SIDES = (DEFAULT_SIZE[0], 32, 128)
_MOST = 5
# Options that fit less than this share as well as the best are no rivals.
_CLOSE = 0.75
# Sizes that fit this nearly alike give the same picture, so the more usual one is kept.
_TIE = 0.95


@dataclass(frozen=True)
class Suggestion:
    """`fit` only ranks the suggestions for one file."""

    options: ImportOptions
    fit: float


def suggest(
    importer: Importer, path: Path, options: ImportOptions, progress: Progress | None = None
) -> list[Suggestion]:
    """The best first, and none unless it fits clearly.

    Family, pairs, size, axis, column and whether this is a trace vary; the other options stay.
    """
    if scan_of(path):  # Its files say what was shown.
        return [Suggestion(options, clear_fit(importer.load_total(path, options).run))]
    sources = {
        source: importer.series(path, source).values[source.skip :]
        for source in _sources(importer, path, options)
    }
    traces = {
        source.replace(trace=True): values
        for source, values in sources.items()
        if len(values) and not source.is_trace and looks_continuous(values)
    }
    # Cutting traces and making random patterns are slow, so they wait until the rest has failed.
    rounds = [
        [
            (candidate, _shortened(candidate, len(values)))
            for source, values in tried.items()
            for candidate in _candidates(values, source, families)
        ]
        for tried, families in ((sources, _WAVES), (traces, _WAVES), (sources, _RANDOM))
    ]
    steps, found = itertools.count(), []
    for candidates in rounds:
        for candidate, shortened in candidates:
            if progress:
                progress(next(steps), sum(map(len, rounds)))
            found += filter(None, [_tried(importer, path, candidate, shortened)])
        if found:
            return _best(found)
    return []


def doubts_of(
    suggestions: Sequence[Suggestion], importer: Importer, path: Path, options: ImportOptions
) -> list[str]:
    """What the suggestions leave to the user: a choice of frame or column, or among themselves."""
    doubts = []
    try:
        importer.series(path, options)
    except SeveralCandidates as several:
        doubts.append(f"{several.fact}; each suggestion says which it takes.")
    if len(suggestions) > 1:
        doubts.append("These fit about equally well, so compare their pictures.")
    return doubts


def _tried(
    importer: Importer, path: Path, candidate: ImportOptions, shortened: ImportOptions
) -> Suggestion | None:
    try:
        imported = importer.load_total(path, shortened.replace(row_major=True))
    except ValueError:
        return None  # Most candidates do not even have the right number of patterns.
    is_cut_too_finely = imported.cuts and repeat_order(imported.run.readings, 2) == "each"
    if is_cut_too_finely or not (fit := clear_fit(imported.run)):
        return None
    settled = {name: getattr(imported.options, name) or None for name in _SETTLED_BY_IMPORT}
    return Suggestion(candidate.replace(**settled), fit)


def _best(found: list[Suggestion]) -> list[Suggestion]:
    """Each order once. The likelier columns, layouts and sizes come first in `found`."""
    # A trace of pairs may also be cut so as to skip every other pattern, and still seem to fit.
    found = [each for each in found if each.options.is_trace and each.options.paired] or found
    kept: dict[tuple[object, ...], Suggestion] = {}
    for each in found:
        earlier = kept.setdefault(order := (each.options.patterns, each.options.order), each)
        same_source = all(
            getattr(each.options, name) == getattr(earlier.options, name)
            for name in ("column", "key", "channels")
        )
        if each.fit * (_TIE if same_source else _CLOSE) > earlier.fit:
            kept[order] = each
    best = sorted(kept.values(), key=lambda each: -each.fit)[:_MOST]
    return [each for each in best if each.fit > _CLOSE * best[0].fit]


def _sources(importer: Importer, path: Path, options: ImportOptions) -> list[ImportOptions]:
    try:
        importer.series(path, options)
    except SeveralCandidates as several:
        sources = []
        for choice in several.choices:
            with suppress(ValueError):
                sources += _sources(importer, path, options.replace(**choice))
        return sources
    return [options]


def _candidates(
    values: np.ndarray, options: ImportOptions, families: Sequence[str]
) -> Iterator[ImportOptions]:
    if len(values) < FEWEST_READINGS:
        return
    is_given = options.pattern_file or options.order or options.is_stepped
    if is_given and families is _RANDOM:
        return
    # Until a trace is cut, neither the number of its readings nor their rhythm shows.
    found = options.count or (None if options.is_trace else len(values) // options.repeats)
    is_plain = not options.is_trace and options.repeats == 1
    steps = options.steps or (phase_steps(values) if is_plain and not options.split else None)
    if (steps or options.split) and families is _WAVES and not options.pattern_file:
        stepped = options.replace(patterns="fourier", steps=steps, signed=None)
        sizes = [options.size] if options.size else _fourier_sizes(found and found // (steps or 4))
        orders = [options.order] if options.order else FREQUENCY_ORDERS
        for size, order in itertools.product(sizes, orders):
            yield stepped.replace(size=size, order=order)
        if options.is_stepped:
            return
    unpaired = options.replace(pairs=None, pair_order=None, signed=None)
    either = [{"pairs": True, "pair_order": options.pair_order}, {}]
    for layout in _layouts(values[: options.count]) if is_plain else either:
        laid_out = unpaired.replace(**layout)
        count = found and found // (1 + laid_out.paired)
        sizes = [options.size] if options.size or is_given else _sizes(count)
        for size, family in itertools.product(sizes, [options.patterns] if is_given else families):
            rows, columns = size or DEFAULT_SIZE
            if count and not is_given and not _is_possible(str(family), count, rows * columns):
                continue
            # A square picture fits just as well transposed, so only the eye can tell.
            for transpose in [options.transpose] if rows == columns else [False, True]:
                yield laid_out.replace(patterns=family, size=size, transpose=transpose)


def _is_possible(family: str, count: int, pixels: int) -> bool:
    """Whether so many patterns or pairs of this family could give a picture, and can be judged."""
    # Without a fast transform, judging patterns of a million pixels takes too long.
    if family in _RANDOM or (family == "multiscale" and pixels.bit_count() > 1):
        return count * pixels <= MAX_PATTERN_VALUES
    if family in ("hadamard", *WHOLE_SET_FAMILIES):
        return count == pixels
    return count <= pixels * (2 if family == "fourier" else 1)


def _sizes(count: int | None) -> list[tuple[int, int]]:
    """The size for which this is a complete set, then the usual ones, or the next that holds it."""
    if count is None:
        return [(side, side) for side in (*_USUAL_SIDES, 16)]
    side, holding = math.isqrt(count), 1 << math.isqrt(count - 1).bit_length()
    sides = [*[side] * (side**2 == count), *_USUAL_SIDES, max(holding, *_USUAL_SIDES)]
    return [(side, side) for side in dict.fromkeys(sides)]


def _fourier_sizes(frequencies: int | None) -> list[tuple[int, int]]:
    """The size of which this is the whole spectrum or its half, or else the usual ones."""
    if not frequencies:
        return _sizes(None)
    for side in math.isqrt(frequencies), math.isqrt(2 * frequencies):
        if frequencies in (side**2, side**2 // 2 + 2 - side % 2):
            return [(side, side)]
    return _sizes(2 * frequencies)


def _layouts(values: np.ndarray) -> list[dict[str, Any]]:
    """A pattern and its complement add up to a constant, whatever the family."""
    order, differenced = next(iter(pair_orders(values)), None), looks_differenced(values)
    unpaired = {"signed": True} if differenced else {}
    if order == "interleaved":
        return [{"pairs": True}]
    if not order:
        # A plain object shows in few readings, but all on and all off are still the extremes.
        extremes_first = np.ptp(values[:2]) == np.nanmax(values) - np.nanmin(values)
        return [*[{"pairs": True}] * bool(extremes_first and not differenced), unpaired]
    # So do the halves of a complete natural order, if the object fills half of the field.
    is_square = math.isqrt(len(values)) ** 2 == len(values)
    return [{"pairs": True, "pair_order": order}, *[unpaired] * is_square]


def _shortened(options: ImportOptions, found: int) -> ImportOptions:
    """Only a family's first patterns are judged, so the others need not be made."""
    judged = JUDGED_READINGS if options.patterns in _RANDOM else JUDGED_WAVES
    in_order = options.pair_order != "halves" and options.repeats == 1 and not options.is_trace
    is_family = not (options.pattern_file or options.order)
    is_long = min(found, options.count or found) > judged
    return options.replace(count=judged) if is_long and in_order and is_family else options
