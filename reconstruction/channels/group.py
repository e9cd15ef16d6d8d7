"""The readings of the channels that are solved together."""

import numpy as np

from ..measurement.prior import coarse_cosines
from ..patterns import PatternSet
from .components import Component
from .spectra import fill_missing

_ROUNDING = 1e-6
"""The least noise, over a channel's level: that of single precision, with a margin."""
_MOST_FILLED = 0.9
"""The share of a component that other channels may stand in for."""
_COARSE_WAVES = 5
"""Along each side: about what is left of a picture whose colours barely clear the noise."""


class Group:
    """The `chosen` channels. Spectra that go in or out are in units of each channel's `noise`."""

    def __init__(
        self, patterns: PatternSet, values: np.ndarray, darks: np.ndarray, chosen: np.ndarray
    ) -> None:
        self.patterns, self.chosen = patterns, chosen
        self.values = values if chosen.all() else values[:, chosen]
        self._dark = darks[chosen] if np.isfinite(darks[chosen]).all() else None
        sample = np.nan_to_num(self.values[:: max(len(values) // 64, 1)], posinf=0, neginf=0)
        level = np.abs(sample).max(axis=0).astype(float)
        self.noise = self._least_noise = _ROUNDING * np.where(level, level, level.max() or 1)
        self._missing: np.ndarray | None = None
        self.filled: np.ndarray | None = None
        """The share of each channel's values that the others stand in for."""

    def set_noise(self, noise: np.ndarray) -> None:
        self.noise = np.maximum(noise, self._least_noise)

    def fill_gaps(self) -> None:
        """Let the other channels stand in for a missing value. Readings that lack all stay NaN."""
        missing = ~np.isfinite(self.values)
        lost = missing.all(axis=1)
        filled = self.values[~lost].astype(np.float32, copy=False)
        if missing[~lost].any():
            fill_missing(filled, missing[~lost], self._least_noise)
            self._missing, self.filled = missing, missing[~lost].mean(axis=0)
        self.values = np.full(missing.shape, np.nan, np.float32)
        self.values[~lost] = filled

    def varying(self, values: np.ndarray) -> np.ndarray:
        """A copy of readings less their mean, or of the pairs' differences; 0 where lost.

        Each value has the noise of one reading.
        """
        if self.patterns.pairs and len(values) > 1:
            varying = values[: len(values) - 1 : 2] - values[1::2]
            varying *= 0.5**0.5
        else:
            varying = values - _mean_reading(values).astype(values.dtype)
        varying[np.isnan(varying[:, 0])] = 0
        return varying

    def coarse_directions(self) -> np.ndarray:
        """Orthonormal rows: what the picture's broadest waves add to the varying readings."""
        down, across = (coarse_cosines(side)[:_COARSE_WAVES] for side in self.patterns.image_shape)
        waves = np.einsum("ay,bx->abyx", down, across).reshape(-1, *self.patterns.image_shape)
        readings = self.patterns.forward(waves).T[: len(self.values)] + 0 * self.values[:, :1]
        return np.linalg.qr(self.varying(readings))[0].T.astype(np.float32)

    def detail(self) -> np.ndarray:
        """What a flat field and an offset leave unexplained of the readings that were not lost."""
        kept = ~np.isnan(self.values[:, 0])
        flat = self.patterns.forward(np.ones(self.patterns.image_shape))[: len(kept)][kept]
        terms = np.column_stack([flat, np.ones(len(flat))])
        return self.values[kept] - terms @ np.linalg.lstsq(terms, self.values[kept])[0]

    def mean_spectrum(self) -> np.ndarray:
        mean = _mean_reading(self.values)
        return (mean if self._dark is None else mean - self._dark) / self.noise

    @property
    def mean_is_light(self) -> bool:
        """Whether the mean reading is the object's light, with no offset in it or taken off it."""
        return self._dark is not None and not self.patterns.bipolar

    def components(
        self, spectra: np.ndarray, noise: float | None, most_filled: float = _MOST_FILLED
    ) -> list[Component]:
        """One for each row. It misses the readings of which over `most_filled` was filled in."""
        weights = (spectra / self.noise).astype(self.values.dtype)
        series = (self.values @ weights.T).T.astype(float)
        if self._dark is not None:
            series -= (weights @ self._dark)[:, None]
        if self._missing is not None:
            shares = spectra**2 / (spectra**2).sum(axis=1, keepdims=True)
            series[shares.astype(np.float32) @ self._missing.T > most_filled] = np.nan
        dark = None if self._dark is None else 0.0
        weights, shapes = self.among_all(weights), self.among_all(spectra * self.noise)
        return [Component(*each, dark, noise) for each in zip(series, weights, shapes, strict=True)]

    def as_channels(self, spectra: np.ndarray) -> list[Component]:
        """Components that span the same spectra, but are the images of the most distinct channels.

        Each has only the noise that lies within the spectra.
        """
        from scipy.linalg import qr

        indices = qr(spectra, mode="r", pivoting=True)[-1][: len(spectra)]
        chosen, units = spectra[:, indices], self.noise[indices, None]
        shapes = self.among_all(np.linalg.solve(chosen, spectra) * self.noise / units)
        components = self.components(units * chosen.T @ spectra, None)
        return [
            one._replace(spectrum=shape, is_light=True)
            for one, shape in zip(components, shapes, strict=True)
        ]

    def among_all(self, spectra: np.ndarray) -> np.ndarray:
        """With zeros for the channels that are not in the group."""
        wide = np.zeros((len(spectra), len(self.chosen)))
        wide[:, self.chosen] = spectra
        return wide


def _mean_reading(values: np.ndarray) -> np.ndarray:
    kept = ~np.isnan(values[:, 0])
    values = values if kept.all() else values[kept]
    return (np.ones(len(values), values.dtype) @ values).astype(float) / len(values)
