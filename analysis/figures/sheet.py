"""Sets pictures, bars, profiles and a caption on a page of a journal's width.

All is placed by hand, in inches from the top left corner. Automatic layout would not keep the
pictures of one size, nor the page exactly as wide as a column.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...common.errors import SettingError
from ..profiles import Profile
from .fonts import inches_of, printable, wrap
from .panels import (
    Panel,
    bar_ticks,
    draw_colour_bar,
    draw_line,
    draw_picture,
    scale_bar,
    scaled_unit,
)
from .plan import FigurePlan

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_INCH = 25.4
_MARGIN, _GAP, _BAR = 0.03, 0.07, 0.07
_NARROWEST_PICTURE, _USUAL_PICTURE = 0.4, 0.9
_TALLEST_PICTURE = 3.2
_PLOT_HEIGHT_IN_LINES = 8
_AXIS_IN_LINES = 5
"""Room for a label of two lines, and numbers of five characters."""
_DOUBT_COLOUR = "#c00000"
# Okabe and Ito's colours, which the colour-blind tell apart. The dashes do it in a grey print.
_CURVE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_CURVE_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


class Curve(NamedTuple):
    title: str
    profile: Profile
    is_truth: bool = False


class Row(NamedTuple):
    """All that is shown of one run."""

    label: str
    panels: list[Panel]
    curves: list[Curve]


def letters() -> Iterator[str]:
    """(a) to (z), and then (aa) and on."""
    for length in itertools.count(1):
        yield from (f"({''.join(x)})" for x in itertools.product(ascii_lowercase, repeat=length))


def draw_sheet(rows: Sequence[Row], caption: str, plan: FigurePlan) -> Figure:
    """Call it inside `drawing`."""
    from matplotlib import colormaps, rcParams

    if plan.colour_map not in colormaps:
        raise SettingError("{colour_map} cannot be {name}; try viridis.", name=plan.colour_map)
    thin = dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.5)
    short = {f"{axis}tick.major.{name}": 2 for axis in "xy" for name in ("size", "pad")}
    style: dict[Any, Any] = thin | short | {"font.size": plan.font_size}
    rcParams.update(style)
    return _Sheet(rows, plan).finish(caption)


class _Sheet:
    def __init__(self, rows: Sequence[Row], plan: FigurePlan) -> None:
        from matplotlib.figure import Figure
        from matplotlib.transforms import Affine2D

        self._plan, self._letters = plan, letters()
        self._line = 1.25 * plan.font_size / 72
        self._figure = Figure()
        # The page's height is known last, so everything hangs from a top edge that is set then.
        self._from_top = Affine2D()
        self._inches = self._from_top + self._figure.dpi_scale_trans
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self._y = _MARGIN

        count = len(rows[0].panels)
        self._width = plan.millimetres(min(count, plan.per_row or count)) / _INCH
        self._left = _MARGIN + 1.4 * self._line * any(row.label for row in rows)
        self._per_row = min(count, plan.per_row or self._best_per_row(rows))
        self._side, self._gaps = self._columns(rows, self._per_row)
        if self._side < _NARROWEST_PICTURE:
            raise SettingError(
                "The pictures would be under 10 mm wide; raise {width}, or lower {per_row} or "
                "{font_size}."
            )
        for row in rows:
            for panels in _split(row.panels, self._per_row):
                self._add_pictures(panels, row.label)
            if row.curves:
                self._add_plot(row.curves)

    def finish(self, caption: str) -> Figure:
        if caption:
            size = self._plan.font_size - 1
            text = wrap(caption, 0.98 * self._width - 2 * _MARGIN, len(caption), size)
            for line in text.splitlines():
                self._y += 1.25 * size / 72
                self._write(_MARGIN, self._y, line, size=size)
            self._y += 0.4 * self._line
        page = np.array([self._width, self._y + _MARGIN])
        self._figure.set_size_inches(*page)
        self._from_top.scale(1, -1).translate(0, page[1])
        for axes, (x, y, width, height) in self._boxes.items():
            axes.set_position(
                tuple(np.divide((x, page[1] - y - height, width, height), [*page] * 2))
            )
        return self._figure

    def _best_per_row(self, rows: Sequence[Row]) -> int:
        """As few lines, evenly filled, as leave the pictures large enough to read."""
        count = len(rows[0].panels)
        choices = (-(-count // lines) for lines in range(1, count + 1))
        return next((n for n in choices if self._columns(rows, n)[0] >= _USUAL_PICTURE), 1)

    def _columns(self, rows: Sequence[Row], per_row: int) -> tuple[float, np.ndarray]:
        """The width of a picture, and the room after each column."""
        gaps = np.r_[[_GAP] * (per_row - 1), _MARGIN]
        for panels in (part for row in rows for part in _split(row.panels, per_row)):
            for column in self._with_bars(panels):
                labels = bar_ticks(panels[column])[0].values()
                widest = max((inches_of(x, self._plan.font_size) for x in labels), default=0)
                room = (
                    2 * _GAP + _BAR + widest + 1.1 * self._line + 2 * _GAP * (column < per_row - 1)
                )
                gaps[column] = max(gaps[column], room)
        return (self._width - self._left - gaps.sum()) / per_row, gaps

    def _with_bars(self, panels: Sequence[Panel]) -> list[int]:
        """Neighbours on one scale have one bar, after the last of them."""
        scales = [(p.unit, p.limits, p.image.ndim) if p.has_bar else None for p in panels]
        is_last = [one and one != after for one, after in itertools.pairwise([*scales, None])]
        return [column for column, last in enumerate(is_last) if last and self._plan.colour_bar]

    def _add_pictures(self, panels: Sequence[Panel], label: str) -> None:
        rows, columns = panels[0].image.shape[-2:]
        width = min(self._side, _TALLEST_PICTURE * columns / rows)
        height = width * rows / columns
        lefts = self._left + np.cumsum(np.r_[0, self._side + self._gaps])
        placed = list(zip(lefts, panels, strict=False))
        lines = max(
            self._add_heading(x, panel.title, self._side, panel.doubt) for x, panel in placed
        )
        top = self._y + self._line * (lines + 0.1)
        for column, (x, panel) in enumerate(placed):
            draw_picture(axes := self._axes(x, top, width, height), panel, width)
            if line := self._plan.line:
                draw_line(axes, line)
            if column in self._with_bars(panels):
                draw_colour_bar(self._axes(x + width + _GAP / 2, top, _BAR, height), panel)
        label = wrap(label, height + self._line, 1, self._plan.font_size)
        self._write(_MARGIN, top + height / 2, label, rotation=90, va="center")
        self._y = top + height
        if self._plan.scale_bar:
            self._y += self._line
            for x, panel in placed:
                self._add_scale_bar(x, width, panel)
        if any(panel.note for panel in panels):
            size = self._plan.font_size - 1
            fit = all(inches_of(panel.note, size) <= self._side for panel in panels)
            notes = [[panel.note] if fit else panel.note.split(", ") for panel in panels]
            for line in itertools.zip_longest(*notes, fillvalue=""):
                self._y += self._line
                for x, text in zip(lefts, line, strict=False):
                    self._write(x, self._y, text, size=size)
        self._y += 0.7 * self._line

    def _add_heading(self, x: float, title: str, room: float, doubt: str = "") -> int:
        """A letter, the title and any doubt, which no setting leaves out. Gives its lines."""
        size, indent = self._plan.font_size, 0.0
        if self._plan.letters:
            letter = next(self._letters)
            self._write(x, self._y + 0.75 * self._line, letter, weight="bold")
            indent = inches_of(letter, size) + 0.5 * self._line
        lines = [(line, "black") for line in wrap(title, room - indent, 3, size).splitlines()]
        lines += [(doubt, _DOUBT_COLOUR)] * bool(doubt)
        for index, (line, colour) in enumerate(lines):
            self._write(x + indent, self._y + (index + 0.75) * self._line, line, color=colour)
        return max(len(lines), self._plan.letters)

    def _add_scale_bar(self, x: float, width: float, panel: Panel) -> None:
        """Below the picture, so that it hides no data."""
        from matplotlib.patches import Rectangle

        share, label = scale_bar(panel)
        corner, size = (x, self._y - 0.4 * self._line), (share * width, 0.22 * self._line)
        bar = Rectangle(corner, *size, color="black", lw=0, transform=self._inches)
        self._figure.add_artist(bar)
        self._write(x + size[0] + 0.4 * self._line, self._y, label)

    def _add_plot(self, curves: Sequence[Curve]) -> None:
        self._y += self._line * (self._add_heading(self._left, "Profile", self._width) + 0.1)
        size, first = self._plan.font_size, curves[0].profile
        unit, factor = scaled_unit(max(np.abs(c.profile.values).max() for c in curves), first.unit)
        left, height = self._left + _AXIS_IN_LINES * self._line, _PLOT_HEIGHT_IN_LINES * self._line
        # The last number of the axis may stand out on the right, and a legend's entry has its line.
        width, handle = self._width - left - 1.2 * self._line, 3 * self._line
        titles = [wrap(curve.title, width - handle, 1, size) for curve in curves]
        across = max(int(width / (max(inches_of(x, size) for x in titles) + handle)), 1)
        self._y += self._line * math.ceil(len(curves) / across)
        axes = self._axes(left, self._y, width, height)
        styles = zip(itertools.cycle(_CURVE_COLOURS), itertools.cycle(_CURVE_DASHES))
        lines = []
        for curve in curves:
            colour, dashes = ("black", ":") if curve.is_truth else next(styles)
            x, y = curve.profile.distances, curve.profile.values / factor
            lines += axes.plot(x, y, color=colour, linestyle=dashes, lw=1)
        axes.margins(x=0)
        axes.locator_params("y", nbins=5)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_xlabel(f"Distance ({first.length_unit})", labelpad=2)
        axes.set_ylabel(f"Signal\n({printable(unit)})", labelpad=2)
        place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": across, "frameon": False}
        spacing = {"handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.2}
        axes.legend(lines, titles, borderpad=0, borderaxespad=0.2, **place, **spacing)
        self._y += height + 2.8 * self._line

    def _axes(self, x: float, y: float, width: float, height: float) -> Axes:
        axes = self._figure.add_axes((0, 0, 1, 1))
        self._boxes[axes] = x, y, width, height
        return axes

    def _write(self, x: float, y: float, text: str, **style: Any) -> None:
        if text:
            self._figure.text(x, y, text, transform=self._inches, **style)


def _split(panels: Sequence[Panel], count: int) -> list[Sequence[Panel]]:
    return [panels[first : first + count] for first in range(0, len(panels), count)]
