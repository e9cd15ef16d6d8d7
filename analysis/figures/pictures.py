"""Images side by side with colour and scale bars, or many small ones in a grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...common.units import prefix_for
from ...storage.files import PathLike
from ...storage.images import display_range
from .page import page, wrap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.image import AxesImage

_PANEL_INCHES = 2.6
_CELL_INCHES = 1.25


@dataclass(frozen=True)
class Panel:
    """With no `levels`, the colour scale ignores the few most extreme pixels."""

    title: str
    image: np.ndarray
    unit: str = ""
    levels: tuple[float, float] | None = None
    pixel_size: float | None = None
    """In millimetres, if it differs from the figure's."""


def save_figure(
    path: PathLike,
    panels: Sequence[Panel],
    caption: str = "",
    pixel_size: float | None = None,
    colour_map: str = "gray",
    force: bool = False,
    per_row: int = 4,
) -> None:
    """`pixel_size` is in millimetres; without it the scale bar counts pixels."""
    if not panels:
        raise ValueError("There is no picture to save yet; scan or open a run first.")
    columns = min(len(panels), per_row)
    rows = math.ceil(len(panels) / columns)
    height = _PANEL_INCHES * _aspect(panels) + 0.7
    with page(path, columns * (_PANEL_INCHES + 0.8), rows * height, caption, force) as figure:
        for number, panel in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, number)
            picture = _draw(axes, panel, colour_map)
            axes.set_title(wrap(panel.title, _PANEL_INCHES - 0.4, 2))
            _add_colour_bar(axes, picture, panel.unit)
            _add_scale_bar(axes, panel.image.shape[1], panel.pixel_size or pixel_size)


def save_grid(
    path: PathLike,
    cells: Sequence[Sequence[Panel | None]],
    row_titles: Sequence[str],
    column_titles: Sequence[str],
    caption: str = "",
    force: bool = False,
) -> None:
    """A panel's title stands below it. A cell of None is marked as having no picture."""
    aspect = _aspect([panel for row in cells for panel in row if panel])
    width, height = _CELL_INCHES + 0.1, _CELL_INCHES * aspect + 0.28
    left, top = 1.0, 0.4
    size = (left + width * len(column_titles), top + height * len(cells))
    with page(path, *size, caption, force, dpi=200) as figure:
        # Placed by hand: automatic layout takes seconds for a hundred pictures.
        figure.set_layout_engine("none")
        inches, (full_width, full_height) = figure.dpi_scale_trans, figure.get_size_inches()

        def write(x: float, y: float, text: str, size: float = 9) -> None:
            figure.text(
                x, full_height - y, text, size=size, ha="center", va="center", transform=inches
            )

        for column, title in enumerate(column_titles):
            write(left + width * column + _CELL_INCHES / 2, top / 2, title)
        for row, title in enumerate(row_titles):
            y, tall = top + height * row, _CELL_INCHES * aspect
            write(left / 2, y + tall / 2, wrap(title, left - 0.15, 5))
            for column, panel in enumerate(cells[row]):
                x = left + width * column
                if panel is None:
                    write(x + _CELL_INCHES / 2, y + tall / 2, "no picture", 7.5)
                    continue
                box = (x, full_height - y - tall, _CELL_INCHES, tall)
                scaled = np.divide(box, (full_width, full_height) * 2)
                axes = figure.add_axes(tuple(scaled))
                _draw(axes, panel, "gray")
                axes.set_axis_off()
                write(x + _CELL_INCHES / 2, y + tall + 0.11, panel.title, 7.5)


def _aspect(panels: Sequence[Panel]) -> float:
    ratios = [panel.image.shape[0] / panel.image.shape[1] for panel in panels]
    return min(max([*ratios, 0.4]), 2)


def _draw(axes: "Axes", panel: Panel, colour_map: str) -> "AxesImage":
    low, high = panel.levels or display_range(panel.image)
    axes.set(xticks=[], yticks=[])
    # "none" keeps each pixel a sharp square in SVG and PDF too.
    return axes.imshow(panel.image, colour_map, vmin=low, vmax=high, interpolation="none")


def _add_colour_bar(axes: "Axes", picture: "AxesImage", unit: str) -> None:
    from matplotlib.ticker import FuncFormatter

    top = max(abs(level or 0) for level in picture.get_clim()) or 1
    prefix, factor = prefix_for(top, unit)
    bar = axes.figure.colorbar(
        picture,
        cax=axes.inset_axes((1.04, 0, 0.05, 1)),
        format=FuncFormatter(lambda value, _: f"{value / factor:.4g}"),
    )
    bar.set_label(wrap(prefix + unit, 1.5, 1))


def _add_scale_bar(axes: "Axes", columns: int, pixel_size: float | None) -> None:
    """Below the picture, so that it hides no data."""
    step = pixel_size or 1
    quarter = max(columns / 4, 1) * step
    decade = 10.0 ** math.floor(math.log10(quarter))
    length = max((n * decade for n in (2, 5) if n * decade <= quarter), default=decade)
    if not pixel_size:
        label = f"{length:g} pixel{'s' * (length != 1)}"
    else:
        label = f"{length:g} mm" if length >= 1 else f"{1000 * length:g} µm"
    end = length / step / columns
    axes.plot(
        [0, end],
        [-0.06] * 2,
        "k",
        lw=3,
        solid_capstyle="butt",
        transform=axes.transAxes,
        clip_on=False,
    )
    axes.text(end + 0.03, -0.06, label, va="center", transform=axes.transAxes)
