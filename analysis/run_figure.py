"""Runs side by side, each solved by several methods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..common.progress import Progress
from ..reconstruction.picture_warning import warn_of
from ..storage import Run
from ..storage.files import PathLike
from .figures import Panel, check_figure_path, save_figure
from .figures.page import png_of
from .pictures import Recipe
from .runs import RunLike, as_list, as_run, channel_text, frame_text
from .solver import Solver


@dataclass(frozen=True, repr=False)
class Figure:
    """Pictures with colour and scale bars, above a caption. A notebook draws it."""

    panels: list[Panel]
    caption: str
    colour_map: str
    per_row: int

    def save(self, path: PathLike, force: bool = False) -> None:
        """Write it as PNG, SVG or PDF."""
        save_figure(path, self.panels, self.caption, None, self.colour_map, force, self.per_row)

    def __repr__(self) -> str:
        return f"<Figure of {', '.join(panel.title for panel in self.panels)}. {self.caption}>"

    def _repr_png_(self) -> bytes:
        return png_of(self.save)


def figure(
    runs: RunLike | Iterable[RunLike],
    methods: Sequence[Any] | str = ("tv",),
    out: PathLike | None = None,
    *,
    count: int | None = None,
    pixel_size: float | None = None,
    colour_map: str = "gray",
    force: bool = False,
    progress: Progress | None = None,
) -> Figure:
    """A labelled figure with a row for each run, and a picture by each method.

    Args:
        runs: A run or a list of them, or the paths of their files.
        methods: The image methods. A row begins with the truth if every run has one.
        out: A PNG, SVG or PDF file to write.
        count: Use only this many readings of each run.
        pixel_size: In millimetres, for the scale bars. By default each run's own.
        colour_map: The name of one of matplotlib's.
        force: Replace a file that ghostbench did not write.
        progress: Called as `progress(done, total)`.

    Example:
        figure(["monday.h5", "tuesday.h5"], methods=("tv", "dgi"), out="figure.svg")
    """
    if out:
        check_figure_path(out, force)
    loaded = [as_run(run).total for run in as_list(runs)]
    methods = [methods] if isinstance(methods, str) else methods
    with_truth = all(run.truth is not None for run in loaded)
    panels, captions, solver = [], [], Solver()
    for number, run in enumerate(loaded, 1):
        mark, size = f"({number}) " * (len(loaded) > 1), pixel_size or run.pixel_size
        captions.append(mark + caption_of(run, count))
        if with_truth and (truth := run.turned_truth) is not None:
            panels.append(Panel(f"{mark}Truth", truth, levels=(0, 1), pixel_size=size))
        for method in methods:
            picture = solver.solve(run, Recipe(method), count, progress)
            warn_of(f"{mark}{picture.method}: {warning}" for warning in picture.warnings)
            title = mark + picture.method + " (poor fit)" * picture.fit.doubtful
            panels.append(Panel(title, picture.values, picture.unit, pixel_size=size))
    drawn = Figure(panels, "\n".join(captions), colour_map, len(methods) + with_truth)
    if out:
        drawn.save(out, force)
    return drawn


def caption_of(run: Run, count: int | None = None) -> str:
    """What was scanned, when, and with how many of which patterns."""
    patterns, count = run.planned_patterns, len(run.readings[:count])
    rows, columns = patterns.image_shape
    return (
        f"{run.label or 'Run'}, {run.started:%Y-%m-%d %H:%M}, {frame_text(run)}"
        f"{channel_text(run.total)}{run.source}. "
        f"{count:,} {patterns.family} patterns{' in pairs' if patterns.pairs else ''}, "
        f"{rows} x {columns} pixels ({count / (rows * columns):.1%})."
    )
