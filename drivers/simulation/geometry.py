"""Where the object lies, and how much light each mirror sends through it.

Every step is separable, so each is one small matrix per axis and works on stacks of objects.
"""

import math

import numpy as np

from ..protocols import Region
from .settings import SimulationSettings

Shape = tuple[int, int]

_FINEST = 512


def as_scenes(scenes: np.ndarray, dimensions: int) -> np.ndarray:
    scenes = np.asarray(scenes, dtype=float)
    if scenes.ndim != dimensions or scenes.size == 0:
        raise ValueError(f"An object must be a grey picture, not an array of shape {scenes.shape}.")
    if not np.isfinite(scenes).all():
        raise ValueError("An object must not hold NaN or infinity; give transmissions in 0..1.")
    return scenes


class Stage:
    """Objects stretched over `field`, for a scan of `shape` pixels."""

    def __init__(
        self, scenes: np.ndarray, shape: Shape, field: Region, settings: SimulationSettings
    ) -> None:
        self.field = field
        rows, columns = scenes.shape[-2:]
        self._grid = grid = _working_size(rows, shape[0]), _working_size(columns, shape[1])
        if grid != (rows, columns):
            scenes = _apply(scenes, resampling(rows, grid[0]), resampling(columns, grid[1]))
        self._scenes = scenes
        # A Gaussian beam, which has lost `uneven` of its light in the corners.
        y, x = ((2 * np.arange(size) + 1) / size - 1 for size in grid)
        self._beam = (1 - settings.uneven) ** ((y[:, None] ** 2 + x**2) / 2)
        blurs = (_blur(n, settings.defocus * n / m) for n, m in zip(grid, shape, strict=True))
        # Blurring the patterns and blurring the lit object give the same reading.
        self._lit = _apply(self._scenes * self._beam, *blurs)
        self._power = settings.power * (1 - settings.leakage)
        self.all_on = settings.power * self._lit.mean(axis=(-2, -1))
        self.leak = settings.leakage * self.all_on

    def weights(self, shape: Shape, region: Region) -> np.ndarray:
        """Watts that each cell of a picture over `region` adds when it is turned on."""
        return self._sample(self._lit, shape, region) * self._cell_power(shape, region)

    def response(self, shape: Shape, region: Region) -> np.ndarray:
        """The weights of a clear object: the bench's gain and illumination."""
        return self._sample(self._beam, shape, region) * self._cell_power(shape, region)

    def truth(self, shape: Shape, region: Region) -> np.ndarray:
        return self._sample(self._scenes, shape, region)

    def _cell_power(self, shape: Shape, region: Region) -> float:
        share = region.height * region.width / (self.field.height * self.field.width)
        return self._power * share / (shape[0] * shape[1])

    def _sample(self, images: np.ndarray, shape: Shape, region: Region) -> np.ndarray:
        top, left, height, width = self.field
        down = (region.top - top + np.linspace(0, region.height, shape[0] + 1)) / height
        across = (region.left - left + np.linspace(0, region.width, shape[1] + 1)) / width
        return _apply(images, _average(down, self._grid[0]), _average(across, self._grid[1]))


def _apply(images: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return rows @ images @ columns.T


def _working_size(size: int, pixels: int) -> int:
    """A photograph keeps enough detail for a scan of a region, in whole parts of a pixel."""
    return min(max(size, pixels), pixels * math.ceil(_FINEST / pixels))


def resampling(size: int, new: int) -> np.ndarray:
    """Shrinks by averaging, and enlarges by linear interpolation between pixel centres."""
    if new < size:
        return _average(np.linspace(0, 1, new + 1), size)
    centres = np.clip((np.arange(new) + 0.5) * size / new - 0.5, 0, size - 1)
    return np.maximum(1 - np.abs(centres[:, None] - np.arange(size)), 0)


def _blur(size: int, sigma: float) -> np.ndarray:
    distance = np.arange(size)[:, None] - np.arange(size)
    # The cut keeps denormal numbers, which are slow, out of the products.
    kernel = np.exp(-0.5 * np.minimum((distance / max(sigma, 1e-3)) ** 2, 100))
    kernel[kernel < 1e-12] = 0
    return kernel / kernel.sum(axis=1, keepdims=True)


def _average(edges: np.ndarray, size: int) -> np.ndarray:
    """The mean of `size` pixels on 0..1 between each two edges; outside, all is black."""
    bounds = np.linspace(0, 1, size + 1)
    overlap = np.minimum(edges[1:, None], bounds[1:]) - np.maximum(edges[:-1, None], bounds[:-1])
    return np.where(overlap > 1e-12, overlap, 0) / np.diff(edges)[:, None]
