"""Finds narrow spectral lines that are too faint, or too small, to count as a spectrum.

Singular values weigh the whole scan, and so miss a line that fills a few pixels of a few channels.
Its readings still add up in the right place of the picture. So what the spectra leave over is
correlated with the patterns, and summed over boxes of every size in the picture and in wavelength.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..patterns import PatternSet, TransformPatterns

_WIDTHS = 1, 2, 4, 8, 16
"""Of a line, in channels."""
_FALSE_ALARMS = 0.1
"""In a cube. Each costs one more solve, and puts a false spot in a few channels."""
_SIDES = 1, 2, 3, 4, 6, 8, 12, 16
"""Of the patch that a faint line fills, in pixels."""
_INDEPENDENT_BOXES = 6
"""For each value in the cube; the boxes overlap."""
_BLOCK_VALUES = 2**17
_MOST_VALUES = 2**25
"""In the correlated cube; a larger one is binned."""
_MOST_LINES = 16
_FEWEST_VALUES = 16
_IN_LINE = 0.1
"""The share of a line's peak down to which its flanks are followed."""
_STANDS_OUT, _ABOVE_USUAL = 10, 3
"""A line's peak and flanks, as multiples of the usual channel's share in the spectra."""
_WIDEST_SHARE = 0.08
"""Of all channels; anything wider is a band."""


class _Peak(NamedTuple):
    score: float
    channels: slice
    profile: np.ndarray
    """The box's sum in every channel."""


def find_lines(patterns: PatternSet, white: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """(lines, channels): the profile of each line that `spectra` leave out, with a length of 1.

    `white` is (values, channels) in units of the noise; for pairs, it holds their differences.
    """
    if len(white) < _FEWEST_VALUES:
        return np.empty((0, white.shape[1]))
    boxes = _correlated(patterns, white, spectra.astype(np.float32))
    # The largest of n normal numbers is rarely above this.
    tests = _INDEPENDENT_BOXES * boxes.size
    threshold = math.sqrt(2 * math.log(tests / _FALSE_ALARMS / math.sqrt(8 * math.log(tests))))
    peaks = [peak for sums in _box_sums(boxes) for peak in _peaks(sums, threshold)]

    lines, taken = [], np.zeros(white.shape[1], bool)
    for peak in sorted(peaks, key=lambda peak: -peak.score):
        if len(lines) < _MOST_LINES and not taken[peak.channels].any():
            line = _line_at(peak) * ~taken
            lines.append(line / np.linalg.norm(line))
            taken |= line > 0
            taken[peak.channels] = True
    return np.reshape(lines, (-1, white.shape[1]))


def lines_among(spectra: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """(lines, channels): the profiles of the narrow lines that orthonormal `spectra` hold.

    As a spectrum, such a line is mixed with others and is smoothed like them, which lowers it.
    """
    # In the readings' own unit, or a channel would stand out merely by being quiet.
    shares, lines = (np.linalg.qr((spectra * noise).T)[0] ** 2).sum(axis=1), []
    usual = np.median(shares)
    stretches = np.cumsum(shares <= _ABOVE_USUAL * usual)
    for stretch in np.unique(stretches[shares > _STANDS_OUT * usual]):
        inside = (stretches == stretch) & (shares > _ABOVE_USUAL * usual)
        if inside.sum() <= _WIDEST_SHARE * len(shares) and len(lines) < _MOST_LINES:
            line = (spectra[:, np.argmax(shares * inside)] @ spectra * inside).clip(0)
            lines.append(line / np.linalg.norm(line))
    return np.reshape(lines, (-1, len(shares)))


def without_overlap(lines: np.ndarray) -> np.ndarray:
    """Each channel goes to the first line that has it, which makes the profiles orthonormal."""
    lines = lines * (np.cumsum(lines > 0, axis=0) == 1)
    lines = lines[lines.any(axis=1)]
    return lines / np.linalg.norm(lines, axis=1, keepdims=True)


def clearest_patch(patterns: PatternSet, varying: np.ndarray) -> np.ndarray:
    """A mask of the rectangle that stands out most in readings that have no mean."""
    from scipy.ndimage import uniform_filter1d

    image = patterns[: len(varying)].adjoint(varying)
    image, best, mask = image - image.mean(), 0.0, np.zeros(image.shape)
    for size in itertools.product(_SIDES, repeat=2):
        down = uniform_filter1d(image, size[0], axis=0, mode="constant")
        means = np.abs(uniform_filter1d(down, size[1], axis=1, mode="constant"))
        if means.max() > best * means.mean():
            best, mask = means.max() / means.mean(), np.zeros(image.shape)
            corner = np.array(np.unravel_index(means.argmax(), image.shape)) - np.array(size) // 2
            (top, left), (bottom, right) = corner.clip(0), corner + size
            mask[top:bottom, left:right] = 1
    return mask


def _correlated(patterns: PatternSet, white: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """What the spectra leave over, as (channels, rows, columns)."""
    amounts = white @ spectra.T
    rows, columns = patterns.image_shape
    side = math.ceil(math.sqrt(white.shape[1] * rows * columns / _MOST_VALUES))
    step, parts = max(_BLOCK_VALUES // (rows * columns), 1), []
    for start in range(0, white.shape[1], step):
        block = slice(start, start + step)
        values = (white[:, block] - amounts @ spectra[:, block]).T
        images = _adjoint(patterns, values)
        for axis in (1, 2) if side > 1 else ():
            images = np.add.reduceat(images, np.arange(0, images.shape[axis], side), axis)
        parts.append(images)
    return np.concatenate(parts)


def _adjoint(patterns: PatternSet, values: np.ndarray) -> np.ndarray:
    """Up to a factor, for rows of values that have no mean or are the differences of pairs."""
    count = values.shape[1]
    if isinstance(patterns, TransformPatterns):
        # In single precision, and without the complements, this is four times as fast.
        waves = np.zeros((math.prod(patterns.image_shape), len(values)), np.float32)
        waves[patterns.order[:count]] = values.T
        images = np.ascontiguousarray(waves.T).reshape(-1, *patterns.image_shape)
        return patterns.basis.transform(images).astype(np.float32, copy=False)
    if patterns.pairs:
        values = np.stack([values, -values], axis=2).reshape(len(values), -1)
    return patterns[: values.shape[1]].adjoint(values).astype(np.float32)


def _box_sums(images: np.ndarray) -> Iterator[np.ndarray]:
    """Sums over squares of 1, 2, 3, 4, 6, 8, 12, ... pixels, each at closely spaced places."""
    yield images
    smallest = 2
    while min(images.shape[1:]) >= smallest:
        down = images
        for side in range(2, min(4, *images.shape[1:]) + 1):
            down = down[:, :-1] + images[:, side - 1 :]
            if side >= smallest:
                places = down.shape[2] - side + 1
                sums = down[:, :, :places] + down[:, :, 1 : places + 1]
                for column in range(2, side):
                    sums += down[:, :, column : places + column]
                yield sums
        images = images[:, :-1:2] + images[:, 1::2]
        images, smallest = images[:, :, :-1:2] + images[:, :, 1::2], 3


def _peaks(boxes: np.ndarray, threshold: float) -> list[_Peak]:
    """Wherever a box stands out from the noise."""
    profiles = boxes.reshape(len(boxes), -1)
    peaks, sums, stride = [], profiles, 1
    for width in _WIDTHS:
        # Lines are rare, so the spread over the channels is the noise of each box.
        noise = _spread(sums)
        highest = np.maximum(sums.max(axis=0), -sums.min(axis=0))
        places = np.flatnonzero(highest > threshold * noise)
        scores = np.abs(sums[:, places]) / noise[places]
        for start in np.flatnonzero((scores > threshold).any(axis=1)):
            place = scores[start].argmax()
            channels = slice(start * stride, start * stride + width)
            peaks.append(_Peak(scores[start, place], channels, profiles[:, places[place]].copy()))
        if len(sums) < 32:
            break
        if width > 1:
            sums, stride = sums[::2], 2 * stride
        sums = sums[:-1] + sums[1:]
    return peaks


def _spread(values: np.ndarray) -> np.ndarray:
    """Each column's standard deviation, from its mean size, which a line hardly moves."""
    sample = values[:: max(len(values) // 256, 1)]
    spread = math.sqrt(math.pi / 2) * np.abs(sample).mean(axis=0)
    # A column that happens to be quiet must not raise a false alarm.
    return np.maximum(spread, np.median(spread))


def _line_at(peak: _Peak) -> np.ndarray:
    """The profile in the peak's channels, and in the neighbours that clearly belong to them."""
    _, channels, profile = peak
    profile = profile * np.sign(profile[channels].sum())
    noise = float(_spread(profile[:, None])[0])
    inside = profile > max(_IN_LINE * profile[channels].max(), 2.5 * noise)
    inside[channels] = True
    stretches = np.cumsum(~inside)
    return np.where(inside & (stretches == stretches[channels.start]), profile.clip(0), 0.0)
