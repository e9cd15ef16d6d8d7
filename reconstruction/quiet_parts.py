"""Ways to cut a picture into parts, of which some hold nothing but noise.

Each takes a stack of images: a scan's, and then some of simulated noise of standard deviation one.
"""

import math
from statistics import NormalDist

import numpy as np

_QUANTILES = (np.arange(10) + 0.5) / 10
# The spread of n sorted pixels varies by about 1 / √n; the margin is in those terms.
_FEWEST_SORTED, _SORTED_MARGIN = 12, 3.5
_GREYS_OF_A_MASK = 3
# In the log of the power; the second is over the root of the pixel count. Pure noise stays below.
_CLEAR_FALL, _FALL_BY_CHANCE = 0.3, 16


class Levels:
    """From the quiet parts to the loud, their power over that of the simulated noise."""

    def __init__(self, powers: np.ndarray, all_measured: bool = True) -> None:
        powers = powers.reshape(len(powers), -1)
        expected = powers[1:].mean(axis=0)
        if not expected.any():
            self.floor, self._logs = math.inf, np.zeros(0)
            return
        if not all_measured:
            # Noise does not reach what was never measured, so that being quiet proves nothing.
            powers = powers[:, expected > 0.1 * np.quantile(expected, 0.8)]
        ranked = np.sort(powers, axis=1)[:, (_QUANTILES * powers.shape[1]).astype(int)]
        logs = np.log(ranked + 1e-36)
        self._logs = logs[0] - logs[1:].mean(axis=0)
        variance = float(logs[1:].var(axis=0, ddof=1).mean())
        self.floor = math.exp((self._logs.min() + math.sqrt(variance) + variance) / 2)
        """The lowest level as a standard deviation. It is low by luck, so the scatter is added."""

    @property
    def unevenness(self) -> float:
        """The log of the loud parts' level over the quiet parts', leaving out the extremes."""
        return abs(float(self._logs[-2] - self._logs[1])) if self._logs.size else 0.0

    def share_at(self, floor: float) -> float:
        """The share of noise of this size that smoothing each part at its best would remove."""
        removed = np.exp(np.minimum(2 * math.log(floor) - self._logs, 0))
        return float(removed.sum()) / len(_QUANTILES)


def power_spectra(images: np.ndarray) -> np.ndarray:
    """The taper keeps a strong frequency from leaking into the others."""
    down, across = (np.sin(np.pi * (np.arange(side) + 0.5) / side) for side in images.shape[1:])
    taper = np.outer(down, across).astype(np.float32)
    tapered = taper * (images - images.mean(axis=(1, 2), keepdims=True))
    # With its default norm numpy leaves single precision, and takes eight times as long.
    return np.abs(np.fft.rfft2(tapered, norm="ortho")) ** 2


def frequencies(spectra: np.ndarray) -> np.ndarray:
    """The power in patches of frequencies."""
    return _patch_sums(spectra, 2)


def is_still_falling(power: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the finest detail has clearly less power than the next coarser. Noise has as much."""
    cycles = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    fine, finest = power[(cycles > 0.25) & (cycles < 0.4)], power[cycles > 0.5]
    if not fine.size or not finest.size:
        return False
    margin = math.exp(_CLEAR_FALL + _FALL_BY_CHANCE / math.sqrt(math.prod(shape)))
    return bool(np.median(fine) > margin * np.median(finest))


def corners(images: np.ndarray, step: int) -> np.ndarray:
    """The power, in patches of the picture, of what neither a ramp nor a straight bar has."""
    for axis in (1, 2):
        images = np.diff(images, axis=axis) if images.shape[axis] > 1 else images
    return _patch_sums(images**2, step)


def slopes(images: np.ndarray, step: int) -> np.ndarray:
    """The power of the gradient, in patches of the picture."""
    down = np.diff(images, axis=1, append=images[:, -1:])
    across = np.diff(images, axis=2, append=images[:, :, -1:])
    return _patch_sums(down**2 + across**2, step)


def floor_of_greys(images: np.ndarray) -> float:
    """The most noise that the image's histogram allows.

    Noise blurs a histogram, so a narrow peak in it, or a sharp end at black or white, bounds the
    noise. Stretches of the sorted pixels are compared with those of sorted noise.
    """
    count = images[0].size
    deviation = float(np.median(np.abs(images[1:]))) / NormalDist().inv_cdf(0.75)
    if count < 2 * _FEWEST_SORTED or not deviation:
        return math.inf
    # The outermost pixels may be the one that is always lit, or a glitch.
    ranks = 1 + np.append(0, _FEWEST_SORTED * 4 ** np.arange(12))
    ranks = np.append(ranks[ranks < count / 3], (count - 1) / 2)
    ranks = np.union1d(ranks, count - 1 - ranks)
    found = np.diff(_greys_at(images[0], ranks))
    expected = np.diff([NormalDist(0, deviation).inv_cdf((rank + 0.5) / count) for rank in ranks])
    return float(np.min(found / expected * np.exp(_SORTED_MARGIN / np.sqrt(np.diff(ranks)))))


def _greys_at(image: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    greys, repeats = np.unique(image, return_counts=True)
    if len(greys) <= _GREYS_OF_A_MASK:
        return np.quantile(image, ranks / (image.size - 1))
    # These ties come from a digitiser and are no sign of quiet, so each is spread over its step.
    step = np.diff(greys).min()
    padded = np.concatenate([greys[:1] - step, greys, greys[-1:] + step])
    return np.interp(ranks, np.append(0, np.cumsum(repeats)) - 0.5, (padded[:-1] + padded[1:]) / 2)


def _patch_sums(power: np.ndarray, step: int) -> np.ndarray:
    """Sums over squares of twice `step` a side, `step` apart."""
    for axis in (1, 2):
        lines = power.swapaxes(0, axis)
        size = min(step, len(lines))
        # Adding whole slices is many times quicker than summing along a short axis.
        strips = np.asarray(
            sum(lines[first : len(lines) // size * size : size] for first in range(size))
        )
        power = (strips[1:] + strips[:-1] if len(strips) > 1 else strips).swapaxes(0, axis)
    return power
