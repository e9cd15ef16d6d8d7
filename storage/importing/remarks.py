"""What to tell the user about an import: what was done, and what was assumed or looks wrong."""

import math
from collections.abc import Iterator

import numpy as np

from ...common.messages import Message
from ..run import Run
from .arrangement import pair_orders, phase_steps, repeat_order, rise_together
from .layout import OWN_FOURIER, Shown
from .options import ImportOptions
from .series import Series
from .trace import Cuts

# A dark level or a noise this many times the largest reading is in another unit.
_FAR_ABOVE = 10
_MOST_REPEATS_SOUGHT = 32


def remarks_on(values: np.ndarray, count: int, shown: Shown, cuts: Cuts | None) -> Iterator[str]:
    """`values` are all the readings, of which `count` a pass were used."""
    complete, found, used = shown.complete, len(values), count * shown.options.repeats
    if cuts:
        yield (
            f"Cut the trace every {cuts.period:.4g} samples from sample {cuts.edges[0]:.0f}, "
            f"using {cuts.window[0]:g} to {cuts.window[1]:g} of each period."
        )
    if missing := int(np.isnan(values[:used]).sum()):
        yield f"{missing} missing reading(s) keep their places."
    if found > used:
        yield f"Left out the last {found - used} readings."
    if complete and count < complete:
        yield f"These are the first {count} of the set's {complete} patterns."
    if shown.phases is not None:
        yield (
            f"Turned {count} readings, {shown.phases.steps} at each frequency, into Fourier "
            "coefficients, which the run holds in their place."
        )


def warnings_about(values: np.ndarray, run: Run, series: Series, shown: Shown) -> Iterator[str]:
    yield from _about_units(values, series, shown.options)
    yield from _about_the_set(run, shown)
    repeats, order = shown.options.repeats, shown.options.repeat_order
    if repeats > 1 and not order and not repeat_order(values, repeats):
        yield (
            Message(
                "The readings do not show the order of the repeats, so A A B B was assumed; set "
                "{repeat_order:whole} for A B A B, or {repeat_order:each} if it is right."
            )
        )


def doubt_of_arrangement(values: np.ndarray, run: Run, shown: Shown) -> str:
    options, patterns = shown.options, run.planned_patterns
    if options.repeats > 1:
        found = repeat_order(values, options.repeats)
        if found and found != (options.repeat_order or "each"):
            return Message(
                "The repeats agree only in the other order; set {repeat_order:{found}}.",
                found=found,
            )
        return ""
    if options.is_stepped:
        steps = None if options.signed else phase_steps(values)
        if steps and steps != (options.steps or 4):
            return Message("Each {n} readings add up to a constant; set {steps:{n}}.", n=steps)
        return ""
    # A complete set has no room for repeats or complements; its object is merely one-sided.
    has_room = len(patterns) != shown.complete and options.patterns != "raster"
    if has_room and (doubt := _doubt_of_repeats(values)):
        return doubt
    found = pair_orders(values)
    if not patterns.pairs:
        if found and has_room:
            option = "{pairs}" if found[0] == "interleaved" else "{pair_order:halves}"
            return "The readings pair off to a constant; set " + Message(option + ".")
    elif found and (options.pair_order or "interleaved") not in found:
        return Message(
            "The readings pair off only in the other order; set {pair_order:{other}}.",
            other=found[0],
        )
    elif not found and rise_together(values[0:-1:2], values[1::2]):
        return Message(
            "Each two readings rise and fall together, unlike a pattern and its complement; check "
            "{pairs} and {column}, unless the light flickered."
        )
    return ""


def _doubt_of_repeats(values: np.ndarray) -> str:
    """A part of a set may be of any length, so only the values show that it was shown again."""
    for times in range(_MOST_REPEATS_SOUGHT, 1, -1):
        order = None if len(values) % times else repeat_order(values, times)
        if order:
            frames = Message(", or {frame} with {count:{n}}.", n=len(values) // times)
            doubt = Message("The readings seem to repeat {n} times; set {repeats:{n}}", n=times)
            return doubt + (frames if order == "whole" else ".")
    return ""


def _about_units(values: np.ndarray, series: Series, options: ImportOptions) -> Iterator[str]:
    largest = np.fmax.reduce(np.abs(values))
    for option, level in (("{dark:{n:g}}", options.dark), ("{noise:{n:g}}", options.noise)):
        if level and series.doubtful:
            # Only beside such a level does the factor of 1000 change the picture.
            other = "comma" if "." in series.doubtful else "point"
            yield (
                Message(option, n=level)
                + f" is in the unit in which {series.doubtful} is a decimal; "
                + Message("set {decimal:{other}} if that number is in thousands.", other=other)
            )
        if level and abs(level) > _FAR_ABOVE * largest:
            yield Message(option, n=level) + (
                f" is far above the largest reading, {largest:g}; give it in "
                f"{series.unit or 'the unit of the readings'}."
            )


def _about_the_set(run: Run, shown: Shown) -> Iterator[str]:
    options, patterns = shown.options, run.planned_patterns
    if options.patterns == "fourier" and not options.is_stepped:
        yield "Check the picture: " + OWN_FOURIER
    elif options.order and not options.order_file:
        yield (
            f"Check the picture: programs differ in what they call the {options.order} order; "
            + (Message("a file of the frequencies as {order} leaves no doubt."))
        )
    whole = math.prod(shown.size) if options.is_stepped else shown.complete
    if options.size is None and options.pattern_file is None and len(patterns) != whole:
        waves = len(patterns) // (1 + patterns.pairs)
        side = math.isqrt(waves)
        is_square = shown.complete and side**2 == waves
        remedy = "{size:{side}} if they are a complete set." if is_square else "{size} for another."
        yield (
            f"The readings do not show the size, so {shown.size[0]} x {shown.size[1]} was "
            "assumed; set " + Message(remedy, side=side)
        )
