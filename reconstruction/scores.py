"""How good an image or an edge map is. Truth lies in 0..1, and no gain is fitted to it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .measurement import checked_readings
from .measurement.readings import pair_differences
from .methods.gradient import sobel_magnitude
from .patterns import PatternSet, as_pattern_set
from .reconstructor import Reconstructor

_FOLDS = 4


def mse(image: ArrayLike, truth: ArrayLike) -> float:
    """Mean squared error of the image, clipped to 0..1."""
    image, truth = _alike(image, truth)
    return float(np.mean((image.clip(0, 1) - truth) ** 2))


def psnr(image: ArrayLike, truth: ArrayLike) -> float:
    """Peak signal-to-noise ratio in dB, for a peak of 1."""
    error = mse(image, truth)
    return -10 * math.log10(error) if error else math.inf


def ssim(image: ArrayLike, truth: ArrayLike) -> float:
    """Structural similarity (Wang et al., 2004) in Gaussian windows of 11 pixels, sigma 1.5."""
    image, truth = _alike(image, truth)
    image = image.clip(0, 1)
    means = np.stack([image, truth, image**2 + truth**2, image * truth])
    for axis in (1, 2):
        width = min(11, means.shape[axis])
        window = np.exp(-((np.arange(width) - (width - 1) / 2) ** 2) / (2 * 1.5**2))
        means = np.lib.stride_tricks.sliding_window_view(means, width, axis) @ window / window.sum()
    first, second, power, product = means
    both, squares = first * second, first**2 + second**2
    brightness = (2 * both + 0.01**2) / (squares + 0.01**2)
    return float(
        np.mean(brightness * (2 * (product - both) + 0.03**2) / (power - squares + 0.03**2))
    )


def contrast_to_noise(image: ArrayLike, truth: ArrayLike) -> float:
    """(mean on the object - mean off it) / sqrt(sum of both variances); split at mid-grey."""
    image, truth = _alike(image, truth)
    on = truth > (truth.min() + truth.max()) / 2
    if not on.any():
        return math.nan
    return _ratio(image[on].mean() - image[~on].mean(), (image[on].var() + image[~on].var()) ** 0.5)


def true_edges(truth: ArrayLike) -> np.ndarray:
    """Where the Sobel magnitude, 1 for a full step, exceeds 0.5. Takes one object or a stack."""
    return sobel_magnitude(np.asarray(truth, dtype=float)) > 0.5


def edge_snr(edges: ArrayLike, expected: ArrayLike) -> float:
    """(mean on the expected edges - mean off them) / standard deviation off them."""
    edges, expected = _alike(edges, expected)
    on = expected > 0.5
    if on.all() or not on.any():
        return math.nan
    return _ratio(edges[on].mean() - edges[~on].mean(), edges[~on].std())


def edge_f1(edges: ArrayLike, expected: ArrayLike) -> float:
    """Pixel-exact F1 of the edge map, cut at 0.5, against the expected edges."""
    found, on = (each > 0.5 for each in _alike(edges, expected))
    total = found.sum() + on.sum()
    return float(2 * (found & on).sum() / total) if total else 1.0


def explained(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    image: ArrayLike,
    dark: float | None = None,
) -> float:
    """The share, 0..1, of the readings' variation that the image explains, with a free gain.

    A flat field is fitted first and earns nothing: only the picture counts. NaN with too few
    readings to tell.
    """
    patterns = as_pattern_set(patterns)
    readings = checked_readings(readings, len(patterns))
    predicted = patterns[: len(readings)].forward(image)
    return _agreement(patterns, readings - (dark or 0), predicted)


def variation(patterns: PatternSet, readings: np.ndarray) -> float:
    """The variance, for one reading, that `explained` gives a share of."""
    rest, units = _beyond_flat(patterns, readings)
    return float(rest.var() * units[0] ** 2)


def held_out(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    method: str = "tv",
    dark: float | None = None,
    noise: float | None = None,
    smoothing: float = 1.0,
    **settings: Any,
) -> float:
    """`explained`, for readings that the image was not fitted to; costs four solves.

    Each solve leaves out a different sixteenth of the readings, pairs together. Orthogonal
    patterns share no information, so their score comes from the prior alone and is low.
    """
    solver = Reconstructor(patterns, method, **settings)
    patterns = solver.patterns
    readings = checked_readings(readings, len(patterns))
    shown = patterns[: len(readings)]
    group = np.arange(len(readings)) // (1 + patterns.pairs) % (4 * _FOLDS)
    predicted = np.full(len(readings), np.nan)
    for fold in range(_FOLDS):
        hidden = group == 4 * fold + 3
        kept = np.where(hidden, np.nan, readings)
        image = solver.solve(kept, dark, noise=noise, smoothing=smoothing)
        predicted[hidden] = shown.forward(image)[hidden]
    return _agreement(patterns, np.where(np.isnan(predicted), np.nan, readings), predicted)


def _agreement(patterns: PatternSet, readings: np.ndarray, predicted: np.ndarray) -> float:
    rest, _ = _beyond_flat(patterns, readings, predicted)
    (measured, shared), (_, modelled) = rest.T @ rest
    if len(rest) < 4 or measured < 1e-20:
        return math.nan
    return float(max(shared, 0) ** 2 / (measured * modelled)) if modelled > 1e-20 else 0.0


def _beyond_flat(patterns: PatternSet, *readings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What a flat field and an offset leave of each series, as columns, and their units."""
    flat = patterns[: len(readings[0])].forward(np.ones(patterns.image_shape))
    series = np.stack([*readings, flat])
    if patterns.pairs:
        series = np.stack([pair_differences(row) for row in series]) / math.sqrt(2)
    series = series[:, np.isfinite(series[0])].T
    units = np.abs(series).max(axis=0, initial=1e-300)
    series /= units
    trivial = np.column_stack([series[:, -1], np.ones(len(series))])
    return series[:, :-1] - trivial @ np.linalg.lstsq(trivial, series[:, :-1])[0], units[:-1]


def _alike(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if first.shape != second.shape:
        raise ValueError(
            f"A picture of shape {first.shape} cannot be scored against one of {second.shape}; "
            "resize the truth to match."
        )
    return first, second


def _ratio(signal: float, noise: float) -> float:
    return float(signal / noise) if noise else math.copysign(math.inf, signal) if signal else 0.0
