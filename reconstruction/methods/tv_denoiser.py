"""The proximal step of total variation with x >= lowest, by warm-started projected dual ascent.

The loops are compiled, since numpy would pass over the image fourteen times for each step.
Importing this file loads numba, which takes a third of a second.
"""

import numpy as np
from numba import njit

# 1/4 is the limit for a fixed rate. A long step and a short one in turn are stable together.
_RATES = np.array((0.4, 0.14) * 3, np.float32)
# A strong step must carry further across the image.
_THOROUGH_RATES = np.array((0.14, 0.14, 0.6, 0.2, 1.2, 0.15, 0.35, 0.13), np.float32)
# No value here is infinite or NaN, so sums may be reordered and done several at once.
_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


class TvDenoiser:
    """Approaches argmin strength * TV(x) + |x - target|² / 2, further with every call."""

    def __init__(self, shape: tuple[int, int], lowest: float) -> None:
        rows, self._columns = shape
        pixels = rows * self._columns
        # Each dual starts with a row of zeros and the image ends with one, so no loop has an edge.
        self._down, self._across, self._image = np.zeros((3, pixels + self._columns), np.float32)
        self._inside = np.ones((2, *shape), np.float32)
        self._inside[0, -1] = self._inside[1, :, -1] = 0
        self._inside = self._inside.reshape(2, pixels)
        self._lowest = np.float32(max(lowest, -1e30))

    def __call__(self, target: np.ndarray, strength: float, thorough: bool = False) -> np.ndarray:
        """A flattened image, which the next call overwrites."""
        rates = _THOROUGH_RATES if thorough else _RATES
        state = self._down, self._across, self._image, self._inside
        _denoise(target, *state, rates, np.float32(strength), self._lowest)
        return self._image[: len(target)]

    def slopes(self) -> np.ndarray:
        """The size of the last image's gradient at each pixel."""
        return _slopes(self._image, self._inside)


@_compiled
def _denoise(
    target: np.ndarray,
    padded_down: np.ndarray,
    padded_across: np.ndarray,
    image: np.ndarray,
    inside: np.ndarray,
    rates: np.ndarray,
    radius: np.float32,
    lowest: np.float32,
) -> None:
    columns = len(image) - len(target)
    down, above = padded_down[columns:], padded_down
    across, left = padded_across[columns:], padded_across[columns - 1 :]
    below, right = image[columns:], image[1:]
    has_below, has_right = inside[0], inside[1]
    for step in range(len(rates) + 1):
        for i in range(len(target)):
            image[i] = max(target[i] + down[i] + across[i] - above[i] - left[i], lowest)
        if step == len(rates):
            break
        rate = rates[step]
        for i in range(len(target)):
            new_down = down[i] + rate * has_below[i] * (below[i] - image[i])
            new_across = across[i] + rate * has_right[i] * (right[i] - image[i])
            shrink = radius / max(np.sqrt(new_down * new_down + new_across * new_across), radius)
            down[i], across[i] = shrink * new_down, shrink * new_across


@_compiled
def _slopes(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    has_below, has_right = inside[0], inside[1]
    below, right = image[len(image) - len(has_below) :], image[1:]
    sizes = np.empty_like(has_below)
    for i in range(len(sizes)):
        down, across = has_below[i] * (below[i] - image[i]), has_right[i] * (right[i] - image[i])
        sizes[i] = np.sqrt(down * down + across * across)
    return sizes
