"""Find the options under which a file's readings fit best."""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...common.messages import Message
from ...common.progress import Progress
from ...reconstruction.bench_model.coverage import find_incomplete
from ...reconstruction.catalog import HADAMARD_FAMILIES
from .arrangement import looks_differenced, pair_orders
from .bench_programs import scan_of
from .fit import JUDGED_READINGS, fit_of
from .importer import Importer
from .layout import DEFAULT_SIZE
from .options import ImportOptions
from .series import SeveralCandidates

NOTHING_FITS = Message(
    "No options make these readings fit; give the file of patterns with {patterns}, or check "
    "{size}, {seed} and {skip}."
)
_RANDOM = ("white", "pink")
_SETTLED_BY_IMPORT = ("pairs", "pair_order", "signed", "pattern_axis")
_MOST = 5
_CLOSE = 12.0  # log-likelihood


@dataclass(frozen=True)
class Suggestion:
    """`fit` is a log-likelihood above that of unrelated numbers."""

    options: ImportOptions
    fit: float


def suggest(
    importer: Importer, path: Path, options: ImportOptions, progress: Progress | None = None
) -> list[Suggestion]:
    """The best first. Family, pairs, size, axis and column vary; the other options stay."""
    if scan_of(path):  # Its files say what was shown.
        return [Suggestion(options, fit_of(importer.load_total(path, options).run))]
    candidates = [
        candidate
        for source in _sources(importer, path, options)
        for candidate in _candidates(importer.series(path, source).values, source)
    ]
    found: list[Suggestion] = []
    for done, candidate in enumerate(candidates):
        if progress:
            progress(done, len(candidates))
        # Most candidates do not even have the right number of patterns.
        with suppress(ValueError):
            tried = _shortened(importer, path, candidate).replace(row_major=True)
            imported = importer.load_total(path, tried)
            # Any readings look like the first few of an order that gives no picture.
            if not (options.pattern_file or options.order) and find_incomplete(
                imported.run.patterns
            ):
                continue
            settled = {name: getattr(imported.options, name) or None for name in _SETTLED_BY_IMPORT}
            suggestion = Suggestion(candidate.replace(**settled), fit_of(imported.run))
            if suggestion not in found:
                found.append(suggestion)
    found.sort(key=lambda suggestion: -suggestion.fit)
    return [suggestion for suggestion in found[:_MOST] if suggestion.fit > found[0].fit / 2]


def close_call(suggestions: list[Suggestion]) -> str:
    """A warning, if the readings hardly favour the best family over another."""
    rivals = dict.fromkeys(
        str(each.options.patterns) for each in suggestions if each.fit > suggestions[0].fit - _CLOSE
    )
    if len(rivals) < 2:
        return ""
    return f"These fit about equally well, so compare their pictures: {', '.join(rivals)}."


def choice_made(importer: Importer, path: Path, options: ImportOptions) -> str:
    """A warning, if the suggestions had to choose among frames, columns or variables."""
    try:
        importer.series(path, options)
    except SeveralCandidates as several:
        return f"{several.fact}; each suggestion says which it takes."
    return ""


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


def _candidates(values: np.ndarray, options: ImportOptions) -> Iterator[ImportOptions]:
    values = values[options.skip :]
    if options.is_trace or options.repeats > 1:
        yield from _sets(options, options.count)
        return
    for layout in _layouts(values[: options.count]):
        laid_out = options.replace(**{"pairs": None, "pair_order": None, "signed": None} | layout)
        yield from _sets(laid_out, options.count or len(values) // (1 + laid_out.paired))


def _sets(options: ImportOptions, count: int | None) -> Iterator[ImportOptions]:
    if options.pattern_file or options.order:
        families, sizes = [options.patterns], [options.size]
    else:
        families = [*HADAMARD_FAMILIES, "multiscale", "fourier", *_RANDOM]
        sizes = [options.size] if options.size else _sizes(count)
    for family, size in itertools.product(families, sizes):
        # A square picture fits just as well transposed, so only the eye can tell.
        square = size is None or size[0] == size[1]
        for transpose in [options.transpose] if square else [False, True]:
            yield options.replace(patterns=family, size=size, transpose=transpose)


def _sizes(count: int | None) -> list[tuple[int, int]]:
    """The size for which this is a complete set, or else the usual ones."""
    side = math.isqrt(count or 0)
    usual = [DEFAULT_SIZE, (32, 32), (128, 128)]
    return list(dict.fromkeys([(side, side), *usual])) if side**2 == count else usual


def _layouts(values: np.ndarray) -> list[dict[str, Any]]:
    """A pattern and its complement add up to a constant, whatever the family."""
    order, differenced = next(iter(pair_orders(values)), None), looks_differenced(values)
    unpaired = {"signed": True} if differenced else {}
    # A plain object shows in few readings, but all on and all off are still the extremes.
    extremes_first = len(values) > 2 and np.ptp(values[:2]) == np.nanmax(values) - np.nanmin(values)
    if order == "interleaved" or (extremes_first and not order and not differenced):
        return [{"pairs": True}]
    if not order:
        return [unpaired]
    # So do the halves of a complete natural order, if the object fills half of the field.
    is_square = math.isqrt(len(values)) ** 2 == len(values)
    return [{"pairs": True, "pair_order": order}, *[unpaired] * is_square]


def _shortened(importer: Importer, path: Path, options: ImportOptions) -> ImportOptions:
    """Only the first random patterns are judged, so the others need not be made."""
    plain = options.pair_order != "halves" and options.repeats == 1 and not options.is_trace
    found = len(importer.series(path, options).values) - options.skip
    if (
        options.patterns in _RANDOM
        and plain
        and min(found, options.count or found) > JUDGED_READINGS
    ):
        return options.replace(count=JUDGED_READINGS)
    return options
