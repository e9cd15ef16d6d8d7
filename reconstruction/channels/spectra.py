"""The independent spectra in a scan's readings, and each channel's noise.

Readings here are float32 (readings, channels), with each channel's mean taken off.
"""

import numpy as np

from ..measurement.prior import coarse_cosines

_MARGIN = 1.1
"""For the error in each channel's noise level."""
_FIRST_BLOCK, _SPARE = 16, 4
_STILL_CLEAR = 0.8
"""Of the noise's ceiling. A spectrum above it may lose a little to the first one."""
_WELL_ABOVE = 2
_SMOOTH_WAVES = 8
"""Cosines over all channels: enough for a band a quarter as wide as the spectrum."""
_GROUP = 48
"""Channels that predict one another in the estimate of noise."""
_MOST_ROWS = 1024
"""Enough to know a noise level to 2 %."""
_FILLING_ROUNDS = 6
_MOSTLY_MEASURED = 0.25


def noise_ceiling(shape: tuple[int, ...]) -> float:
    """The largest singular value that a matrix of noise of variance 1 is likely to have."""
    return _MARGIN * float(np.sqrt(shape).sum())


def leading_spectra(
    white: np.ndarray, guess: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The singular values above a noise of 1, and their orthonormal spectra as rows.

    By subspace iteration, which costs a few passes over the readings. `guess` saves some.
    """
    threshold = noise_ceiling(white.shape)
    known = np.empty((0, white.shape[1])) if guess is None else guess
    size, rounds = max(_FIRST_BLOCK, len(known) + _SPARE), 3 if guess is None else 1
    rng = np.random.default_rng(0)
    while True:
        size = min(size, *white.shape)
        spectra = np.concatenate([known, rng.standard_normal((size, white.shape[1]))])[:size]
        values = np.empty(0)
        for _ in range(rounds):
            columns = np.linalg.qr(white @ spectra.T.astype(np.float32))[0]
            _, values, spectra = np.linalg.svd(columns.T @ white, full_matrices=False)
        count = max(int(np.count_nonzero(values > threshold)), 1)
        if count + _SPARE <= size or size == min(white.shape):
            return values[:count].astype(float), spectra[:count].astype(float)
        known, size, rounds = spectra, 3 * size, 3


def weigh_evidence(
    leading: np.ndarray, count: int, coarse: np.ndarray, first: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Spectra as rows, each over the ceiling of the noise in which it was looked for.

    `leading` are the spectra of all `count` readings, times their singular values. A faint colour
    drowns there, but stands out in the few `coarse` readings, of the picture's broadest waves. A
    still fainter one shows in the broadest waves over the channels, if its spectrum is smooth.
    """
    whole = leading / (_STILL_CLEAR * noise_ceiling((count, len(first))))
    # A spectrum well above the noise is best known from the widest search that shows it.
    strong = clear_spectra(whole / _WELL_ABOVE, first[None])
    coarse = coarse - coarse @ strong.T @ strong
    evidence = np.vstack([whole, coarse / noise_ceiling(coarse.shape)])
    strong = clear_spectra(evidence / _WELL_ABOVE, first[None])
    smooth = np.linalg.qr((coarse_cosines(len(first))[:_SMOOTH_WAVES] / noise).T)[0].T
    waves = (coarse - coarse @ strong.T @ strong) @ smooth.T
    _, strengths, faint = np.linalg.svd(waves / noise_ceiling(waves.shape), full_matrices=False)
    return np.vstack([evidence, (strengths[:, None] * faint @ smooth)[strengths > 1]])


def clear_spectra(evidence: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Orthonormal rows: the `given` ones, then the others for which the evidence is over 1."""
    basis, triangle = np.linalg.qr(given.T)
    given = (basis * np.copysign(1, triangle.diagonal())).T
    _, strengths, others = np.linalg.svd(evidence - evidence @ given.T @ given, full_matrices=False)
    return np.vstack([given, others[strengths > 1]])


def unshared_noise(varying: np.ndarray, filled: np.ndarray | None = None) -> np.ndarray:
    """The standard deviation of what the other channels cannot predict of each one.

    Those that predict it lie far apart, since neighbours in a spectrometer may share their noise.
    `filled` is the share of each channel's values that were filled in, and so have no noise.
    """
    sample = varying[:: -(-len(varying) // _MOST_ROWS)]
    groups = -(-sample.shape[1] // min(_GROUP, max(len(sample) // 4, 1)))
    noise = np.zeros(sample.shape[1])
    for first in range(groups):
        group = sample[:, first::groups].astype(float)
        lengths = np.linalg.norm(group, axis=0)
        group /= np.where(lengths, lengths, 1)
        precision = np.linalg.inv(group.T @ group + 1e-12 * np.eye(len(lengths)))
        freedom = max(len(sample) - len(lengths), 1)
        noise[first::groups] = lengths / np.sqrt(precision.diagonal() * freedom)
    if filled is None:
        return noise
    # With little left of a channel, what is left is fitted exactly and looks free of noise.
    noise /= np.sqrt(1 - filled)
    usual = np.median(noise[filled <= np.median(filled)])
    return np.where(filled > _MOSTLY_MEASURED, np.maximum(noise, usual), noise)


def fill_missing(readings: np.ndarray, missing: np.ndarray, floor: np.ndarray) -> None:
    """Put, in place, the value that the same reading's other channels predict in each gap.

    `floor` is the least noise of each channel.
    """
    mean = readings.sum(axis=0, dtype=float, where=~missing) / (~missing).sum(axis=0)
    rows = np.flatnonzero(missing.any(axis=1))
    gaps, spectra = missing[rows], None
    readings[rows] = np.where(gaps, mean, readings[rows])
    # The spectra come from whole readings where there are enough, since a wrong guess in a gap
    # would pass for a spectrum of its own.
    whole = len(readings) - len(rows) >= len(readings) // 4 > 0
    for _ in range(1 if whole else _FILLING_ROUNDS):
        sample = np.delete(readings, rows, axis=0) if whole else readings.copy()
        mean = sample.mean(axis=0, dtype=float).astype(np.float32)
        sample -= mean
        noise = np.maximum(
            unshared_noise(sample, None if whole else missing.mean(axis=0)), floor
        ).astype(np.float32)
        sample /= noise
        values, spectra = leading_spectra(sample, spectra)
        # An all-on reading lies far from the mean, along the mean spectrum.
        shapes = np.concatenate([values[:, None] / len(sample) ** 0.5 * spectra, [mean / noise]])
        products = (shapes[:, None] * shapes).reshape(-1, len(mean))
        normal = (~gaps @ products.T).reshape(-1, len(shapes), len(shapes)) + np.eye(len(shapes))
        seen = np.where(gaps, 0, (readings[rows] - mean) / noise) @ shapes.T
        amounts = np.linalg.solve(normal, seen[..., None])[..., 0]
        readings[rows] = np.where(gaps, mean + amounts @ shapes * noise, readings[rows])
