"""Resolution charts: the USAF 1951 target and the Siemens star."""

import numpy as np

USAF_SIDE = 32
"""The chart's width and height, in bars of its coarsest element."""
STAR_SPOKES = 36
STAR_RADIUS = 0.47
"""As a share of the chart's side."""

_OBJECT_SIDE = 512
_SUBSAMPLES = 4
# Of a pair of groups, and of the free room for the next pair, in the terms of `_two_groups`.
_MIDDLE, _ROOM_INSIDE = np.array([(13, 10.6, 0, 0), (15, 12, 0, 0)])
# Three blocks wide and five high, row by row.
_DIGITS = {
    "0": "### #.# #.# #.# ###",
    "1": ".#. ##. .#. .#. ###",
    "2": "### ..# ### #.. ###",
    "3": "### ..# ### ..# ###",
    "4": "#.# #.# ### ..# ..#",
    "5": "### #.. ### ..# ###",
    "6": "### #.. ### #.# ###",
    "7": "### ..# ..# ..# ..#",
    "8": "### #.# ### #.# ###",
    "9": "### #.# ### ..# ###",
    "-": "... ... ### ... ...",
}

Rectangle = tuple[float, float, float, float]
"""Left, top, width and height."""


def line_pairs_per_mm(group: int, element: int) -> float:
    """Of an element of the USAF 1951 target, as MIL-STD-150A defines them.

    >>> round(line_pairs_per_mm(2, 3), 2)
    5.04
    """
    return 2 ** (group + (element - 1) / 6)


def usaf_rectangles(group: int, layers: int) -> np.ndarray:
    """The bars and numbers of `layers` pairs of groups, from `group` to the finer ones inside.

    They are rows of left, top, width and height, in millimetres from the chart's middle.
    """
    drawn, middle = [], np.zeros(4)
    for coarser in range(group, group + 2 * layers, 2):
        bar = 1 / (2 * line_pairs_per_mm(coarser, 1))
        drawn.append(middle + (np.array(_two_groups(coarser)) - _MIDDLE) * bar)
        middle = middle + (_ROOM_INSIDE - _MIDDLE) * bar
    return np.concatenate(drawn)


def _two_groups(group: int) -> list[Rectangle]:
    """In bars of the first element. That one is at the lower right, and the rest are on the left.

    The next group runs down the right.
    """
    side = 5 * 2 ** (-1 / 6)
    drawn = [(13.5, 0, side, side), *_element(14, 20, 1, True), *_number(1, 27.3, 22.5, 0.45)]
    drawn += _number(group, 5, -2.6, 0.55) + _number(group + 1, 23, -2.1, 0.4)
    top = 0.0
    for element in range(2, 7):
        bar = 1 / line_pairs_per_mm(0, element)
        drawn += _element(0, top, bar, False) + _number(element, -1.4, top + 2.5 * bar, 0.45 * bar)
        top += 7.2 * bar
    top = 0.0
    for element in range(1, 7):
        bar = 1 / line_pairs_per_mm(1, element)
        drawn += _element(26 - 12 * bar, top, bar, True)
        drawn += _number(element, 27.3, top + 2.5 * bar, 0.6 * bar)
        top += 7.2 * bar
    return drawn


def _element(left: float, top: float, bar: float, upright_first: bool) -> list[Rectangle]:
    """Three upright bars and three level ones, each five times as long as it is wide."""
    upright, level = (left, left + 7 * bar) if upright_first else (left + 7 * bar, left)
    steps = 2 * bar * np.arange(3)
    return [(upright + x, top, bar, 5 * bar) for x in steps] + [
        (level, top + y, 5 * bar, bar) for y in steps
    ]


def _number(value: int, x: float, y: float, block: float) -> list[Rectangle]:
    """Block digits around (x, y)."""
    rows = [".".join(row) for row in zip(*(_DIGITS[d].split() for d in str(value)), strict=True)]
    left, top = x - block * len(rows[0]) / 2, y - block * 2.5
    return [
        (left + column * block, top + row * block, block, block)
        for row, marks in enumerate(rows)
        for column, mark in enumerate(marks)
        if mark == "#"
    ]


def usaf_object() -> np.ndarray:
    """Groups 0 to 3, bright on black. The labels are true where the field is 16 mm wide."""
    edges = np.linspace(-USAF_SIDE / 4, USAF_SIDE / 4, _OBJECT_SIDE + 1)

    def covered(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        reached = (edges - starts[:, None]).clip(0, lengths[:, None])
        return np.diff(reached) / (edges[1] - edges[0])

    left, top, width, height = usaf_rectangles(0, 2).T
    return (covered(top, height).T @ covered(left, width)).clip(0, 1)


def star_object() -> np.ndarray:
    """Bright spokes on black, which are as wide as their gaps."""
    side = _OBJECT_SIDE * _SUBSAMPLES
    x = ((np.arange(side) + 0.5) / side - 0.5).astype(np.float32)
    spokes = np.sin(STAR_SPOKES * np.arctan2(x[:, None], x)) > 0
    bright = spokes & (np.hypot(x[:, None], x) < STAR_RADIUS)
    return bright.reshape(_OBJECT_SIDE, _SUBSAMPLES, _OBJECT_SIDE, _SUBSAMPLES).mean(axis=(1, 3))
