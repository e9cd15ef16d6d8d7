"""What a figure shows, and how. The dialog's form and the command's options follow from it."""

import math
from typing import Literal, Self

from pydantic import model_validator

from ...common.errors import SettingError
from ...common.settings import Settings, setting
from ..display import Display
from ..pixel_size import LARGEST_PIXEL, SMALLEST_PIXEL
from .panels import Line

COLUMN_WIDTHS = {1: 85.0, 2: 175.0}
"""In millimetres. Most physics journals' columns are within 5 % of these."""


class FigurePlan(Settings):
    """The settings of `figure`, which takes them as keywords."""

    columns: Literal[1, 2] | None = setting(
        None, "Journal columns", "How wide it is printed: 85 mm or 175 mm"
    )
    scale: Literal["per-run", "shared", "separate"] = setting(
        "per-run",
        "Colour scale",
        "One for each run, one for all runs, or one for each picture. Only pictures in the same "
        "unit share one",
    )
    pixel_size: float | None = setting(
        None,
        "Pixel size (mm)",
        "Width of a pixel at the object, in place of each run's own",
        unit="mm",
        empty="each run's own",
        ge=SMALLEST_PIXEL,
        le=LARGEST_PIXEL,
    )
    profile: tuple[float, ...] | None = setting(
        None,
        "Profile",
        "Plot the values along a line: x and y of its start, then of its end, in pixels from the "
        "top left",
        empty="none, or x,y,x,y",
    )
    profile_width: float = setting(
        1.0, "Profile width", "How many pixels across the line are averaged", gt=0, le=4096
    )
    caption: bool = setting(True, "Caption", "Print how the pictures were made below them")
    truth: bool = setting(True, "Truth", "Begin each row with the truth, if every run has one")
    scores: bool = setting(False, "Scores", "Give PSNR and SSIM where a run has a truth")
    titles: tuple[str, ...] = setting(
        (), "Titles", "Your own for the pictures of a row, in their order", advanced=True
    )
    labels: tuple[str, ...] = setting(
        (), "Run labels", "Your own for the runs, in their order", advanced=True
    )
    count: int | None = setting(
        None, "Readings used", "Use only the first readings", advanced=True, empty="all", ge=1
    )
    channel: str | int | None = setting(
        None,
        "Channel",
        "One channel, by its name or its number from 0, or total. By default, colour",
        advanced=True,
    )
    band: tuple[float, ...] | None = setting(
        None,
        "Band (nm)",
        "The sum of the channels between two wavelengths",
        advanced=True,
        empty="none, or 500,550",
    )
    colour_map: str = setting("gray", "Colours", "One of matplotlib's colour maps", advanced=True)
    limits: tuple[float, ...] | None = setting(
        None, "Limits", "The low and the high end of the scale, in the image's unit", advanced=True
    )
    gamma: float = setting(1.0, "Gamma", "Below 1 it brightens the dim parts", advanced=True, gt=0)
    letters: bool = setting(True, "Letters", "Mark the panels (a), (b) and so on", advanced=True)
    scale_bar: bool = setting(True, "Scale bar", "Draw one below each picture", advanced=True)
    colour_bar: bool = setting(True, "Colour bar", "Draw one for each scale", advanced=True)
    per_row: int | None = setting(
        None, "Pictures in a row", "Further ones go below", advanced=True, ge=1
    )
    width: float | None = setting(
        None, "Width (mm)", "In place of the journal's", unit="mm", advanced=True, ge=30, le=500
    )
    font_size: float = setting(8.0, "Font size", "In points", advanced=True, ge=4, le=24)
    dpi: int = setting(600, "Dots per inch", "Of a PNG file", advanced=True, ge=50, le=1200)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.profile and (len(self.profile) != 4 or self.profile[:2] == self.profile[2:]):
            raise SettingError("{profile} takes two different points, such as 4,32,60,32.")
        for name in ("limits", "band"):
            ends = getattr(self, name)
            if ends and not (len(ends) == 2 and ends[0] < ends[1]):
                raise SettingError(f"{{{name}}} takes a low and a higher number.")
        return self

    @property
    def line(self) -> Line | None:
        if not self.profile:
            return None
        x0, y0, x1, y1 = self.profile
        return Line((x0, y0), (x1, y1), self.profile_width)

    @property
    def display(self) -> Display:
        limits = (self.limits[0], self.limits[1]) if self.limits else None
        return Display(limits, self.gamma, self.colour_map)

    def millimetres(self, pictures_in_row: int) -> float:
        """The figure's width. Unless it is chosen, up to two pictures take one column."""
        return self.width or COLUMN_WIDTHS[self.columns or min(math.ceil(pictures_in_row / 2), 2)]
