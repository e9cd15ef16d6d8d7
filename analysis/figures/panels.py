"""One picture of a figure, with its colour bar, scale bar and profile line."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...common.units import format_quantity, prefix_for
from ..display import Display, Limits
from .fonts import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE_COLOUR = "#ffb000"
# PDF viewers smooth a small picture whatever the file asks, and journals want 300 dots per inch.
_DOTS_PER_INCH = 300
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True, eq=False)
class Panel:
    """With no `levels`, the colour scale ignores the few most extreme pixels."""

    title: str
    image: np.ndarray
    """(rows, columns), or red, green and blue as (3, rows, columns)."""
    unit: str = ""
    levels: Limits | None = None
    pixel_size: float | None = None
    """In millimetres."""
    display: Display = Display()  # noqa: RUF009
    has_bar: bool = True
    """Its values mean something that a colour bar should show."""
    note: str = ""
    """Such as its scores."""
    doubt: str = ""
    """A few words that are always printed with it."""

    @property
    def limits(self) -> Limits:
        return self.display.limits_for(self.image, self.levels)


class Line(NamedTuple):
    """Where a profile is taken, in pixels."""

    start: tuple[float, float]
    end: tuple[float, float]
    width: float

    @property
    def outline(self) -> np.ndarray:
        """(x, y) around the strip that is averaged, and back to the first corner."""
        start, end = np.array(self.start), np.array(self.end)
        x, y = (end - start) / (math.dist(start, end) or 1) * self.width / 2 * (self.width > 1)
        side = np.array([-y, x])
        return np.array([start - side, start + side, end + side, end - side, start - side])


def draw_picture(axes: Axes, panel: Panel, width: float) -> None:
    """In the window's colours, `width` inches wide. Pixel [r, c] spans c..c+1, r..r+1."""
    rows, columns = panel.image.shape[-2:]
    pixels = panel.display.pixels(panel.image, panel.levels)
    repeats = math.ceil(_DOTS_PER_INCH * width / columns)
    dots = pixels.repeat(repeats, 0).repeat(repeats, 1)
    axes.imshow(dots, "gray", vmin=0, vmax=255, extent=(0, columns, rows, 0), interpolation="none")
    axes.set(xticks=[], yticks=[], autoscale_on=False)


def draw_line(axes: Axes, line: Line) -> None:
    """The outline of the strip that is averaged, with a dot at its start."""
    axes.plot(*line.outline.T, color=_LINE_COLOUR, lw=0.8)
    axes.plot(*line.start, "o", color=_LINE_COLOUR, markersize=3)


def bar_ticks(panel: Panel) -> tuple[dict[float, str], str]:
    """Round values within the panel's limits with their labels, and the unit of those labels."""
    from matplotlib.ticker import MaxNLocator

    low, high = panel.limits
    unit, factor = scaled_unit(max(abs(low), abs(high)), panel.unit)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low / factor, high / factor)
    inside = [round(tick, 12) + 0.0 for tick in ticks if low <= tick * factor <= high]
    return {tick * factor: f"{tick:g}".replace("-", "\N{MINUS SIGN}") for tick in inside}, unit


def scaled_unit(largest: float, unit: str) -> tuple[str, float]:
    """A unit in which values up to `largest` are short to write, and its size."""
    prefix, factor = prefix_for(largest, unit)
    name = prefix + unit or "arb. units"
    if prefix or not largest or 0.1 <= largest < 1e4:
        return name, factor
    power = 3 * math.floor(math.log10(largest) / 3)
    return f"10{str(power).translate(_RAISED)} {name}", 10.0**power


def draw_colour_bar(axes: Axes, panel: Panel) -> None:
    """The values rise evenly, so a gamma shows in the colours."""
    ticks, unit = bar_ticks(panel)
    low, high = panel.limits
    display = Display((low, high), panel.display.gamma, panel.display.colour_map)
    ramp = np.linspace(high, low, 256)[:, None]
    pixels = display.pixels(np.stack([ramp] * 3) if panel.image.ndim == 3 else ramp)
    extent = 0, 1, low, high
    axes.imshow(pixels, "gray", vmin=0, vmax=255, extent=extent, aspect="auto")
    axes.yaxis.set(ticks_position="right", label_position="right")
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xticks=[], ylim=(low, high))
    axes.set_ylabel(printable(unit), labelpad=3)


def scale_bar(panel: Panel) -> tuple[float, str]:
    """A round length near a quarter of the picture: its share of the width, and its label."""
    columns, step = panel.image.shape[-1], panel.pixel_size or 1
    most = max(columns / 3, 1) * step
    decade = 10.0 ** math.floor(math.log10(most))
    length = max((n * decade for n in (2, 5) if n * decade <= most), default=decade)
    in_pixels = f"{length:g} pixel{'s' * (length != 1)}"
    label = format_quantity(length / 1000, "m") if panel.pixel_size else in_pixels
    return length / step / columns, label
