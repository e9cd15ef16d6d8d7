"""What readings show by themselves: that they are differences, pairs, repeats or channels."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

# Differences have half of their weight on each side of zero. Light with its dark level taken
# off has under a tenth below zero, even from a faint point that half the patterns miss.
_SHARE_OF_DIFFERENCES, _SHARE_OF_NOISE = 0.25, 0.1
_FEWEST_TO_JUDGE = 16
# Under Hadamard patterns the mean difference is the first pixel, and its standard error is the
# picture's root mean square. So this also caps what an offset can add to that pixel.
_STANDARD_ERRORS = 4
# Of unrelated numbers, 3 in 10 cancel to half their difference; 13 in 16 do once in 30,000 tries.
_SHARE_THAT_CANCELS = 0.8
# Only the largest swings stand above the noise of a real scan. In most orders they come first.
_LARGEST_SWINGS = 24
_STARTS_JUDGED = (128, 1024)
_STEADY_READINGS = 64  # over which the light hardly drifts
_COLOURS = re.compile(r"\b(?:r|g|b|red|green|blue)\b|\d ?nm\b", re.IGNORECASE)


def looks_differenced(values: np.ndarray) -> bool:
    """Whether the values swing around zero, as light cannot."""
    enough = int(np.count_nonzero(np.nan_to_num(values))) >= _FEWEST_TO_JUDGE
    return enough and _share_of_rarer_sign(values) > _SHARE_OF_DIFFERENCES


def centres_on_zero(values: np.ndarray) -> bool:
    """Whether the mean is zero, within its standard error."""
    values = values[np.isfinite(values)]
    return bool(abs(values.mean()) <= _STANDARD_ERRORS * values.std() / np.sqrt(len(values)))


def keeps_one_sign(values: np.ndarray) -> bool:
    """Whether the values stay on one side of zero apart from noise, as light does."""
    return _share_of_rarer_sign(values) < _SHARE_OF_NOISE


def _share_of_rarer_sign(values: np.ndarray) -> float:
    """By weight. Exact zeros, of which a coarse meter gives many, count for neither side."""
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values):
        return 0.0
    # A few coarse patterns would outweigh all the others.
    weights = np.abs(values).clip(max=np.quantile(np.abs(values), 0.75))
    share = float(weights[values < 0].sum() / weights.sum())
    return min(share, 1 - share)


def pair_orders(values: np.ndarray) -> list[str]:
    """The orders in which the values pair off to a constant, as patterns and complements do."""
    even = values[: len(values) // 2 * 2]
    ways = {"interleaved": (even[0::2], even[1::2]), "halves": np.split(even, 2)}
    return [name for name, sides in ways.items() if _cancel(*map(_swings, sides))]


def phase_steps(values: np.ndarray) -> int | None:
    """3 or 4, if each so many values add up to a constant, as a sinusoid's phase steps do."""
    if "interleaved" in pair_orders(values):
        return None
    for steps in (3, 4):
        first, *others = map(_swings, values[: len(values) // steps * steps].reshape(-1, steps).T)
        if _cancel(first, np.sum(others, axis=0)) and _cancel(others[0], first + sum(others[1:])):
            return steps
    return None


def repeat_order(values: np.ndarray, repeats: int) -> str | None:
    """`each` for A A B B or `whole` for A B A B, if the values agree in just one of these ways."""
    values = values[: len(values) // repeats * repeats]
    ways = {"each": values.reshape(-1, repeats).T, "whole": values.reshape(repeats, -1)}
    agreeing = [name for name, passes in ways.items() if _agree(passes)]
    return agreeing[0] if len(agreeing) == 1 else None


def _agree(passes: np.ndarray) -> bool:
    return rise_together(passes[0], passes[1]) and rise_together(passes[0], passes[-1])


def looks_continuous(values: np.ndarray) -> bool:
    """Whether each value is like the last, as in a trace or a meter's log."""
    # A recording may begin long before the scan, so it is judged from its largest step on.
    start = np.nan_to_num(np.abs(np.diff(values, prepend=values[:1]))).argmax()
    busy = values[max(0, min(start - _STEADY_READINGS // 2, len(values) - max(_STARTS_JUDGED))) :]
    return rise_together(busy[:-1], busy[1:])


def are_channels(columns: Sequence[np.ndarray], names: Sequence[str] = ()) -> bool:
    """Whether columns are colours or wavelengths, each with its own reading of every pattern."""
    if len(columns) < 2 or len({len(column) for column in columns}) > 1:
        return False
    if names and all(_COLOURS.search(name.replace("_", " ")) for name in names):
        return True
    # The columns of a picture are alike too, but a picture is about as wide as it is tall.
    is_slim = len(columns[0]) > 4 * len(columns)
    neighbours = list(pairwise(columns))[:: 1 + len(columns) // _FEWEST_TO_JUDGE]
    return is_slim and 2 * sum(rise_together(*two) for two in neighbours) > len(neighbours)


def rise_together(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the largest swings of two series agree, once both are scaled to one spread."""
    if len(first) < _FEWEST_TO_JUDGE:
        return False
    first, second = (
        side / (np.nan_to_num(side).std() or 1) for side in map(_swings, (first, second))
    )
    return _cancel(first, -second)


def _swings(values: np.ndarray) -> np.ndarray:
    """The first values, less their typical level at the time."""
    values = values[: max(_STARTS_JUDGED)].astype(float)
    for block in np.array_split(values, max(1, len(values) // _STEADY_READINGS)):
        finite = block[np.isfinite(block)]
        # The median of a point's readings, which take two values, would be one of them.
        block -= np.quantile(finite, [0.25, 0.75]).mean() if len(finite) else 0
    return values


def _cancel(first: np.ndarray, second: np.ndarray) -> bool:
    return any(_largest_cancel(first[:count], second[:count]) for count in _STARTS_JUDGED)


def _largest_cancel(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether most of the largest swings are opposite in the two series.

    They are counted and not summed, since one or two coarse patterns would decide any sum.
    """
    good = np.isfinite(first + second)
    first, second = first[good], second[good]
    if len(first) < _FEWEST_TO_JUDGE:
        return False
    judged = min(max(_FEWEST_TO_JUDGE, len(first) // 8), _LARGEST_SWINGS)
    largest = np.argsort(np.hypot(first, second))[-judged:]
    cancelling = np.abs(first + second) < np.abs(first - second) / 2
    return bool(cancelling[largest].mean() > _SHARE_THAT_CANCELS)
