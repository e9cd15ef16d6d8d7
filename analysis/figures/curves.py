"""Scores against the sampling ratio."""

import math
from collections.abc import Mapping, Sequence

from numpy.typing import ArrayLike

from ...storage.files import PathLike
from .page import page

_MARKERS = "os^Dv<>p"


def save_curves(
    path: PathLike,
    percents: Sequence[float],
    curves: Mapping[str, Mapping[str, ArrayLike]],
    caption: str = "",
    force: bool = False,
) -> None:
    """`curves[name][score]` has a value for each of `percents`. Each score gets a panel."""
    from matplotlib.lines import Line2D

    titles = dict.fromkeys(title for scores in curves.values() for title in scores)
    rows = math.ceil(len(titles) / 2)
    height = max(3.2 * rows, 0.19 * len(curves) + 0.3)
    with page(path, 9, height, caption, force, 200, "".join(curves)) as figure:
        panels = {title: figure.add_subplot(rows, 2, k) for k, title in enumerate(titles, 1)}
        legend = []
        for index, (name, scores) in enumerate(curves.items()):
            colour, marker = f"C{index % 10}", _MARKERS[index % len(_MARKERS)]
            legend.append(Line2D([], [], color=colour, marker=marker, label=name))
            for title, values in scores.items():
                panels[title].plot(percents, values, color=colour, marker=marker)
        for title, axes in panels.items():
            axes.set(xscale="log", xlabel="Readings over pixels (%)", ylabel=title)
            ticks = percents[:: math.ceil(len(percents) / 7)]
            axes.set_xticks(ticks, [f"{percent:.3g}" for percent in ticks])
            axes.minorticks_off()
            axes.grid(alpha=0.3)
        figure.legend(handles=legend, loc="outside right upper", frameon=False)
