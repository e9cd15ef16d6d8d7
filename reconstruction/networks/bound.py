"""The dnn and the decoder as solvers."""

from pathlib import Path

import numpy as np
import torch

from ...models.bound import BoundNetwork
from ...models.cards import read_patterns
from ..methods.method import Data
from .loading import loaded

# Of 300 digits of MNIST's training split, at 1 % noise, the strangest reached 3.7.
_MOST_STRANGE = 3.8


class BoundSolver:
    """The network draws the object in 0..1. Its brightness is then fitted to the readings."""

    def __init__(self, path: Path) -> None:
        network = loaded(path)
        assert isinstance(network, BoundNetwork)
        self._network = network
        self._patterns = torch.from_numpy(read_patterns(path).astype(np.float32)).flatten(1)

    def solve(self, readings: np.ndarray, dark: float | None) -> np.ndarray:
        """Readings that are missing or still to come are predicted from the others."""
        lit = np.full(len(self._patterns), np.nan)
        lit[: len(readings)] = readings
        seen, known = np.isfinite(lit), dark is not None
        if seen.any():
            lit -= lit[seen].mean() if dark is None else dark
        unit = np.abs(lit[seen]).max(initial=0)
        if unit == 0:
            return np.zeros(self._network.shape)
        lit /= unit
        image, misfit = self._draw(lit, known)
        # A detector may have a negative gain. In doubt, as with few readings, it has not.
        if misfit > 0.01 * lit[seen].var():
            negative, negative_misfit = self._draw(-lit, known)
            image = -negative if negative_misfit < 0.25 * misfit else image
        return unit * image

    def is_unfamiliar(self, data: Data) -> bool:
        """Whether the training had hardly any such readings. Needs the image and a noise level."""
        assert data.image is not None and data.noise is not None
        lit = np.full(len(self._patterns), np.nan)
        lit[: len(data.readings)] = data.readings - (data.dark or 0)
        level = float((self._patterns.numpy() @ data.image.ravel()).mean())
        if not level or not np.isfinite(lit).any():
            return False
        scan, known = torch.from_numpy(lit / level), data.dark is not None
        return self._network.strangeness(scan, data.noise / level, known) > _MOST_STRANGE

    def _draw(self, lit: np.ndarray, known: bool) -> tuple[np.ndarray, float]:
        """The image, and the mean squared error of the readings that it would give."""
        seen = np.isfinite(lit)
        with torch.inference_mode():
            scan = torch.from_numpy(lit).float()
            scan = scan if seen.all() else self._network.fill_gaps(scan, known)
            flag = torch.tensor([float(known)])
            image = self._network(scan[None], flag, self._patterns)[0, 0].clamp(0, 1)
            expected = (self._patterns @ image.flatten()).numpy().astype(float)[seen]
        expected -= 0 if known else expected.mean()
        gain = max(expected @ lit[seen], 0) / (expected @ expected or 1)
        return gain * image.numpy().astype(float), np.mean((gain * expected - lit[seen]) ** 2)
