"""Pages of targets with rulers. Lengths are millimetres, from the top left corner."""

import itertools
import math
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...analysis.figures.fonts import wrap
from ...analysis.figures.page import drawing
from ...analysis.saved import Saved
from ...drivers.bench import BenchConfig
from ...storage.files import PathLike
from ...storage.images import resize, to_bytes
from ...storage.marks import MARK
from ...storage.outputs import check_output, write_output
from .. import Station
from ..scanning import as_bench
from .plan import PrintPlan
from .targets import Targets, targets_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PAPERS = {"a4": (210, 297), "letter": (215.9, 279.4), "a3": (297, 420)}
_INCH = 25.4
_MARGIN = 10
_RULER_ROOM = 10
_RULER = 100
_TICK = 2.5
_LABEL_ROOM = 5
_NARROWEST_CELL = 30
_DOTS_PER_MM = 1200 / _INCH
_FEWEST_DOTS, _MOST_DOTS = 1000, 4096
_NOTE = "Print at 100 % (actual size), not fitted to the page. Both rulers must measure 100 mm."


class _Layout(NamedTuple):
    paper: tuple[float, float]
    centres: list[tuple[float, float]]
    """Where the targets of one page go."""


def print_target(
    target: PathLike,
    out: PathLike,
    *,
    bench: Station | BenchConfig | PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> Saved:
    """Save a target as a PDF that prints at its true size.

    Args:
        target: A built-in target, an image file, "digits" or "outline".
        out: The PDF.
        bench: The bench whose field the target fills, unless `width` or `height` is given.
        force: Replace a file that ghostbench did not write.
        settings: Those of `PrintPlan`, such as `width` in millimetres, `negative` and `paper`.

    Example:
        print_target("nupt", "nupt.pdf", width=32)
    """
    plan = PrintPlan(target=str(target), **settings)
    if Path(out).suffix.lower() != ".pdf":
        raise ValueError(f"Targets are saved as PDF; end the name of {out} in .pdf.")
    check_output(out, force)
    with nullcontext(bench) if isinstance(bench, Station) else Station(as_bench(bench)) as station:
        targets = targets_of(plan, station)
    paper, centres = _layout(plan, targets)
    from matplotlib.backends.backend_pdf import PdfPages

    names = list(targets.pictures)
    pages = [names[first : first + len(centres)] for first in range(0, len(names), len(centres))]
    with (
        write_output(out, force) as temporary,
        drawing("".join(names)),
        PdfPages(temporary, metadata={"Creator": MARK}) as pdf,
    ):
        for page in pages:
            figure, axes = _ruled_page(*paper)
            for name, centre in zip(page, centres, strict=False):
                _draw_target(axes, targets, name, centre, plan)
            if targets.chart:
                _write(axes, paper[0] / 2, paper[1] - _MARGIN + 1.5, targets.chart.legend)
            pdf.savefig(figure, facecolor="white")
    summary = f"{_dimensions(targets)} on {len(pages)} page{'s' * (len(pages) > 1)}. {_NOTE}"
    return Saved([Path(out)], f"{summary} {targets.chart.legend}" if targets.chart else summary)


def _dimensions(targets: Targets) -> str:
    return f"{targets.width:.4g} mm wide and {targets.height:.4g} mm high"


def _layout(plan: PrintPlan, targets: Targets) -> _Layout:
    """Upright, unless a page on its side holds more of the targets."""
    around = 2 * (plan.border + _TICK + 1)
    width = max(targets.width + around, _NARROWEST_CELL)
    height = targets.height + around + _LABEL_ROOM
    start = _MARGIN + _RULER_ROOM
    layouts = []
    for paper in (_PAPERS[plan.paper], _PAPERS[plan.paper][::-1]):
        across = math.floor((paper[0] - start - _MARGIN) / width)
        down = math.floor((paper[1] - start - _MARGIN - _LABEL_ROOM) / height)
        centres = [
            (start + (column + 0.5) * width, start + (row + 0.5) * height - _LABEL_ROOM / 2)
            for row, column in itertools.product(range(down), range(across))
        ]
        layouts.append(_Layout(paper, centres[: len(targets.pictures)]))
    best = max(layouts, key=lambda layout: len(layout.centres))
    if not best.centres:
        raise ValueError(
            f"A target {_dimensions(targets)} does not fit on {plan.paper} paper with its border "
            "and the rulers; make it smaller, or choose larger paper."
        )
    return best


def _ruled_page(width: float, height: float) -> tuple[Figure, Axes]:
    from matplotlib.figure import Figure

    figure = Figure((width / _INCH, height / _INCH))
    figure.set_layout_engine("none")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    # One ruler each way: printers scale differently along and across the feed.
    steps = np.arange(_RULER + 1)
    along = _MARGIN + _RULER_ROOM + steps
    ends = _MARGIN + 1.5 + (steps % 5 == 0) + (steps % 10 == 0)
    axes.vlines(along, _MARGIN, ends, colors="black", lw=0.4)
    axes.hlines(along, _MARGIN, ends, colors="black", lw=0.4)
    for step in range(0, _RULER + 1, 10):
        for x, y in itertools.permutations((along[step], _MARGIN + 6)):
            _write(axes, x, y, str(step))
    _write(axes, width / 2, height - _MARGIN - 1.5, _NOTE)
    return figure, axes


def _draw_target(
    axes: Axes, targets: Targets, name: str, centre: tuple[float, float], plan: PrintPlan
) -> None:
    width, height, border = targets.width, targets.height, plan.border
    left, top = centre[0] - width / 2, centre[1] - height / 2
    right, bottom = left + width, top + height
    if border:
        xs = np.array([left - border, right + border])
        axes.fill_between(xs, top - border, bottom + border, color="black", lw=0, zorder=-1)
    axes.imshow(
        _dots(targets.pictures[name], width, height),
        "gray",
        vmin=0,
        vmax=255,
        extent=(left, right, bottom, top),
        aspect="auto",
        interpolation="none",
    )
    if chart := targets.chart:
        from matplotlib.collections import PolyCollection

        shapes = [np.add(centre, shape * (-1 if plan.mirror else 1, 1)) for shape in chart.shapes]
        colour = "black" if plan.negative else "white"
        axes.add_collection(PolyCollection(shapes, facecolor=colour, lw=0), autolim=False)
    boxes = [((0, 0, 1, 1), _TICK), *([(targets.outline, _TICK / 2)] if targets.outline else [])]
    for (down, across, tall, wide), length in boxes:
        xs = left + width * np.array([across, across + wide])
        ys = top + height * np.array([down, down + tall])
        near, far = border + 0.5, border + 0.5 + length
        for sign, x, y in ((-1, left, top), (1, right, bottom)):
            axes.vlines(xs, y + sign * near, y + sign * far, colors="black", lw=0.4)
            axes.hlines(ys, x + sign * near, x + sign * far, colors="black", lw=0.4)
    label = f"{wrap(name, max(width, _NARROWEST_CELL) / _INCH, 1, 6)}{', mirrored' * plan.mirror}"
    _write(
        axes, centre[0], bottom + border + _TICK + 3.2, f"{label}\n{width:.4g} × {height:.4g} mm"
    )


def _dots(picture: np.ndarray, width: float, height: float) -> np.ndarray:
    """The picture at no more than a printer's resolution.

    A coarse one is enlarged by repeating pixels, or the printer's driver would blur their edges.
    """
    rows, columns = (
        min(pixels, math.ceil(length * _DOTS_PER_MM), _MOST_DOTS)
        for pixels, length in zip(picture.shape, (height, width), strict=True)
    )
    dots = to_bytes(resize(picture, (rows, columns)), (0, 1))
    return dots.repeat(math.ceil(_FEWEST_DOTS / rows), 0).repeat(
        math.ceil(_FEWEST_DOTS / columns), 1
    )


def _write(axes: Axes, x: float, y: float, text: str) -> None:
    axes.text(x, y, text, size=6, color="black", ha="center", va="center")
