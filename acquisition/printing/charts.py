"""Resolution charts as outlines, which print as finely as the printer can, and unstretched."""

import math
from typing import NamedTuple

import numpy as np

from ...drivers.simulation.charts import (
    STAR_RADIUS,
    STAR_SPOKES,
    USAF_SIDE,
    line_pairs_per_mm,
    usaf_rectangles,
)

_FINEST_GROUP = 4
"""Its bars are 31 to 18 µm wide, which is about one dot of a printer with 1,200 to the inch."""


class Chart(NamedTuple):
    shapes: list[np.ndarray]
    """The corners (x, y) of each bright part, in millimetres from the middle."""
    legend: str


def usaf_chart(side: float) -> Chart:
    """The largest chart with true group numbers that fits in a square of `side` millimetres."""
    group = math.ceil(math.log2(USAF_SIDE / 2 / side))
    layers = max(2, math.ceil((_FINEST_GROUP - group) / 2))
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    shapes = [box[:2] + square * box[2:] for box in usaf_rectangles(group, layers)]
    last = group + 2 * layers - 1
    return Chart(
        shapes,
        f"Groups {group} to {last}: {line_pairs_per_mm(group, 1):.3g} to "
        f"{line_pairs_per_mm(last, 6):.3g} line pairs/mm, by 2^(group + (element - 1) / 6). "
        "Check the finest bars under a lens.",
    )


def star_chart(side: float) -> Chart:
    radius, pitch = STAR_RADIUS * side, 2 * math.pi / STAR_SPOKES
    arcs = pitch * (np.arange(STAR_SPOKES)[:, None] + np.linspace(0, 0.5, 8))
    shapes = [np.r_[[(0, 0)], radius * np.c_[np.cos(arc), np.sin(arc)]] for arc in arcs]
    return Chart(
        shapes,
        f"{STAR_SPOKES} spokes: {1 / pitch:.3g} / r line pairs/mm at r mm from the middle, and "
        f"{1 / (pitch * radius):.3g} at the rim.",
    )


CHARTS = {"usaf": usaf_chart, "star": star_chart}
