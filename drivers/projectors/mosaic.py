"""Full-size pictures held as a few rectangles, so that their cost follows the pattern's size."""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

_MOST_CELLS_FOR_TABLES = 136


class Mosaic(NamedTuple):
    """`cells[..., i, j]` covers `heights[i]` rows and `widths[j]` columns of mirrors.

    Leading axes of `cells` count pictures. Sizes are never 0.
    """

    cells: np.ndarray
    heights: np.ndarray
    widths: np.ndarray

    @classmethod
    def uniform(cls, value: int, shape: tuple[int, int]) -> Self:
        cells = np.full((1, 1), value, np.min_scalar_type(value))
        return cls(cells, np.array(shape[:1]), np.array(shape[1:]))

    @classmethod
    def from_lines(cls, lines: np.ndarray, heights: np.ndarray) -> Self:
        """The mosaic of full-width `lines` (..., line, column), equal columns merged."""
        flat = lines.reshape(-1, lines.shape[-1])
        starts = np.flatnonzero(np.r_[True, (flat[:, 1:] != flat[:, :-1]).any(axis=0)])
        return cls(lines.take(starts, axis=-1), heights, np.diff(starts, append=lines.shape[-1]))

    @classmethod
    def from_pixels(cls, pixels: np.ndarray) -> Self:
        """The smallest mosaic that gives one picture back exactly."""
        starts = np.flatnonzero(np.r_[True, (pixels[1:] != pixels[:-1]).any(axis=1)])
        return cls.from_lines(pixels[starts], np.diff(starts, append=len(pixels)))

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.heights.sum()), int(self.widths.sum())

    def with_cells(self, cells: np.ndarray) -> Self:
        return self._replace(cells=cells)

    def lines(self) -> np.ndarray:
        """Each row of cells at full width."""
        return np.repeat(self.cells, self.widths, axis=-1)

    def bit_lines(self) -> np.ndarray:
        """The lines of a 0/1 mosaic, eight mirrors to a byte, the leftmost in the top bit."""
        if len(self.widths) > _MOST_CELLS_FOR_TABLES:
            return np.packbits(self.lines(), axis=-1)
        # Looking up eight cells at a time is three times as quick as widening each one.
        groups = np.moveaxis(np.packbits(self.cells, axis=-1), -1, 0)
        tables = _line_tables(tuple(self.widths.tolist()))
        lines = tables[0].take(groups[0], axis=0)
        for table, group in zip(tables[1:], groups[1:], strict=True):
            lines |= table.take(group, axis=0)
        return lines

    def pixels(self) -> np.ndarray:
        return np.repeat(self.lines(), self.heights, axis=-2)

    def columns(self, start: int, stop: int) -> Self:
        """The part between two columns of mirrors."""
        widths = np.diff(np.clip(np.r_[0, np.cumsum(self.widths)], start, stop))
        return type(self)(self.cells[..., widths > 0], self.heights, widths[widths > 0])

    def packed(self, bits: np.ndarray) -> Self:
        """A stack of 0/1 pictures as one picture of words, picture k in bit `bits[k]`."""
        shifts = bits[: len(self.cells), None, None].astype(np.uint32)
        return self.with_cells(np.bitwise_or.reduce(self.cells.astype(np.uint32) << shifts))


@lru_cache(maxsize=4)
def _line_tables(widths: tuple[int, ...]) -> np.ndarray:
    """For each group of eight cells and each of its 256 states, the packed line that it lights."""
    group, place = np.divmod(np.repeat(np.arange(len(widths)), widths), 8)
    states = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).take(place, axis=1)
    return np.array([np.packbits(states & (group == n), axis=1) for n in range(group[-1] + 1)])
