"""Finds narrow spectral lines that are too faint, or too small, to count as a spectrum.

Singular values weigh the whole scan, and so miss a line that fills a few pixels of a few channels.
Its readings still add up in the right place of the picture. So what the spectra leave over is
correlated with the patterns, and summed over boxes of every size in the picture and in wavelength.
"""

import math
from typing import NamedTuple

import numpy as np

from ..patterns import PatternSet

_WIDTHS = 1, 2, 4, 8, 16
"""Of a line, in channels."""
_FALSE_ALARMS = 0.1
"""In a cube. Each costs one more solve, and leaves a few channels as noisy as on their own."""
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
    tests = 4 * boxes.size
    threshold = math.sqrt(2 * math.log(tests / _FALSE_ALARMS / math.sqrt(8 * math.log(tests))))
    peaks = _peaks(boxes, threshold)
    while max(boxes.shape[1:]) > 1:
        # Boxes twice as large: first at every place, so that none straddles a patch, then apart.
        boxes = _neighbour_sums(boxes)
        peaks += _peaks(boxes, threshold)
        boxes = np.ascontiguousarray(boxes[:, ::2, ::2])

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


def _correlated(patterns: PatternSet, white: np.ndarray, spectra: np.ndarray) -> np.ndarray:
    """What the spectra leave over, as (channels, rows, columns)."""
    amounts = spectra @ white.T
    rows, columns = patterns.image_shape
    side = math.ceil(math.sqrt(white.shape[1] * rows * columns / _MOST_VALUES))
    step, parts = max(_BLOCK_VALUES // (rows * columns), 1), []
    for start in range(0, white.shape[1], step):
        block = slice(start, start + step)
        values = white[:, block].T - spectra[:, block].T @ amounts
        weights = np.zeros((len(values), len(patterns)))
        if patterns.pairs:
            paired = weights[:, : 2 * len(white)]
            paired[:, 0::2], paired[:, 1::2] = values, -values
        else:
            weights[:] = values
        images = patterns.adjoint(weights).astype(np.float32)
        for axis in (1, 2) if side > 1 else ():
            images = np.add.reduceat(images, np.arange(0, images.shape[axis], side), axis)
        parts.append(images)
    return np.concatenate(parts)


def _neighbour_sums(boxes: np.ndarray) -> np.ndarray:
    boxes = boxes[:, :-1] + boxes[:, 1:] if boxes.shape[1] > 1 else boxes
    return boxes[:, :, :-1] + boxes[:, :, 1:] if boxes.shape[2] > 1 else boxes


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
    sample = values[:: max(len(values) // 512, 1)]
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
