"""A photograph as a run's pixels see it.

A placement is a 3 x 3 homography from the picture's (x, y, 1) to the photograph's. In both,
pixel [r, c] spans c..c+1 in x and r..r+1 in y.
"""

import math

import numpy as np

from ...storage.images import resize
from ..measuring import values_at

_SUBSAMPLES = 4


def mapped(placement: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where `points` (..., 2) go."""
    moved = points @ placement[:, :2].T + placement[:, 2]
    return moved[..., :2] / moved[..., 2:]


def corners(shape: tuple[int, ...]) -> np.ndarray:
    """Clockwise from the top left."""
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float) * shape[:-3:-1]


def centres(shape: tuple[int, ...], per_pixel: int = 1) -> np.ndarray:
    """(rows, columns, 2): the middle of each pixel, or of so many parts of it each way."""
    y, x = (np.indices([side * per_pixel for side in shape[-2:]]) + 0.5) / per_pixel
    return np.stack([x, y], axis=-1)


def shrunk(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """The image with about `factor` times larger pixels, and the placement from it to them."""
    rows, columns = (max(round(side / factor), 2) for side in image.shape)
    scaling = np.diag([columns / image.shape[1], rows / image.shape[0], 1])
    return resize(image, (rows, columns)), scaling


def magnification(placement: np.ndarray, shape: tuple[int, ...]) -> float:
    """The photograph's pixels across one of the picture's."""
    x, y = mapped(placement, corners(shape)).T
    return math.sqrt(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 / math.prod(shape[-2:]))


def seen_by_pixels(photo: np.ndarray, placement: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mean of the photograph over each pixel of a picture of `shape`."""
    across = magnification(placement, shape)
    if across > 2 * _SUBSAMPLES:
        photo, scaling = shrunk(photo, across / _SUBSAMPLES)
        placement = scaling @ placement
    # A photograph as coarse as the picture has been averaged already.
    parts = min(max(round(across), 1), _SUBSAMPLES)
    fine = values_at(photo, mapped(placement, centres(shape, parts)))
    return fine.reshape(shape[-2], parts, shape[-1], parts).mean(axis=(1, 3))


def share_covered(photo: np.ndarray, placement: np.ndarray, shape: tuple[int, ...]) -> float:
    points = mapped(placement, centres(shape))
    return float(((points >= 0) & (points <= photo.shape[::-1])).all(axis=-1).mean())


def through_points(picture: np.ndarray, photo: np.ndarray, mirrored: bool) -> np.ndarray:
    """The placement that takes the first points to the second, by least squares.

    Two pairs fix a turn, a scale and a shift, and leave the mirroring open. Three add a shear,
    and four or more a perspective.
    """
    if len(picture) == 2:
        # Each set gets the third corner of its right-angled triangle.
        ways = (picture, 1), (photo, -1 if mirrored else 1)
        picture, photo = (np.r_[p, [p[0] + (p[1] - p[0])[::-1] * (-w, w)]] for p, w in ways)
    source, zeros = np.c_[picture, np.ones(len(picture))], np.zeros((len(picture), 3))
    terms = np.block(
        [[source, zeros, -picture * photo[:, :1]], [zeros, source, -picture * photo[:, 1:]]]
    )
    terms = terms[:, : 8 if len(picture) > 3 else 6]
    found, _, rank, _ = np.linalg.lstsq(terms, photo.T.ravel(), rcond=1e-10)
    placement = np.r_[found, [0] * (8 - len(found)), 1].reshape(3, 3)
    if rank < len(found) or abs(np.linalg.det(placement)) < 1e-9:
        raise ValueError("These points lie in one line or on each other; spread them out.")
    return placement
