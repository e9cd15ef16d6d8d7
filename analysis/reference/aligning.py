"""Aligns a photograph with a picture, and refuses what the picture does not bear out."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...common.errors import SettingError
from ...common.progress import Progress
from ...storage.images import display_range
from ..scoring import fitted_to, grey
from .search import SMALLEST_FIELD, fit, is_plausible, search
from .warping import (
    corners,
    magnification,
    mapped,
    seen_by_pixels,
    share_covered,
    shrunk,
    through_points,
)

# Photographs of ten objects, some measured, matched their own at over 0.9 and others at under 0.6.
# Points are the user's word that it is the same object, so a noisier picture will do.
_LEAST_MATCH, _LEAST_MATCH_BY_POINTS = 0.85, 0.7
_LEAST_COVERED = 0.98
_SMALLEST_SIDE = 12
_WORKING_PIXELS = 640
"""The photograph is searched at about this size, where the smallest field still has 128 pixels."""
_MOST_ELONGATION = 8
_RIVAL_MISFIT = 1.3
"""A different alignment is as good if it leaves less than this many times as much unexplained."""
_SAME_TRUTH = 0.95
_MOST_DIFFERENCE = 0.5
"""Of the contrast. Beyond it, a patch is bright in one and dark in the other."""


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    truth: np.ndarray
    """The photograph in the picture's pixels, with its brightest part as 1."""
    outline: np.ndarray
    """(x, y) in the photograph of the picture's corners, clockwise from the top left."""
    match: float
    """How their details correlate, up to 1."""
    decoded: bool
    """The camera's sRGB curve was undone, since the picture bore that out."""

    @property
    def mirrored(self) -> bool:
        (right_x, right_y), (down_x, down_y) = self.outline[[1, 3]] - self.outline[0]
        return bool(right_x * down_y < right_y * down_x)

    @property
    def angle(self) -> float:
        """Degrees by which the picture's upward direction is turned clockwise in the photograph."""
        x, y = self.outline[:2].sum(axis=0) - self.outline[2:].sum(axis=0)
        return math.degrees(math.atan2(x, -y))

    def __repr__(self) -> str:
        return (
            f"The photograph is {'mirrored and ' * self.mirrored}turned by {round(self.angle)}°. "
            f"Its details match the picture's at {self.match:.2f}."
            f"{' Its sRGB curve was undone.' * self.decoded}"
        )


def align(
    picture: ArrayLike,
    photo: np.ndarray,
    points: ArrayLike | None = None,
    progress: Progress | None = None,
) -> Alignment:
    """Raise ValueError unless the photograph matches. `attach_reference` tells the arguments."""
    image, plain = np.nan_to_num(grey(np.asarray(picture, float))), grey(photo)
    shape, progress = image.shape, progress or (lambda *_: None)
    for name, one in (("picture", image), ("photograph", plain)):
        if min(one.shape) < _SMALLEST_SIDE or not np.ptp(one):
            raise ValueError(f"The {name} is blank or under {_SMALLEST_SIDE} pixels wide.")
        if max(one.shape) > _MOST_ELONGATION * min(one.shape):
            raise ValueError(f"The {name} is over {_MOST_ELONGATION} times as long as it is wide.")
    image = image.clip(*display_range(image))
    clicked = [] if points is None else _placements(points, shape)
    # A field that was pointed out may be a small part of the photograph.
    factors = [min(plain.shape) / _WORKING_PIXELS, *(magnification(x, shape) for x in clicked)]
    small, to_small = shrunk(plain, max(min(factors), 1))
    given = [to_small @ placement for placement in clicked]
    found = given or search(image, small, progress)

    # The sRGB curve moves every blurred edge, so each version of the photograph gets its own fit.
    tried = [
        (_match(image, seen), decoded, placement, seen)
        for decoded, version in enumerate([small, _decoded(small)])
        for placement in [*(fit(image, version, [one], progress)[0] for one in found), *given]
        for seen in [seen_by_pixels(version, placement, shape)]
    ]
    match, decoded, placement, seen = max(tried, key=lambda one: one[0])
    if match < (_LEAST_MATCH if points is None else _LEAST_MATCH_BY_POINTS):
        remedy = (
            f"Crop it until the field spans over {SMALLEST_FIELD:.0%} of it, or give {{points}}."
            if points is None
            else "Check the {points}, or scan with more readings."
        )
        raise SettingError(
            "The photograph could not be aligned: at best its details match at {match:.2f}. "
            + remedy,
            match=match,
        )
    if (covered := share_covered(small, placement, shape)) < _LEAST_COVERED:
        raise ValueError(f"The photograph shows only {covered:.0%} of the field; take a wider one.")
    if points is None and _worst_difference(image, seen) > _MOST_DIFFERENCE:
        raise SettingError(
            "A part of the photograph differs from the picture. If it does show this object, "
            "give {points}."
        )
    rivals = [
        other
        for other_match, other_decoded, _, other in tried
        if other_decoded == decoded and 1 - other_match < _RIVAL_MISFIT * (1 - match)
    ]
    if points is None and any(_match(seen, other) < _SAME_TRUTH for other in rivals):
        raise SettingError("The photograph matches in more than one way; give {points}.")

    placement = np.linalg.inv(to_small) @ placement
    planes = photo if np.ndim(picture) == photo.ndim == 3 else plain[None]
    see = partial(seen_by_pixels, placement=placement, shape=shape)
    truth = np.array([see(_decoded(plane) if decoded else plane) for plane in planes])
    truth = (truth / display_range(truth)[1]).clip(0, 1)
    outline = mapped(placement, corners(shape))
    return Alignment(truth if len(truth) > 1 else truth[0], outline, match, bool(decoded))


def _placements(points: ArrayLike, shape: tuple[int, ...]) -> list[np.ndarray]:
    pairs = np.asarray(points, float)
    if pairs.size < 8 or pairs.size % 4 or not np.isfinite(pairs).all():
        raise SettingError(
            "{points} needs two or more pairs: x and y in the picture, then in the photograph."
        )
    here, there = np.hsplit(pairs.reshape(-1, 4), 2)
    ways = (False, True) if len(here) == 2 else (False,)
    placements = [through_points(here, there, mirrored) for mirrored in ways]
    if not all(is_plausible(placement, shape, slack=3) for placement in placements):
        raise SettingError("These {points} fold or squash the picture; check that they pair up.")
    return placements


def _decoded(values: np.ndarray) -> np.ndarray:
    """Light, from sRGB values (IEC 61966-2-1)."""
    return np.where(values <= 0.04045, values / 12.92, ((values.clip(0) + 0.055) / 1.055) ** 2.4)


def _worst_difference(image: np.ndarray, seen: np.ndarray) -> float:
    """Over patches of a few pixels, as a share of the contrast. A 6 correlates well with an 8."""
    low, high = display_range(seen)
    difference = ndimage.gaussian_filter(fitted_to(image, seen) - seen, math.sqrt(seen.size) / 32)
    return float(np.abs(difference).max() / (high - low))


def _match(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of what is finer than shading and coarser than noise.

    Any two bright blobs correlate well, so their plain correlation would prove nothing.
    """
    fine = max(math.sqrt(first.size) / 64, 0.7)
    one, other = (
        ndimage.gaussian_filter(image, fine) - ndimage.gaussian_filter(image, 3 * fine)
        for image in (first, second)
    )
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-300))
