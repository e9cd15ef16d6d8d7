"""A picture's values along a line, and the width of its peak, edge or bars.

Pixel [r, c] spans c..c+1 in x and r..r+1 in y, as the picture is turned.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..storage.files import PathLike
from ..storage.outputs import save_table
from .measuring import Point, values_at
from .pictures import Picture
from .pixel_size import check_pixel_size
from .scoring import has_scale

_STEP = 0.25
"""In pixels. A slanted line then misses no bar's top by more than an eighth of a pixel."""
_MOST_LANES = 64
_GROUND_SHARE = 0.1
"""This much of each end of the line is taken for the ground."""
# A peak rises above its surroundings by a tenth of the profile's range, which is half of the dip
# of Rayleigh's criterion, and by more than white noise spans over a few hundred pixels.
_LEAST_RISE, _LEAST_RISE_IN_NOISE = 0.1, 6.0
_MOST_SLOPE = 0.04
"""An end is not on the ground if its last twentieth changes by this share of the profile's range.
A Gaussian's ends pass where its FWHM comes out at most 7 % short."""
_MOST_UNEVENNESS = 0.25
"""Peaks are bars if no spacing differs from the mean by more than this share."""


class Bars(NamedTuple):
    number: int
    period: float
    """From one bar to the next: the length of a line pair."""
    contrast: float | None
    """(bright - dark) / (bright + dark), or None if the picture has no true zero."""


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """What `profile` returns. A measure is None where the profile lacks the shape for it."""

    distances: np.ndarray
    """From the line's start, in `length_unit`."""
    values: np.ndarray
    unit: str
    length_unit: str
    """Either mm, or pixels where their size is not known."""
    noise: float = 0.0
    """The standard deviation of a value, estimated from the whole picture."""
    has_zero: bool = True

    @cached_property
    def fwhm(self) -> float | None:
        """The full width of the highest peak or deepest dip, halfway from the ground to its top."""
        if not len(peaks := self._peaks) or self.edge_width:
            return None
        if len(peaks) == 1 and not self._ends_on_ground:
            return None
        height = self._upright
        top = peaks[height[peaks].argmax()]
        # A line across a grating may end on a bar, and then the gaps are the ground.
        gap = float(np.minimum.reduceat(height, peaks)[:-1].mean()) if len(peaks) > 1 else math.inf
        left, right = (
            self._fall(height, top, float(min(ground, gap) + height[top]) / 2, way)
            for ground, way in zip(_grounds(height), (-1, 1), strict=True)
        )
        if left is None or right is None:
            return None
        inside = (self.distances[peaks] > left) & (self.distances[peaks] < right)
        return right - left if inside.sum() == 1 else None

    @cached_property
    def edge_width(self) -> float | None:
        """From 10 % to 90 % of a single step between the levels at the line's two ends."""
        if len(self.values) < 2 or not self._ends_on_ground:
            return None
        first, last = _grounds(self.values)
        if abs(last - first) <= max(np.ptp(self.values) / 2, self._least_rise):
            return None
        share = (self.values - first) / (last - first)
        if np.max(np.maximum.accumulate(share) - share) > 0.5:
            return None  # It steps back, so there are several edges.
        middle = int(np.cumsum(share - 0.5).argmin())
        low, high = self._fall(share, middle + 1, 0.1, -1), self._fall(-share, middle, -0.9, 1)
        return None if low is None or high is None else high - low

    @cached_property
    def bars(self) -> Bars | None:
        """Two or more evenly spaced bars, bright or dark."""
        if len(peaks := self._peaks) < 2:
            return None
        height = self._upright
        gaps = np.minimum.reduceat(height, peaks)[:-1]
        halves = (height[peaks] + np.maximum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]])) / 2
        # A bar lies midway between its flanks, since noise decides where a flat top is highest.
        flanks = [
            [self._fall(height, peak, half, way) for way in (-1, 1)]
            for peak, half in zip(peaks, halves, strict=True)
        ]
        middles = np.array(flanks, float).mean(axis=1)
        middles = np.where(np.isnan(middles), self.distances[peaks], middles)
        spacings = np.diff(middles)
        if np.abs(spacings - spacings.mean()).max() >= _MOST_UNEVENNESS * spacings.mean():
            return None
        # Not the highest and lowest values, which noise would drive apart.
        tops, bottoms = (
            np.interp(places, self.distances, self.values).mean()
            for places in (middles, middles[:-1] + spacings / 2)
        )
        if self._sign * (tops - bottoms) < self._least_rise / 2:
            return None  # There are further peaks between these, too faint to count.
        has_contrast = self.has_zero and tops + bottoms > 0
        contrast = float(abs(tops - bottoms) / (tops + bottoms)) if has_contrast else None
        return Bars(len(peaks), float(spacings.mean()), contrast)

    def save(self, path: PathLike, force: bool = False) -> None:
        """Write a CSV file of distance and value, with the measures beside its first row."""
        if Path(path).suffix.lower() != ".csv":
            raise ValueError(f"A profile is saved as CSV; end the name of {path} in .csv.")
        length, bars = self.length_unit, self.bars
        measures = {
            f"fwhm ({length})": self.fwhm,
            f"edge width 10-90 % ({length})": self.edge_width,
            f"bar period ({length})": bars and bars.period,
            "bar contrast": bars and bars.contrast,
        }
        columns = [f"distance ({length})", f"value ({self.unit})" if self.unit else "value"]
        rows = [
            [f"{distance:.7g}", value, *(None if index else one for one in measures.values())]
            for index, (distance, value) in enumerate(zip(self.distances, self.values, strict=True))
        ]
        # Excel reads a unit such as µW only after a byte-order mark.
        encoding = "utf-8" if self.unit.isascii() else "utf-8-sig"
        save_table(path, [*columns, *measures], rows, force, encoding)

    def __repr__(self) -> str:
        length, lines = self.length_unit, []
        if self.fwhm:
            lines.append(f"FWHM: {self.fwhm:.3g} {length}")
        if self.edge_width:
            lines.append(f"Edge, 10 to 90 %: {self.edge_width:.3g} {length}")
        if bars := self.bars:
            pairs = f" ({1 / bars.period:.3g} line pairs/mm)" * (length == "mm")
            lines.append(f"{bars.number} bars, {bars.period:.3g} {length} apart{pairs}")
            contrast = "needs a true zero" if bars.contrast is None else f"{bars.contrast:.2f}"
            lines.append(f"Bar contrast: {contrast}")
        advice = "" if self._ends_on_ground else " Put both of its ends on level ground."
        return "\n".join(lines) or f"The line crosses no clear peak, edge or even bars.{advice}"

    @cached_property
    def _ends_on_ground(self) -> bool:
        """A line that ends on a flank would make a peak or an edge look too narrow."""
        if len(self.values) < 2:
            return True
        half = math.ceil(_GROUND_SHARE * len(self.values) / 2)
        change = np.abs(self.values[[half, -1 - half]] - self.values[[0, -1]]).max()
        return change <= max(_MOST_SLOPE * np.ptp(self.values), self._least_change)

    @cached_property
    def _sign(self) -> int:
        """1 for peaks on a dark ground, and -1 for dips in a bright one."""
        middle = (self.values.min() + self.values.max()) / 2
        return 1 if np.mean(_grounds(self.values)) <= middle else -1

    @cached_property
    def _upright(self) -> np.ndarray:
        return self._sign * self.values

    @property
    def _least_rise(self) -> float:
        return max(_LEAST_RISE * np.ptp(self.values), self._least_change)

    @property
    def _least_change(self) -> float:
        """That neither noise nor rounding explains."""
        return max(_LEAST_RISE_IN_NOISE * self.noise, 1e-6 * np.abs(self.values).max())

    @cached_property
    def _peaks(self) -> np.ndarray:
        """Samples in the upper half from which the profile falls clearly on both sides."""
        # Not scipy.signal's search, whose import would hold up the window for a second.
        if len(self.values) < 3:
            return np.empty(0, int)
        height, rise = self._upright.tolist(), self._least_rise
        peaks, low, top = [], height[0], None
        for index, value in enumerate(height):
            if top is None:
                low, top = min(low, value), index if value > low + rise else None
            elif value > height[top]:
                top = index
            elif value < height[top] - rise:
                peaks.append(top)
                low, top = value, None
        middle = (min(height) + max(height)) / 2
        return np.array([peak for peak in peaks if height[peak] > middle], int)

    def _fall(self, height: np.ndarray, start: int, level: float, way: int) -> float | None:
        """Where `height` first falls to `level`, going from sample `start` in the `way` +-1."""
        heights, places = height[start::way], self.distances[start::way]
        below = np.flatnonzero(heights <= level)
        if not len(below) or not below[0]:
            return None
        pair = [below[0], below[0] - 1]
        return float(np.interp(level, heights[pair], places[pair]))


def profile(
    picture: Picture | ArrayLike,
    start: Point,
    end: Point,
    width: float = 1.0,
    pixel_size: float | None = None,
) -> Profile:
    """The values along a line, with their FWHM, 10 to 90 % edge width and bar contrast.

    Args:
        picture: What `solve` gives, or any 2-D array.
        start, end: (x, y) in pixels from the top left corner. What lies outside is left out.
        width: How many pixels across the line are averaged.
        pixel_size: In millimetres, such as `run.pixel_size`. Without it, lengths are in pixels.

    Example:
        across = profile(solve(run), (26, 44), (46, 44), width=10, pixel_size=run.pixel_size)
        print(across.fwhm, across.edge_width, across.bars)
        across.save("bars.csv")
    """
    image = np.asarray(picture, float)
    if image.ndim != 2:
        raise ValueError(
            f"A profile needs one picture, not an array of shape {image.shape}; choose a frame, "
            "a channel or a band."
        )
    if not (np.isfinite([*start, *end]).all() and 0 < width < math.inf):
        raise ValueError("A profile needs two points, and a width above 0.")
    check_pixel_size(pixel_size)
    distances, values = _sample(image, np.array(start, float), np.array(end, float), width)
    return Profile(
        distances * (pixel_size or 1),
        values,
        picture.unit if isinstance(picture, Picture) else "",
        "mm" if pixel_size else "pixels",
        _noise(image) / math.sqrt(max(width, 1)),
        has_scale(picture) if isinstance(picture, Picture) else True,
    )


def _sample(
    image: np.ndarray, start: np.ndarray, end: np.ndarray, width: float
) -> tuple[np.ndarray, np.ndarray]:
    """Linear interpolation, which adds no ringing to an edge."""
    length, size = math.dist(start, end), np.array(image.shape[::-1])
    along = (end - start) / length if length else np.array([1.0, 0.0])
    # Along a row or a column, every pixel's centre is then among the samples.
    phase = (np.floor(start) + 0.5 - start) @ along % _STEP
    middle, reach = (size / 2 - start) @ along, math.hypot(*size) / 2
    first, last = (np.clip([middle - reach, middle + reach], 0, length) - phase) / _STEP
    distances = phase + _STEP * np.arange(math.ceil(first), math.floor(last) + 1)
    lanes = min(math.ceil(width), _MOST_LANES)
    offsets = (np.arange(lanes) - (lanes - 1) / 2) * width / lanes
    across = np.array([-along[1], along[0]])
    points = start + distances[:, None] * along + offsets[:, None, None] * across
    values = values_at(image, points)
    known = ((points >= 0) & (points <= size)).all(axis=2) & np.isfinite(values)
    seen = known.any(axis=0)
    return distances[seen], np.where(known, values, 0).sum(axis=0)[seen] / known.sum(axis=0)[seen]


def _grounds(values: np.ndarray) -> tuple[float, float]:
    count = math.ceil(_GROUND_SHARE * len(values))
    return float(np.median(values[:count])), float(np.median(values[-count:]))


def _noise(image: np.ndarray) -> float:
    """From the median second difference both ways, which slanted bars hardly raise."""
    # Its nine weights have a norm of 6, and half of a Gaussian lies within 0.6745 deviations.
    detail = np.abs(np.diff(np.diff(image, 2, axis=0), 2, axis=1)) / 6
    detail = detail[np.isfinite(detail)]
    return float(np.median(detail)) / 0.6745 if detail.size else 0.0
