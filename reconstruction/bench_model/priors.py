"""What an unknown image lets us expect of the patterns' coefficients, one for each pattern or pair.

A prior is prepared once for a set of patterns. Its `fit` takes the coefficients, of which only the
`known` ones count, and gives a `Spread`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..measurement.prior import power_law
from .waves import Waves

# Blocks of this many patterns count as independent, which keeps the time linear.
BLOCK = 768
_LOWEST_FREQUENCIES = 64
_NOISE_TO_SIGNAL = np.logspace(-6, 3, 37)
# Student's degrees of freedom: a few coefficients of any sharp image are far larger than the rest.
_TAILS = 4
# Neighbouring waves share their signs more often than independent numbers would.
_WAVE_CAUTION = 2.0
# A row of the spectrum needs about this many waves before their sizes say much of one another.
_STIFFNESS = 3.0
# Sizes that differ by less than this share are alike, as those of a point are.
_ALIKE = 0.1
# The search for a picture with no negative light: its steps, and their length over the total.
_PROJECTIONS, _STRIDE = 100, 0.3


class Spread(NamedTuple):
    whiten: Callable[[np.ndarray], np.ndarray]
    """Turns columns of coefficients into independent components of unit variance."""
    unwhiten: Callable[[np.ndarray], np.ndarray]
    """Its transpose."""
    surprise: Callable[[np.ndarray], np.ndarray]
    """Each coefficient less what the other known ones predict."""
    deviation: np.ndarray
    """The standard deviation of that."""
    noise: float
    """The part of a coefficient that no image explains: an upper limit for the noise."""


class WavePrior:
    """Hadamard and Fourier coefficients are independent, and their sizes follow a pattern.

    Sizes fall with frequency, and whole rows and columns of the spectrum are strong or weak.
    """

    def __init__(self, waves: Waves) -> None:
        assert waves.basis.frequencies is not None
        self.waves = waves
        variances = power_law(*map(waves.basis.frequencies, waves.shape)).ravel()[waves.numbers]
        self.variances = variances / variances.mean()
        self._fall = np.log(variances + np.quantile(variances, 0.3))
        self._sides = np.divmod(waves.numbers, waves.shape[1])

    def evidence(self, columns: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The log-likelihood above that of sizes in random order, for each column. 0 is a gap."""

        def of(values: np.ndarray) -> float:
            known = values != 0
            if known.sum() < 2:
                return 0.0
            logs, falling, fitted = (part[known] for part in self._log_sizes(values, known))
            before, *after = (np.var(logs - part) + _ALIKE**2 for part in (0, falling, fitted))
            # Lines are as regular under many wrong orders, so the fall counts on its own too.
            return len(values) / 2 * float(np.log(before / np.array(after)) @ [1, 0.5])

        return np.array([of(column) for column in columns.T])

    def _log_sizes(self, values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each size's logarithm; what its frequency predicts; and that with its lines' help."""
        sizes = np.abs(values)
        ordered = np.sort(sizes[known])
        floor = max(0.7 * ordered[len(ordered) // 2], 1e-3 * ordered[-1], 1e-300)
        logs = np.log(sizes + floor)
        mean = logs[known].mean()
        fall = self._fall - self._fall[known].mean()
        left = (logs - mean) * known
        fitted = fall * max(fall @ left / (fall**2 @ known + 1e-9), 0)
        left -= fitted * known
        lines = []
        for side in self._sides:
            others = np.bincount(side, known)[side] - known
            lines.append((np.bincount(side, left)[side] - left) / (others + _STIFFNESS))
        lines = np.array(lines)
        weights = np.linalg.solve((lines * known) @ lines.T + 1e-9 * np.eye(2), lines @ left)
        return logs, mean + fitted, mean + fitted + weights.clip(0) @ lines

    def fit(self, values: np.ndarray, known: np.ndarray, free: np.ndarray, noise: float) -> Spread:
        shape = np.exp(self._log_sizes(values, known)[2])
        # 1.53 is the 80 % point of the size of Student's variable.
        expected = np.maximum(shape * np.quantile((abs(values) / shape)[known], 0.8) / 1.53, noise)
        # In a box or in bars, a wave's power is that of its row times that of its column.
        powers = values**2 * known
        row, column = (
            # A line with few measured waves may be as strong as any.
            np.bincount(side, powers)[side]
            - powers
            + powers.sum() / lines / np.bincount(side, known)[side].clip(1) ** 2
            for side, lines in zip(self._sides, self.waves.shape, strict=True)
        )
        product = np.sqrt((row * column / (powers.sum() - powers + 1e-300)).clip(0))
        expected = np.maximum(expected, product)
        variances = (_TAILS * expected**2 + values**2) / (_TAILS + 1)
        variances += (_WAVE_CAUTION - 1) * (expected**2 - noise**2)
        weights = (known / np.sqrt(variances))[:, None]
        scale = weights.__mul__
        return Spread(scale, scale, np.copy, expected, float(np.quantile(expected, 0.1)))

    def picture(self, values: np.ndarray, total: float) -> np.ndarray:
        """The linear image, up to a positive factor, of an object whose sum is `total`."""
        basis, shape, numbers, gains, _ = self.waves
        spectrum = np.zeros(shape)
        spectrum.flat[numbers], spectrum.flat[0] = values / gains, total
        return basis.transform(spectrum) * (np.sign(total) or 1)

    def negative_part(self, values: np.ndarray, total: float) -> np.ndarray:
        """The coefficients of what is darker than black: no object is, but a wrong wave can be."""
        basis, _, numbers, gains, _ = self.waves
        negative = self.picture(values, total).clip(max=0) * np.sign(total)
        return basis.transform(negative).flat[numbers] * gains / negative.size

    def impossible_part(
        self, values: np.ndarray, known: np.ndarray, total: float, noise: float
    ) -> np.ndarray:
        """Each known coefficient less that of the nearest picture with no negative light.

        The true picture is such a one, so only noise and errors are left. Distance is Huber's,
        which blames a few coefficients and not all, and the method is Douglas and Rachford's.
        """
        basis, shape, numbers, gains, _ = self.waves
        wanted, reach = np.zeros((2, *shape), np.float32)
        wanted.flat[numbers], wanted.flat[0] = values * known / gains / total, 1
        reach.flat[numbers] = _STRIDE * known
        knee = float(2 * noise / np.abs(gains * total).mean())
        state, fitted = wanted.copy(), wanted
        for _ in range(_PROJECTIONS):
            fitted = state - ((state - wanted) * (_STRIDE / (_STRIDE + knee))).clip(-reach, reach)
            fitted.flat[0] = 1
            possible = basis.transform(basis.transform(2 * fitted - state).clip(0)) / state.size
            state += possible - fitted
            if np.abs(possible - fitted).max() < knee / 20:
                break
        return (wanted - fitted).flat[numbers] * known * gains * total


class SmoothPrior:
    """For any other patterns: the image is Gaussian, with a power spectrum of 1 / f³."""

    def __init__(self, grams: list[np.ndarray], count: int) -> None:
        """Coefficients beyond those that `grams` cover are taken to be independent."""
        spectra, self._bases = zip(*map(np.linalg.eigh, grams), strict=True)
        variances = np.concatenate(spectra).clip(0)
        variances /= variances.mean() or 1
        self.variances = np.append(variances, np.ones(count - len(variances)))
        self._cuts = np.cumsum([len(gram) for gram in grams])

    def _times(self, matrices: list[np.ndarray], columns: np.ndarray) -> np.ndarray:
        *parts, rest = np.split(columns, self._cuts)
        return np.concatenate([*map(np.matmul, matrices, parts, strict=True), rest])

    def rotate(self, columns: np.ndarray) -> np.ndarray:
        return self._times([basis.T for basis in self._bases], columns)

    def _profile(self, columns: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The misfit and the log-likelihood, for each ratio of noise to signal and each column."""
        free = orthonormal(free)
        data, free = self.rotate(columns - free @ (free.T @ columns)), self.rotate(free)
        weights = 1 / (self.variances + _NOISE_TO_SIGNAL[:, None])
        weighted = weights[:, None] * free.T
        overlap = weighted @ data
        explained = (overlap * np.linalg.solve(weighted @ free, overlap)).sum(axis=1)
        misfits = (weights @ data**2 - explained).clip(1e-300)
        return misfits, (np.log(weights).sum(axis=1)[:, None] - len(data) * np.log(misfits)) / 2

    def evidence(self, columns: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The log-likelihood above that of independent noise, for each column."""
        likelihoods = self._profile(columns, free)[1]
        return likelihoods.max(axis=0) - likelihoods[-1]

    def fit(self, values: np.ndarray, known: np.ndarray, free: np.ndarray, noise: float) -> Spread:
        # The unknown coefficients are fitted freely, which leaves them out exactly.
        unknown = np.flatnonzero(~known[: self._cuts[-1]])
        gaps = self.rotate((np.arange(len(values))[:, None] == unknown).astype(float))
        counted = np.append(np.ones(self._cuts[-1]), known[self._cuts[-1] :])

        def fitted(filled: np.ndarray) -> tuple[np.ndarray, float]:
            """Each component's variance, and the part of it that is noise."""
            misfits, likelihoods = self._profile(filled[:, None], free)
            signal = misfits[likelihoods.argmax(), 0] / known.sum()
            rest = max(signal * _NOISE_TO_SIGNAL[likelihoods.argmax()], noise**2)
            return signal * self.variances + rest, rest

        filled = values * known
        for _ in range(2 * bool(len(unknown))):
            weighted = gaps.T / fitted(filled)[0]
            filled[unknown] -= np.linalg.solve(weighted @ gaps, weighted @ self.rotate(filled))
        variances, rest = fitted(filled)
        weights = (counted / np.sqrt(variances))[:, None]
        basis, triangle = np.linalg.qr(gaps * weights)
        precision = self._times([b**2 for b in self._bases], 1 / variances)

        def whiten(columns: np.ndarray) -> np.ndarray:
            white = weights * self.rotate(columns)
            return white - basis @ (basis.T @ white)

        def unwhiten(white: np.ndarray) -> np.ndarray:
            return self._times(list(self._bases), weights * white)

        def surprise(values: np.ndarray) -> np.ndarray:
            errors = unwhiten(whiten(values[:, None]))[:, 0] / precision
            errors[~known] = values[~known]
            errors[unknown] = np.linalg.solve(
                triangle, basis.T @ (weights[:, 0] * self.rotate(values))
            )
            return errors

        return Spread(whiten, unwhiten, surprise, precision**-0.5, rest**0.5)


def smooth_features(patterns: np.ndarray) -> np.ndarray:
    """Rows whose inner products are the covariance of these patterns' readings."""
    (down, to_rows), (across, to_columns) = map(_cosines, patterns.shape[1:])
    sizes = np.sqrt(power_law(down, across)[:_LOWEST_FREQUENCIES, :_LOWEST_FREQUENCIES])
    return (to_rows @ patterns @ to_columns.T * sizes.astype(np.float32)).reshape(len(patterns), -1)


def _cosines(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The cosine transform's frequencies, and its lowest rows. Finer detail acts as noise."""
    frequencies = np.arange(size) / (2 * size)
    rows = np.cos(np.pi * np.outer(frequencies[:_LOWEST_FREQUENCIES], 2 * np.arange(size) + 1))
    return frequencies, (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def orthonormal(columns: np.ndarray) -> np.ndarray:
    """Independent unit columns that span the same space."""
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return basis[:, sizes > 1e-7 * sizes.max(initial=0)]
