"""Pairs, differences and the order of repeats, where the options leave them to the readings."""

from contextlib import suppress

import numpy as np

from ...reconstruction.diagnosis.coverage import find_incomplete
from .arrangement import looks_differenced, pair_order, repeat_order
from .fit import is_balanced
from .imported import Attempt, Imported
from .options import ImportOptions

_PAIRED = {"interleaved": "one after the other", "halves": "in two halves"}


def settle_arrangement(light: np.ndarray, options: ImportOptions, attempt: Attempt) -> Imported:
    """`light` is the file's values after those skipped, less any dark level."""
    # A trace has yet to be cut, and frames to be parted.
    as_they_stand = not (options.is_trace or options.count or options.frame)
    order_is_open = as_they_stand and options.repeats > 1 and not options.repeat_order
    if order_is_open and repeat_order(light, options.repeats) == "whole":
        whole = settle_arrangement(light, options.replace(repeat_order="whole"), attempt)
        return whole.with_remark("The repeats agree as whole sets, and were read so.")
    return (
        _as_pairs(light, options, attempt, as_they_stand)
        or _as_differences(light, options, attempt)
        or attempt(options)
    )


def _as_pairs(
    light: np.ndarray, options: ImportOptions, attempt: Attempt, may_be_halves: bool
) -> Imported | None:
    if options.signed or options.pairs is False or options.pair_order or options.repeats > 1:
        return None
    order = None if options.is_trace else pair_order(light[: options.count])
    if not order or (order == "halves" and not may_be_halves):
        return None
    if options.pairs and order == "interleaved":
        return None
    with suppress(ValueError):  # The patterns have no room for complements.
        paired = attempt(options.replace(pairs=True, pair_order=order))
        # A complete natural order pairs off as well, if the object fills half of the field.
        if options.pairs or not find_incomplete(paired.run.patterns):
            return paired.with_remark(
                f"The readings pair off to a constant {_PAIRED[order]}, so they were taken as "
                "patterns and complements."
            )
    return None


def _as_differences(light: np.ndarray, options: ImportOptions, attempt: Attempt) -> Imported | None:
    if options.signed is not None or options.paired or not looks_differenced(light):
        return None
    with suppress(ValueError):
        signed = attempt(options.replace(signed=True))
        # Sparse patterns and rasters could not give such differences.
        if is_balanced(signed.run.planned_patterns):
            return signed.with_remark(
                "The readings swing around zero, so they were taken as signed differences."
            )
    return None
