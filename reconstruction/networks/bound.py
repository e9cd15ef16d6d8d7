"""The dnn and the decoder as solvers."""

from pathlib import Path

import numpy as np
import torch

from ...models.bound import BoundNetwork
from ...models.cards import read_patterns
from .loading import loaded


class BoundSolver:
    """The network draws the object in 0..1. Its brightness is then fitted to the readings."""

    def __init__(self, path: Path) -> None:
        network = loaded(path)
        assert isinstance(network, BoundNetwork)
        self._network = network
        self._patterns = torch.from_numpy(read_patterns(path).astype(np.float32)).flatten(1)

    def solve(
        self, readings: np.ndarray, dark: float | None = None, noise: float | None = None
    ) -> np.ndarray:
        """Readings that are missing or still to come are predicted from the others."""
        lit = np.full(len(self._patterns), np.nan)
        lit[: len(readings)] = readings
        seen, known = np.isfinite(lit), dark is not None
        if seen.any():
            lit -= lit[seen].mean() if dark is None else dark
        unit = np.abs(lit[seen]).max(initial=0)
        if unit == 0:
            return np.zeros(self._network.shape)
        with torch.inference_mode():
            scan = torch.from_numpy(lit / unit).float()
            scan = scan if seen.all() else self._network.fill_gaps(scan, known)
            flag = torch.tensor([float(known)])
            image = self._network(scan[None], flag, self._patterns)[0, 0].clamp(0, 1)
            expected = (self._patterns @ image.flatten()).numpy().astype(float)[seen]
        expected -= 0 if known else expected.mean()
        power = expected @ expected
        return image.numpy().astype(float) * (expected @ lit[seen] / power if power else 0)
