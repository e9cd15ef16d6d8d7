"""Pairs, differences and orders, where the options leave them to the readings.

A rhythm in the readings only proposes a layout: flicker, or a spot in a corner under Hadamard
patterns, has the same rhythm as pairs. The layout is taken if it also gives the likelier picture.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...common.messages import Message
from ...reconstruction.bench_model.coverage import find_incomplete
from .arrangement import centres_on_zero, looks_differenced, pair_orders, repeat_order
from .fit import clear_fit, gives_likelier_picture, is_balanced
from .imported import Attempt, Imported
from .options import ImportOptions

_PAIRED = {"interleaved": "one after the other", "halves": "in two halves"}
_SIGNED = (
    "The readings swing around zero, so they were taken as signed differences. If they are light "
    "from an AC-coupled detector, or less its mean, that halves the picture's values."
)


def settle_arrangement(light: np.ndarray, options: ImportOptions, attempt: Attempt) -> Imported:
    """`light` is the file's values after those skipped, less any dark level."""
    best, remarks = try_options(attempt, options, {}), []
    for changes, remark in _other_orders(light, options):
        other = try_options(attempt, options, changes)
        if other and (best is None or _is_better(other, best)):
            best, remarks = other, [remark]
    if signed := _as_differences(light, best, options, attempt):
        best, remarks = signed, [*remarks, _SIGNED]
    # Where no layout matches in number, the options as given are refused with their remedy.
    return (best or attempt(options)).with_remarks(*remarks)


def settle_order(plain: Imported, attempt: Attempt, path: Path, column: str) -> Imported:
    """Take the order from a column beside the readings, if that gives the clearer picture."""
    ordered = try_options(attempt, plain.options, {"order": path, "order_key": column})
    fit = clear_fit(plain.run)
    if ordered and clear_fit(ordered.run) > fit:
        return ordered.with_remarks(f"Took the order of the patterns from column {column}.")
    advice = "Column {name} was not used; if it lists the patterns, set {order} to this file and "
    warning = Message(advice + "{order_key:{name}}.", name=column)
    return plain if fit else plain.with_warning(warning)


def try_options(
    attempt: Attempt, options: ImportOptions, changes: dict[str, Any]
) -> Imported | None:
    """The import with these changes, or None if it is refused."""
    with suppress(ValueError):
        return attempt(options.replace(**changes))
    return None


def _other_orders(
    light: np.ndarray, options: ImportOptions
) -> Iterator[tuple[dict[str, Any], str]]:
    """The options that the readings' rhythm proposes, each with the remark that says so."""
    if options.is_trace:
        return  # It has yet to be cut into readings.
    is_whole_file = not (options.count or options.frame)
    if options.repeats > 1:
        is_open = is_whole_file and not options.repeat_order
        if is_open and repeat_order(light, options.repeats) == "whole":
            yield {"repeat_order": "whole"}, "The repeats agree as whole sets, and were read so."
        return
    if options.signed or options.split or options.pairs is False or options.pair_order:
        return
    for order in pair_orders(light[: options.count]):
        if is_whole_file if order == "halves" else not options.pairs:
            remark = (
                f"The readings pair off to a constant {_PAIRED[order]}, so they were taken as "
                "patterns and complements."
            )
            yield {"pairs": True, "pair_order": order}, remark


def _is_better(other: Imported, best: Imported) -> bool:
    # A complete natural order pairs off as well, if the object fills half of the field.
    if find_incomplete(other.run.patterns) and not find_incomplete(best.run.patterns):
        return False
    return gives_likelier_picture(other.run, best.run)


def _as_differences(
    light: np.ndarray, as_light: Imported | None, given: ImportOptions, attempt: Attempt
) -> Imported | None:
    options = as_light.options if as_light else given
    if options.signed is not None or options.paired or options.is_stepped:
        return None
    # Differences have no offset, so any that the readings have would end up in the picture.
    if not (looks_differenced(light) and centres_on_zero(light)):
        return None
    signed = try_options(attempt, options, {"signed": True})
    # Sparse patterns and rasters could not give such differences.
    if not signed or not is_balanced(signed.run.planned_patterns):
        return None
    # Where the set holds its own complements, as Fourier's does, these are other patterns.
    if as_light and as_light.run.patterns.pairs:
        return signed if gives_likelier_picture(signed.run, as_light.run) else None
    return signed
