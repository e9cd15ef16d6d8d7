"""Other programs' Fourier scans, which take a few readings at each spatial frequency.

Those readings give Z, the sum over the image of exp(iθ), with θ = 2π (fy row / rows + fx column /
columns). Re Z + Im Z and Re Z - Im Z are what the waves of ghostbench's own Fourier set read at
the frequency and at its opposite, so the scan becomes a run of that set and has its fast transform.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...reconstruction.patterns import PatternSet, TransformPatterns
from .options import ImportOptions

Size = tuple[int, int]
# Of the waves in a signed Fourier set, which span -1 to 1: (cos θ + sin θ) / √2.
_AMPLITUDE = 0.5**0.5
_ROUNDING = 0.06  # cycles: fractions with three decimals, across 128 pixels


@dataclass(frozen=True)
class PhaseScan:
    """`frequencies` is (count, 2): cycles down and across. Z is `weights` times their readings."""

    frequencies: np.ndarray
    weights: np.ndarray
    size: Size

    @classmethod
    def of(cls, options: ImportOptions, size: Size, listed: np.ndarray | None, found: int) -> Self:
        """With the `listed` frequencies, or else in a named order for `found` readings."""
        weights = _weights(options)
        if listed is not None:
            return cls(_in_cycles(listed, size), weights, size)
        frequencies = _path(str(options.order), size)
        if found != len(weights) * len(frequencies):
            # The spectrum of a real image is symmetric, so most scans take only half of it.
            _, first = np.unique(_waves(frequencies, size).min(axis=1), return_index=True)
            frequencies = frequencies[np.sort(first)]
        return cls(frequencies, weights, size)

    @property
    def steps(self) -> int:
        """Readings at each frequency."""
        return len(self.weights)

    @property
    def noise_gain(self) -> float:
        """The noise of a coefficient, over that of a reading."""
        return _AMPLITUDE * float(np.linalg.norm(self.weights))

    def __len__(self) -> int:
        return self.steps * len(self.frequencies)

    def coefficients(self, passes: np.ndarray) -> tuple[PatternSet, np.ndarray, np.ndarray]:
        """The waves, the index among them of each coefficient, and the coefficients.

        `passes` is (repeats, readings), and then the channels if there are several.
        """
        count, channels = passes.shape[1] // self.steps, passes.shape[2:]
        groups = passes.reshape(len(passes), count, self.steps, -1)
        real, imaginary = _AMPLITUDE * np.real(self.weights), _AMPLITUDE * np.imag(self.weights)
        values = np.stack([real + imaginary, real - imaginary]).astype(passes.dtype) @ groups
        waves = _waves(self.frequencies[:count], self.size)
        # A frequency that is its own opposite, such as zero, has a cosine and no sine.
        lone = waves[:, 0] == waves[:, 1]
        values[:, lone, 0] = values[:, lone].mean(axis=2)
        kept = np.column_stack([np.ones(count, bool), ~lone])
        _, first, inverse = np.unique(waves[kept], return_index=True, return_inverse=True)
        order, indices = waves[kept][np.sort(first)], np.argsort(np.argsort(first))[inverse]
        shape = (len(order), *self.size)
        patterns = TransformPatterns("hartley", shape, order, "fourier", pairs=False, bipolar=True)
        return patterns, np.tile(indices, len(passes)), values[:, kept].reshape(-1, *channels)


def complete_size(frequencies: np.ndarray) -> Size | None:
    """The size of picture whose whole spectrum these frequencies cover, if there is one."""
    if (frequencies % 1).any():
        return None
    # An axis may run from -n to n, from -n to n - 1, or from 0 to n.
    down, across = ((2 * n + 1, 2 * n, n + 1) for n in np.abs(frequencies).max(axis=0).astype(int))
    sizes = [(int(rows), int(columns)) for rows in down for columns in across]
    for size in sorted(sizes, key=np.prod, reverse=True):
        pixels = size[0] * size[1]
        could_fill = 0 < pixels <= 2 * len(frequencies)
        if could_fill and len(np.unique(_waves(frequencies, size))) == pixels:
            # Half of a spectrum, from 0 to n, fills 2n + 1 pixels as it does 2n.
            side = min(size)
            return (side, side) if side % 2 == 0 and max(size) == side + 1 else size
    return None


def _weights(options: ImportOptions) -> np.ndarray:
    if options.split:  # max(cos, 0), max(-cos, 0), max(sin, 0), max(-sin, 0)
        return np.array([1, -1, 1j, -1j])
    if options.signed:  # 0° less 180°, then 90° less 270°
        return np.array([1, -1j])
    steps = options.steps or 4
    turns = np.array([0, 2, 1, 3] if options.paired else range(steps)) / steps
    return 4 / steps * np.exp(-2j * np.pi * turns)


def _waves(frequencies: np.ndarray, size: Size) -> np.ndarray:
    """The number of the wave at each frequency, and at its opposite."""
    both = np.stack([frequencies, -frequencies], axis=1).astype(int) % size
    return both[..., 0] * size[1] + both[..., 1]


def _in_cycles(listed: np.ndarray, size: Size) -> np.ndarray:
    is_per_pixel = (listed % 1).any() and np.abs(listed).max() < 1
    cycles = listed * size if is_per_pixel else listed
    whole = np.rint(cycles)
    inside = (-2 * whole <= size) & (whole < size) & (np.ptp(whole, axis=0) <= size)
    if not (inside & (np.abs(cycles - whole) < _ROUNDING)).all():
        raise SettingError(
            f"The frequencies must be whole cycles across a picture of {size[0]} x {size[1]}; "
            + Message("check {order} and {size}.")
        )
    return whole.astype(int)


def _path(name: str, size: Size) -> np.ndarray:
    """Every frequency, in one of `FREQUENCY_ORDERS`."""
    places = np.indices(size).reshape(2, -1).T
    if name == "raster":
        return places
    if name == "centred":
        return places - np.array(size) // 2
    frequencies = places - (np.array(size) - 1) // 2
    down, across = frequencies.T
    if name == "circle":
        is_left = (across < 0) | ((across == 0) & (down < 0))
        keys = [down, is_left, down**2 + across**2]
    else:
        # Each square ring begins just below its top right corner, and ends in that corner.
        turned = (np.arctan2(down, across) + np.pi / 4 - 1e-9) % (2 * np.pi)
        keys = [turned, np.abs(frequencies).max(axis=1)]
    return frequencies[np.lexsort(keys)]
