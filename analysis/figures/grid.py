"""Many small pictures in a grid, as a sweep compares them."""

from collections.abc import Sequence

import numpy as np

from ...storage.files import PathLike
from .fonts import wrap
from .page import page
from .panels import Panel, draw_picture

_CELL_INCHES = 1.25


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
    labels = "".join([*row_titles, *column_titles])
    with page(path, *size, caption, force, 200, labels) as figure:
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
                draw_picture(axes, panel, _CELL_INCHES)
                axes.set_axis_off()
                write(x + _CELL_INCHES / 2, y + tall + 0.11, panel.title, 7.5)


def _aspect(panels: Sequence[Panel]) -> float:
    ratios = [panel.image.shape[0] / panel.image.shape[1] for panel in panels]
    return min(max([*ratios, 0.4]), 2)
