"""The order in which each transform family shows its waves. No order leaves a tie to the sort."""

import numpy as np

from .bases import sequencies


def wave_order(family: str, shape: tuple[int, int]) -> np.ndarray:
    if family in ("hadamard", "raster"):
        return np.arange(shape[0] * shape[1])
    keys = _fourier_keys(shape) if family == "fourier" else _sequency_keys(family, shape)
    return np.lexsort([np.broadcast_to(key, shape).ravel() for key in reversed(keys)])


def _sequency_keys(family: str, shape: tuple[int, int]) -> list[np.ndarray]:
    down, across = sequencies(shape[0])[:, None], sequencies(shape[1])
    diagonal, square = down + across, np.maximum(down, across)
    regions = (down + 1) * (across + 1)
    if family == "walsh":
        return [square, diagonal, down]
    if family == "zigzag":
        return [diagonal, np.where(diagonal % 2, down, across)]
    if family == "cake-cutting":
        return [regions, square, down]
    if family == "walsh-rows":
        return [down, across]
    if family == "sequency":
        return [sequencies(shape[0] * shape[1]).reshape(shape)]
    resolution = np.frexp(square)[1]
    return [resolution, regions, square, down]


def _fourier_keys(shape: tuple[int, int]) -> list[np.ndarray]:
    rows, columns = shape
    down, across = np.indices(shape)
    # Whole numbers, so that equal frequencies compare equal on every machine.
    radius = (np.minimum(down, rows - down) * columns) ** 2
    radius += (np.minimum(across, columns - across) * rows) ** 2
    index, opposite = down * columns + across, -down % rows * columns + -across % columns
    return [radius, np.minimum(index, opposite), index]
