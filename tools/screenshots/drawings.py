"""The optical layout, and the README's picture from real data."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse, Polygon, Rectangle
from PIL import Image

from ghostbench.analysis import figure
from ghostbench.storage.importing import import_run

from .files import save

_LIGHT, _GLASS, _INK = "#ffd45e", "#bfe0f7", "#22262b"
_REAL_RUNS = {"usaf1_271125.txt": "USAF target", "ala1_181125.txt": "Wing"}
Point = tuple[float, float]


def optical_layout() -> None:
    page = Figure((7.6, 5.6), dpi=100)
    through, back = page.add_axes((0, 34 / 56, 1, 22 / 56)), page.add_axes((0, 0, 1, 34 / 56))
    through.set_ylim(6, 28)
    back.set_ylim(-6, 28)
    _projector(through, "Transmission: a mask or a slide")
    for y in (16, 19, 22):
        through.add_patch(Rectangle((43.6, y - 0.9), 0.8, 1.8, color=_INK))
    _detector(through, 0)
    _label(through, (58, 13.4), "Collecting lens")
    _label(through, (70, 15.6), "Detector")
    _label(through, (44, 13.4), "Object")

    _projector(back, "Reflection: print or a solid object")
    back.add_patch(Rectangle((44, 15), 1.6, 8, color=_INK))
    _detector(back, 232)
    _label(back, (50, 19.8), "Object")
    _label(back, (46.5, 5.6), "Collecting lens")
    _label(back, (34.5, -2.2), "Detector")
    page.savefig("layout.png")
    save("optical-layout", Image.open("layout.png"))


def _projector(axes: Axes, title: str) -> None:
    """The source, the mirrors, and the lens that focuses them on the object."""
    axes.set_xlim(0, 76)
    axes.set_axis_off()
    axes.text(1.5, 26, title, weight="bold", color=_INK)
    _beam(axes, [(16.2, 9), (17.8, 9.6), (8, 21.5), (8, 16.5)])
    _beam(axes, [(8, 16.5), (24, 15.8), (44, 15.4), (44, 22.6), (24, 22.2), (8, 21.5)])
    axes.add_patch(Ellipse((17.4, 8.6), 3.2, 3.2, facecolor=_LIGHT, edgecolor=_INK))
    for y in range(6):
        shade = "white" if y in (0, 2, 3) else _INK
        axes.add_patch(Rectangle((7, 16 + y), 1, 1, facecolor=shade, edgecolor=_INK))
    axes.add_patch(Ellipse((24, 19), 1.8, 8, facecolor=_GLASS, edgecolor=_INK))
    _label(axes, (11.8, 8.6), "Source")
    _label(axes, (4, 19.8), "DMD")
    _label(axes, (24, 14.4), "Lens")


def _detector(axes: Axes, degrees: float) -> None:
    """The collecting lens and the detector, which look at the object from an angle."""
    turn = np.exp(1j * np.radians(degrees))

    def placed(*points: Point) -> list[Point]:
        turned = [complex(x, y) * turn + complex(44, 19) for x, y in points]
        return [(z.real, z.imag) for z in turned]

    ends = [(44, 15.4), (44, 22.6)][:: 1 if turn.real > 0 else -1]
    _beam(axes, ends + placed((14, 4), (24, 0.6), (24, -0.6), (14, -4)))
    glass = Ellipse(placed((14, 0))[0], 1.8, 9.5, angle=degrees)
    body = Polygon(placed((24, 2), (28, 2), (28, -2), (24, -2)))
    for part, colour in ((glass, _GLASS), (body, "#7d8590")):
        part.set(facecolor=colour, edgecolor=_INK)
        axes.add_patch(part)


def _beam(axes: Axes, corners: list[Point]) -> None:
    axes.add_patch(Polygon(corners, color=_LIGHT, alpha=0.5, linewidth=0, zorder=0))


def _label(axes: Axes, top: Point, text: str) -> None:
    axes.text(*top, text, ha="center", va="top", color=_INK)


def real_data(folder: Path) -> None:
    files = [folder / "measured" / "walsh64_text" / name for name in _REAL_RUNS]
    runs = [import_run(file, patterns="zigzag", size=(64, 64), pairs=True) for file in files]
    settings = {"caption": False, "letters": False, "scale_bar": False, "colour_bar": False}
    methods, labels = ["inverse", "tv", "unrolled"], tuple(_REAL_RUNS.values())
    figure(runs, methods, "real.png", labels=labels, width=130, dpi=130, **settings)
    save("real-data", Image.open("real.png"))


if __name__ == "__main__":
    optical_layout()
    if data := os.environ.get("GHOSTBENCH_TEST_DATA"):
        real_data(Path(data))
    else:
        print("real-data.png is kept, because GHOSTBENCH_TEST_DATA is not set.")
