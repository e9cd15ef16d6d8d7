"""Groups of shifted copies, for the edge methods that measure a gradient directly."""

import numpy as np

_RING = tuple((down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across)

# (rows, columns) by which each member of a group is moved, wrapping round the field.
OFFSETS: dict[str, tuple[tuple[float, float], ...]] = {
    "ggi": ((0, 0), (0, 1), (1, 0)),
    "ssgi": _RING,
    "spsgi": ((0, 0), (0, 0.5), (0.5, 0)),
    "cgei": _RING,
}


def shifted_groups(patterns: np.ndarray, shifts: str) -> np.ndarray:
    """Each pattern replaced by its group."""
    copies = [shifted(patterns, offset) for offset in OFFSETS[shifts]]
    return np.stack(copies, axis=1).reshape(-1, *patterns.shape[1:])


def shifted(patterns: np.ndarray, offset: tuple[float, float]) -> np.ndarray:
    """Half a pixel's shift leaves each pixel the mean of two neighbours."""
    near, far = (tuple(rounded(offset).astype(int)) for rounded in (np.floor, np.ceil))
    moved = np.roll(patterns, near, axis=(1, 2))
    return moved if near == far else (moved + np.roll(patterns, far, axis=(1, 2))) / np.float32(2)
