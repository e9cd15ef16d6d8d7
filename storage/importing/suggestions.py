"""Find the options under which a file's readings fit best."""

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...reconstruction.catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from .fit import JUDGED_READINGS, fit_of, looks_differenced
from .importer import Importer
from .layout import DEFAULT_SIZE
from .options import ImportOptions
from .pattern_files import Progress
from .series import SeveralCandidates

NOTHING_FITS = (
    "No options make these readings fit; give the file of patterns with --patterns, or check "
    "--size, --seed and --skip."
)
_RANDOM = ("white", "pink")
_MOST = 5
_CLOSE = 12.0  # log-likelihood


@dataclass(frozen=True)
class Suggestion:
    """`fit` is a log-likelihood above that of unrelated numbers."""

    options: ImportOptions
    fit: float


def suggest(
    importer: Importer, path: Path, options: ImportOptions, progress: Progress = None
) -> list[Suggestion]:
    """The best first. Family, pairs, size, axis and column vary; the other options stay."""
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
            run = importer.load(path, tried).run
            fit = fit_of(run)
            # Naming the axis that is taken anyway changes nothing.
            if Suggestion(candidate.replace(pattern_axis=None), fit) not in found:
                found.append(Suggestion(candidate, fit))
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
        layout, count = {}, options.count
    else:
        layout = _layout(values[: options.count])
        count = options.count or len(values) // (1 + layout["pairs"])
    if options.pattern_file or options.order:
        families, sizes = [options.patterns], [options.size]
    else:
        families = [*HADAMARD_FAMILIES, "fourier", *_RANDOM]
        sizes = [options.size] if options.size else _sizes(count)
    # The number of readings cannot tell a square matrix's patterns from its pixels.
    axes = [None, "last"] if options.pattern_file and not options.pattern_axis else []
    for family, size, axis in itertools.product(families, sizes, axes or [options.pattern_axis]):
        if (
            family in WHOLE_SET_FAMILIES
            and size
            and not options.size
            and size[0] * size[1] != count
        ):
            continue
        # A square picture fits just as well transposed, so only the eye can tell.
        square = size is None or size[0] == size[1]
        for transpose in [options.transpose] if square else [False, True]:
            yield options.replace(
                patterns=family, size=size, transpose=transpose, pattern_axis=axis, **layout
            )


def _sizes(count: int | None) -> list[tuple[int, int]]:
    """The size for which this is a complete set, or else the usual ones."""
    side = math.isqrt(count or 0)
    usual = [DEFAULT_SIZE, (32, 32), (128, 128)]
    return list(dict.fromkeys([(side, side), *usual])) if side**2 == count else usual


def _layout(values: np.ndarray) -> dict[str, Any]:
    """A pattern and its complement add up to a constant, whatever the family."""
    even = values[: len(values) // 2 * 2]
    spreads = {
        "interleaved": _spread_of_sums(even[0::2], even[1::2]),
        "halves": _spread_of_sums(*np.split(even, 2)),
    }
    order = min(spreads, key=lambda name: spreads[name])
    pairs = spreads[order] < 0.4
    return {
        "pairs": pairs,
        "pair_order": order if pairs else "interleaved",
        "signed": not pairs and looks_differenced(values),
    }


def _spread_of_sums(first: np.ndarray, second: np.ndarray) -> float:
    """The variance of the sums over that of the differences, after any slow drift."""
    good = np.isfinite(first + second)
    sums, differences = np.diff((first + second)[good]), np.diff((first - second)[good])
    return float(sums.var() / differences.var()) if len(sums) > 4 and differences.any() else 1.0


def _shortened(importer: Importer, path: Path, options: ImportOptions) -> ImportOptions:
    """Only the first random patterns are judged, so the others need not be made."""
    plain = options.pair_order == "interleaved" and options.repeats == 1 and not options.is_trace
    found = len(importer.series(path, options).values) - options.skip
    if (
        options.patterns in _RANDOM
        and plain
        and min(found, options.count or found) > JUDGED_READINGS
    ):
        return options.replace(count=JUDGED_READINGS)
    return options
