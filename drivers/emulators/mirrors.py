"""Sends an emulated projector's mirror states through the simulated optics."""

import numpy as np

from ..projectors.geometry import GeometrySettings
from ..projectors.mosaic import Mosaic
from ..protocols import Region
from ..simulation import Optics


class Mirrors:
    """The optics are built as the bench's settings say: mirrored or inverted where it is."""

    def __init__(self, optics: Optics, settings: GeometrySettings) -> None:
        self._optics = optics
        self._settings = settings
        self.shown = Mosaic.uniform(0, (1, 1))
        """The mirror states that were last held, as the device has them."""

    def hold(self, mirrors: Mosaic, delay: float = 0.0) -> None:
        self.shown = mirrors
        self._optics.illuminate(*self._light(mirrors), delay)

    def play(self, mirrors: Mosaic, period: float, pulse: float) -> None:
        """A stack of pictures, with one trigger pulse each."""
        self._optics.play(*self._light(mirrors), period, pulse)

    def _light(self, mirrors: Mosaic) -> tuple[np.ndarray, Region]:
        """The lit part of the mosaic on an even grid, and where on the projector that lies."""
        cells, heights, widths = mirrors
        if self._settings.inverted:
            cells = 1 - cells
        if self._settings.flip_vertical:
            cells, heights = cells[..., ::-1, :], heights[::-1]
        if self._settings.flip_horizontal:
            cells, widths = cells[..., ::-1], widths[::-1]
        cells, top, height = _even_axis(cells, heights, -2)
        cells, left, width = _even_axis(cells, widths, -1)
        return cells, Region(top, left, height, width)


def _even_axis(cells: np.ndarray, sizes: np.ndarray, axis: int) -> tuple[np.ndarray, float, float]:
    """Drop dark margins along an axis and make the cells equal. Also their start and length."""
    repeats, along = sizes.copy(), cells.swapaxes(axis, 0)
    for end in (0, -1):
        if np.count_nonzero(repeats) > 1 and not along[end].any():
            repeats[end] = 0
    start, length, whole = sizes[0] - repeats[0], repeats.sum(), sizes.sum()
    repeats //= np.gcd.reduce(repeats)
    if repeats.max() > 1:
        cells = np.repeat(cells, repeats, axis)
    else:
        kept = np.flatnonzero(repeats)
        cells = along[kept[0] : kept[-1] + 1].swapaxes(axis, 0)
    return cells, float(start / whole), float(length / whole)
