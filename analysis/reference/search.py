"""Finds a picture in a photograph: a coarse search of all poses, then a fit of the best ones."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from ...common.progress import Progress
from ..measuring import values_at
from .warping import centres, corners, magnification, mapped, shrunk

SMALLEST_FIELD = 0.2
"""Of the photograph's shorter side. It bounds the search's time."""
_COARSE_SIDE = 24
# At these steps the nearest pose is off by under a coarse pixel over most of the picture.
_ANGLES, _SCALE_STEP = 48, 1.11
_LARGEST_FIELD = 1.25
_FINEST_SIDE = 128
_KEPT = (40, 10, 4)
"""How many poses go into each round of fitting."""
_MOST_STEPS = 15
_SETTLED_PIXELS = 0.01
# A camera that looks on from 45 degrees stays within these.
_MOST_STRETCH, _MOST_PERSPECTIVE = 1.6, 1.6


def search(picture: np.ndarray, photo: np.ndarray, progress: Progress) -> list[np.ndarray]:
    """The few placements that match best, the best first."""
    poses = sorted(_coarse_poses(picture, photo, progress), key=lambda pose: -pose[0])
    return fit(picture, photo, [placement for _, placement in poses], progress)


def fit(
    picture: np.ndarray, photo: np.ndarray, placements: list[np.ndarray], progress: Progress
) -> list[np.ndarray]:
    """Improve the first placements in rounds from coarse to fine, and keep the best."""
    side = math.sqrt(picture.size)
    for kept, detail in zip(_KEPT, (_COARSE_SIDE, 2 * _COARSE_SIDE, _FINEST_SIDE), strict=True):
        small, scaling = shrunk(picture, max(side / detail, 1))
        fitted = []
        for placement in _distinct(placements, picture.shape, kept):
            progress(0, 0)
            match, better = _improve(small, photo, placement @ np.linalg.inv(scaling))
            fitted.append((match, better @ scaling))
        placements = [placement for _, placement in sorted(fitted, key=lambda one: -one[0])]
    return placements


def is_plausible(placement: np.ndarray, shape: tuple[int, ...], slack: float = 1.0) -> bool:
    """Whether a camera could see a flat object so. `slack` widens the limits."""
    depths = np.c_[corners(shape), np.ones(4)] @ placement[2]
    if not (np.isfinite(placement).all() and depths.min() * depths.max() > 0):
        return False
    middle = corners(shape)[2] / 2
    local = mapped(placement, middle + np.eye(2)) - mapped(placement, middle)
    nearness = np.abs(depths).max() / np.abs(depths).min()
    return np.linalg.cond(local) < slack * _MOST_STRETCH and nearness < slack * _MOST_PERSPECTIVE


def _distinct(placements: list[np.ndarray], shape: tuple[int, ...], count: int) -> list[np.ndarray]:
    kept, outlines = [], []
    for placement in placements:
        outline = mapped(placement, corners(shape))
        near = 0.05 * math.dist(outline[0], outline[2])
        if all(np.abs(outline - other).max() > near for other in outlines):
            kept.append(placement)
            outlines.append(outline)
        if len(kept) == count:
            break
    return kept


def _without_shading(image: np.ndarray, side: float) -> np.ndarray:
    """The camera's light is not the projector's, so broad shading must not count."""
    return image - ndimage.gaussian_filter(image, side / 6, mode="nearest")


def _coarse_poses(
    picture: np.ndarray, photo: np.ndarray, progress: Progress
) -> Iterator[tuple[float, np.ndarray]]:
    """The best shift for each turn, mirroring and scale, by normalised cross-correlation."""
    small, to_small = shrunk(picture, math.sqrt(picture.size) / _COARSE_SIDE)
    small, size = _without_shading(small, _COARSE_SIDE), np.array(small.shape[::-1])
    box = math.ceil(math.hypot(*size))
    turns, patches, masks = [], [], []
    for angle in np.arange(_ANGLES) * 2 * math.pi / _ANGLES:
        for mirror in (1, -1):
            cos, sin = math.cos(angle), math.sin(angle)
            linear = np.array([[cos * mirror, -sin], [sin * mirror, cos]])
            turn = np.r_[np.c_[linear, box / 2 - linear @ size / 2], [[0, 0, 1]]]
            points = mapped(np.linalg.inv(turn), centres((box, box)))
            mask, patch = ((points >= 0) & (points <= size)).all(axis=-1), values_at(small, points)
            patch = mask * (patch - patch[mask].mean())
            turns.append(turn)
            patches.append(patch / (np.linalg.norm(patch) or 1))
            masks.append(mask / math.sqrt(mask.sum()))
    kernels = np.array([patches, masks], np.float32)
    areas = kernels[1].sum(axis=(1, 2))[:, None, None]

    count = math.ceil(math.log(_LARGEST_FIELD / SMALLEST_FIELD, _SCALE_STEP)) + 1
    for index, field in enumerate(np.geomspace(SMALLEST_FIELD, _LARGEST_FIELD, count)):
        progress(index, count)
        scene, to_scene = shrunk(photo, field * min(photo.shape) / min(small.shape))
        margin = math.ceil(box - min(*small.shape, *scene.shape)) // 2 + 2
        scene = np.pad(_without_shading(scene, _COARSE_SIDE), margin, "edge").astype(np.float32)
        shape = [fft.next_fast_len(side, real=True) for side in scene.shape]
        of_patches, of_masks = np.asarray(fft.rfft2(kernels, shape)).conj()
        plain, squared = np.asarray(fft.rfft2([scene, scene**2], shape))
        rows, columns = np.subtract(scene.shape, box - 1)
        sums = np.stack([of_patches * plain, of_masks * plain, of_masks * squared])
        product, total, power = np.asarray(fft.irfft2(sums, shape))[..., :rows, :columns]
        # The floor keeps rounding from matching a blank wall.
        spread = (power * areas - total**2).clip(1e-3 * small.size * scene.var() + 1e-20)
        for turn, matches in zip(turns, product / np.sqrt(spread), strict=True):
            y, x = np.subtract(np.unravel_index(matches.argmax(), matches.shape), margin)
            shift = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
            yield float(matches.max()), np.linalg.inv(to_scene) @ shift @ turn @ to_small


def _improve(
    picture: np.ndarray, photo: np.ndarray, placement: np.ndarray
) -> tuple[float, np.ndarray]:
    """Gauss-Newton steps on the homography, with a free gain and smooth shading.

    It gives the correlation that is reached, and the placement.
    """
    # Both are blurred by about a pixel of the picture, which widens the basin and calms noise.
    scene, to_scene = shrunk(photo, max(magnification(placement, picture.shape) / 2, 1))
    placement = to_scene @ placement
    scene = ndimage.gaussian_filter(scene, 0.75 * magnification(placement, picture.shape))
    points, half = centres(picture.shape), max(picture.shape) / 2
    middle = corners(picture.shape)[2] / 2
    to_unit = np.array([[1, 0, -middle[0]], [0, 1, -middle[1]], [0, 0, half]]) / half
    x, y = mapped(to_unit, points).reshape(-1, 2).T
    shading = np.linalg.qr(np.stack([x**0, x, y, x * x, x * y, y * y], axis=1))[0]

    def flat(values: np.ndarray) -> np.ndarray:
        return values - shading @ (shading.T @ values)

    wanted = flat(ndimage.gaussian_filter(picture, 0.7).ravel())
    best = -1.0, placement
    for _ in range(_MOST_STEPS):
        seen = values_at(scene, mapped(placement, points))
        level = flat(seen.ravel())
        match = level @ wanted / (np.linalg.norm(level) * np.linalg.norm(wanted) + 1e-30)
        best = max(best, (float(match), placement), key=lambda one: one[0])
        down, across = (half * slope.ravel() for slope in np.gradient(seen))
        outward = -(across * x + down * y)
        moves = [across * x, across * y, across, down * x, down * y, down, outward * x, outward * y]
        gain, *change = np.linalg.lstsq(np.c_[level, flat(np.stack(moves, axis=1))], wanted)[0]
        if gain <= 0:
            break
        step = np.r_[change, 0].reshape(3, 3) / gain
        placement = placement @ np.linalg.inv(to_unit) @ (np.eye(3) + step) @ to_unit
        settled = np.abs(step).max() * half < _SETTLED_PIXELS
        if settled or not is_plausible(placement, picture.shape):
            break
    return best[0], np.linalg.inv(to_scene) @ best[1]
