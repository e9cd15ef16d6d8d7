"""Where a pattern's pixels fall on a projector's mirrors, and which mirrors are on."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...common.settings import Settings, setting
from ..protocols import Region
from .mosaic import Mosaic

FEWEST_MIRRORS_FOR_GREY = 4
_ROUNDING = 1e-6


class GeometrySettings(Settings):
    mirrors_per_pixel: int | None = setting(
        None,
        "Mirrors per pixel",
        "Columns of mirrors across one pattern pixel. Automatic is the most that fit.",
        ge=1,
        le=8192,
    )
    offset_x: int = setting(
        0,
        "Field offset right",
        "Moves the field from the centre, in columns of mirrors.",
        advanced=True,
        ge=-8192,
        le=8192,
    )
    offset_y: int = setting(
        0,
        "Field offset down",
        "Moves the field from the centre, in rows of mirrors.",
        advanced=True,
        ge=-8192,
        le=8192,
    )
    flip_horizontal: bool = setting(False, "Flip left-right", "For optics that mirror the image.")
    flip_vertical: bool = setting(False, "Flip up-down", "For optics that turn the image over.")
    inverted: bool = setting(
        False,
        "Inverted polarity",
        "The object is lit by the mirrors that the projector calls off.",
        advanced=True,
    )


class Panel(NamedTuple):
    """A grid of mirrors or screen pixels. On a diamond grid, rows are half as far apart."""

    rows: int
    columns: int
    diamond: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns


class _Span(NamedTuple):
    """A pattern along one axis of the panel."""

    start: int
    pixels: int
    pitch: int
    panel: int

    def sizes(self, dithered: bool) -> np.ndarray:
        """Mirrors per cell: the margin, the pattern's cells, the other margin."""
        length = self.pixels * self.pitch
        inside = [1] * length if dithered else [self.pitch] * self.pixels
        return np.array([self.start, *inside, self.panel - self.start - length])


class Geometry:
    """Regions and offsets are as seen at the object; flips turn the whole panel to match."""

    def __init__(self, panel: Panel, settings: GeometrySettings) -> None:
        self.panel = panel
        self.settings = settings
        self._spans = lru_cache(maxsize=16)(self._place)

    def field(self, shape: tuple[int, int], region: Region | None = None) -> Region:
        """The rectangle that patterns of this shape cover, with square pixels of whole mirrors."""
        down, across = self._spans(tuple(shape), region)
        return Region(
            down.start / down.panel,
            across.start / across.panel,
            down.pixels * down.pitch / down.panel,
            across.pixels * across.pitch / across.panel,
        )

    def mirrors(self, patterns: np.ndarray, region: Region | None = None) -> Mosaic:
        """The state, 0 or 1, of every mirror, for one pattern or a stack of them."""
        patterns = np.asarray(patterns)
        if patterns.ndim < 2 or not patterns.size:
            raise ValueError(f"A pattern needs rows and columns, not the shape {patterns.shape}.")
        down, across = self._spans(patterns.shape[-2:], region)
        states = patterns == 1
        grey = np.count_nonzero(states) != np.count_nonzero(patterns != 0)
        if grey:
            states = _dither(patterns, down.pitch, across.pitch)
        cells = np.zeros((*states.shape[:-2], states.shape[-2] + 2, states.shape[-1] + 2), np.uint8)
        cells[..., 1:-1, 1:-1] = states
        if self.settings.inverted:
            cells ^= 1
        heights, widths = down.sizes(grey), across.sizes(grey)
        rows, columns = _occupied(heights), _occupied(widths)
        cells, heights, widths = cells[..., rows, columns], heights[rows], widths[columns]
        if self.settings.flip_vertical:
            cells, heights = cells[..., ::-1, :], heights[::-1]
        if self.settings.flip_horizontal:
            cells, widths = cells[..., ::-1], widths[::-1]
        return Mosaic(cells, heights, widths)

    def dark(self) -> Mosaic:
        """The mirror states that send no light to the object."""
        return Mosaic.uniform(int(self.settings.inverted), self.panel.shape)

    def _place(self, shape: tuple[int, ...], region: Region | None) -> tuple[_Span, _Span]:
        panel, settings = self.panel, self.settings
        if region is None:
            top, height = _offset_room(settings.offset_y, panel.rows)
            left, width = _offset_room(settings.offset_x, panel.columns)
        else:
            top, height = _region_room(region.top, region.height, panel.rows)
            left, width = _region_room(region.left, region.width, panel.columns)
        rows, columns = shape
        tall = 2 if panel.diamond else 1
        fits = min(height // (rows * tall), width // columns)
        if fits < 1:
            raise ValueError(
                f"{rows} x {columns} pixels do not fit on the {height} x {width} mirrors of this "
                "field; use a smaller size, a larger region or a smaller offset."
            )
        pitch = fits if region is not None else settings.mirrors_per_pixel or fits
        if pitch > fits:
            raise ValueError(
                f"{rows} x {columns} pixels of {pitch} mirrors do not fit on the projector; "
                f"set mirrors_per_pixel to {fits} or fewer."
            )
        return (
            _Span(top + (height - rows * pitch * tall) // 2, rows, pitch * tall, panel.rows),
            _Span(left + (width - columns * pitch) // 2, columns, pitch, panel.columns),
        )


def _offset_room(offset: int, panel: int) -> tuple[int, int]:
    """Start and length of the widest stretch centred `offset` from the panel's centre."""
    return max(2 * offset, 0), max(panel - 2 * abs(offset), 0)


def _region_room(start: float, length: float, panel: int) -> tuple[int, int]:
    """Start and length of the whole mirrors inside a fraction of the panel."""
    if not (start > -_ROUNDING and length > 0 and start + length < 1 + _ROUNDING):
        raise ValueError("The region must lie on the projector: give fractions between 0 and 1.")
    first = int(np.ceil(start * panel - _ROUNDING))
    return first, max(int((start + length) * panel + _ROUNDING) - first, 0)


def _occupied(sizes: np.ndarray) -> slice:
    return slice(0 if sizes[0] else 1, None if sizes[-1] else -1)


def _dither(patterns: np.ndarray, height: int, width: int) -> np.ndarray:
    """Turn on the share of each pixel's mirrors that is nearest to its value."""
    if not (patterns.min() >= -_ROUNDING and patterns.max() <= 1 + _ROUNDING):
        raise ValueError("Pattern values must lie between 0 and 1; rescale the patterns.")
    if height * width < FEWEST_MIRRORS_FOR_GREY:
        raise ValueError(
            f"Grey patterns need at least {FEWEST_MIRRORS_FOR_GREY} mirrors in a pixel; "
            "use a smaller size, more mirrors per pixel or binary patterns."
        )
    *count, rows, columns = patterns.shape
    ranks = _fill_order(height, width)
    lit = np.rint(patterns * ranks.size).astype(ranks.dtype)
    lit_lines = np.repeat(lit, width, axis=-1)[..., None, :]
    return (np.tile(ranks, columns) < lit_lines).reshape(*count, rows * height, columns * width)


@lru_cache(maxsize=16)
def _fill_order(height: int, width: int) -> np.ndarray:
    """The order in which a pixel's mirrors come on: evenly spread rows, each from its middle.

    Whole rows keep the runs long, which the DLPC900's slow upload depends on.
    """
    golden_ratio = (5**0.5 - 1) / 2
    rows = np.argsort(np.argsort((np.arange(height) - height // 2) * golden_ratio % 1))
    columns = np.argsort(np.argsort(np.abs(np.arange(width) - (width - 1) / 2), kind="stable"))
    return (rows[:, None] * width + columns).astype(np.min_scalar_type(height * width))
