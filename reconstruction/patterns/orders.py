"""The order in which each transform family shows its waves. No order leaves a tie to the sort."""

import numpy as np

from .bases import sequencies

# Chosen on generated scenes, with `tv` and `unrolled` from 6 and 25 % of a set. More scatter costs
# photographs about a decibel for each 0.1; less costs masks as much.
_SCATTER = 0.2
# Oblique waves hold less of most objects than upright ones of the same frequency.
_DIAGONAL = 0.5


def multiscale_order(down: np.ndarray, across: np.ndarray, seed: int) -> np.ndarray:
    """Waves by their fineness times a random factor, which brings a few fine ones in early.

    `down` and `across` are each wave's sign changes along one axis. The factor is log-logistic.
    """
    down, across = down[:, None] / len(down), across / len(across)
    fineness = np.hypot(down, across) + _DIAGONAL * np.minimum(down, across)
    # The raw bits of a seed are the same in every numpy; its distributions need not be.
    chance = ((np.random.PCG64(seed).random_raw(fineness.shape) >> 12) + 0.5) / 2**52
    return np.argsort(fineness * (chance / (1 - chance)) ** _SCATTER, axis=None, kind="stable")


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
