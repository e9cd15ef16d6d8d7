"""Where a trace was cut: the whole of it, and its first and last readings up close."""

import numpy as np

from ...storage.files import PathLike
from ...storage.importing.trace import Cuts
from .page import page

_CLOSE_UP = 16


def save_cuts(path: PathLike, cuts: Cuts, unit: str, force: bool = False) -> None:
    starts, stops = cuts.spans
    readings, count = cuts.readings, len(starts)
    caption = "Orange marks the samples of each reading, at its value."
    with page(path, 9, 5, caption, force, 150, unit) as figure:
        axes = figure.subplot_mosaic([["whole", "whole"], ["first", "last"]])
        step = max(1, len(cuts.trace) // 20_000)
        axes["whole"].plot(np.arange(0, len(cuts.trace), step), cuts.trace[::step], lw=0.3)
        axes["whole"].axvspan(starts[0], stops[-1], color="C1", alpha=0.15)
        axes["whole"].set(title=f"{count} readings", ylabel=unit)
        for name, part in (("first", slice(_CLOSE_UP)), ("last", slice(-_CLOSE_UP, None))):
            margin = int(3 * cuts.period)
            first, last = starts[part][0] - margin, stops[part][-1] + margin
            samples = np.arange(max(first, 0), min(last, len(cuts.trace)))
            axes[name].plot(samples, cuts.trace[samples], lw=0.8, drawstyle="steps-mid")
            axes[name].hlines(readings[part], starts[part] - 0.5, stops[part] - 0.5, "C1", lw=4)
            axes[name].set(title=f"The {name} readings", xlabel="Sample", ylabel=unit)
