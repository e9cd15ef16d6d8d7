"""An image in many channels, held as a few spectra and one image for each."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


@dataclass(frozen=True, eq=False)
class Cube:
    """The sum over k of `spectra[k]` times `images[k]`.

    `np.asarray(cube)` is (channels, rows, columns). `cube.mix(weights)` and
    `cube.spectrum(rows, columns)` give a band or a spectrum without building that.
    """

    spectra: np.ndarray
    """(components, channels); NaN for a channel that has no readings."""
    images: np.ndarray
    """(components, rows, columns)."""
    lines: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """(lines, channels): the profile of each narrow line that was solved on its own."""
    searched: int = 0
    """How many readings there were at the latest search for lines."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.spectra.shape[1], *self.images.shape[1:]

    def mix(self, weights: ArrayLike) -> np.ndarray:
        """The channels' images, weighted and added up. Weights (n, channels) give n images."""
        return np.tensordot(np.asarray(weights) @ np.nan_to_num(self.spectra).T, self.images, 1)

    def spectrum(self, rows: int | slice, columns: int | slice) -> np.ndarray:
        """Each channel's mean over a pixel or a box: `cube.spectrum(slice(4, 8), 10)`."""
        inside = self.images[:, rows, columns].reshape(len(self.images), -1)
        return inside.mean(axis=1) @ self.spectra

    def details(self) -> np.ndarray:
        """The total variation of each image."""
        down, across = (np.abs(np.diff(self.images, axis=axis)).sum(axis=(1, 2)) for axis in (1, 2))
        return down + across

    def times(self, factor: np.ndarray | float) -> Cube:
        """Every channel multiplied by one image, such as the inverse of a flat field."""
        return replace(self, images=self.images * factor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        spectra, images = np.asarray(self.spectra, dtype), np.asarray(self.images, dtype)
        return np.tensordot(spectra.T, images, 1)
