"""Check readings, and turn complementary pairs into differences and a noise level."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

_FEWEST_FOR_NOISE = 12


def checked_readings(readings: ArrayLike, count: int) -> np.ndarray:
    """A float64 copy, with NaN for whatever is not finite and no NaN at the end."""
    values = np.asarray(readings)
    if values.dtype.kind not in "buif" or (values.ndim and values.size not in values.shape):
        raise ValueError(
            f"The readings must be one row of real numbers, not {values.dtype} of shape "
            f"{values.shape}; give one number for each pattern, and NaN for a missing one."
        )
    if values.size > count:
        raise ValueError(
            f"There are {values.size} readings but only {count} patterns; give one reading for "
            "each pattern shown, counting complements too."
        )
    values = np.ma.filled(np.ma.asarray(readings, dtype=float), np.nan).ravel()
    finite = np.isfinite(values)
    length = len(values) - int(finite[::-1].argmax()) if finite.any() else 0
    return np.where(finite, values, np.nan)[:length]


def checked_level(value: float | None, name: str, lowest: float = -np.inf) -> float | None:
    """A dark level or a noise level; NaN, like None, means unknown."""
    if value is None:
        return None
    number = np.asarray(value)[()]
    if not isinstance(number, Real) or np.isinf(float(number)) or float(number) < lowest:
        raise ValueError(
            f"{name} cannot be {value!r}; give one number in the readings' unit, or None to have "
            "it estimated."
        )
    return None if np.isnan(float(number)) else float(number)


def split_pairs(readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The readings of the patterns and of their complements, equally long."""
    if len(readings) % 2:
        readings = np.append(readings, np.nan)
    return readings[0::2], readings[1::2]


def pair_differences(readings: np.ndarray) -> np.ndarray:
    """Pattern minus complement. Half a pair is completed from the sums of its neighbours."""
    first, second = split_pairs(readings)
    differences, sums = first - second, first + second
    whole = np.isfinite(sums)
    if whole.any() and not whole.all():
        broken = np.flatnonzero(~whole)
        total = np.interp(broken, np.flatnonzero(whole), sums[whole])
        differences[broken] = np.where(
            np.isnan(first[broken]), total - 2 * second[broken], 2 * first[broken] - total
        )
    return differences


def noise_of_steady(values: np.ndarray, fewest: int = _FEWEST_FOR_NOISE) -> float | None:
    """The noise in values that should change only slowly, or None if there are too few."""
    steps = np.abs(np.diff(values[np.isfinite(values)]))
    if len(steps) < fewest:
        return None
    # Outliers are left out. The upper quartile, unlike the median, survives coarse digitising.
    quartile = np.partition(steps, len(steps) * 3 // 4)[len(steps) * 3 // 4]
    steps = steps[steps <= 3.5 * quartile]
    largest = float(steps.max())
    return largest and largest * float(np.sqrt(np.mean((steps / largest) ** 2) / 2))
