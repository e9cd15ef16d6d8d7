"""Whiteners for scans with many more readings than pixels, from a matrix of pixels by pixels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_ROWS_AT_ONCE = 512

Root = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class TallWhitener:
    """The symmetric (B B' + ridge I)^-1/2, where B' B has these eigenvalues. B = A C^1/2."""

    matrix: np.ndarray
    known: np.ndarray
    eigenvalues: np.ndarray
    eigenimages: np.ndarray
    ridge: float

    @property
    def gaps(self) -> np.ndarray:
        """None: B leaves the missing rows out."""
        return np.zeros((0, len(self.known)))

    def whiten(self, values: np.ndarray) -> np.ndarray:
        values = values * self.known
        root, total = self.ridge**0.5, np.sqrt(self.eigenvalues + self.ridge)
        weights = values.astype(np.float32) @ self.matrix @ self.eigenimages.T
        image = (weights / (total * (total + root))) @ self.eigenimages
        return (values - image.astype(np.float32) @ self.matrix.T * self.known) / root

    def transposed(self, white: np.ndarray) -> np.ndarray:
        return self.whiten(white)

    def log_determinant(self) -> float:
        spread = np.log1p(self.eigenvalues / self.ridge).sum()
        return float(spread + self.known.sum() * np.log(self.ridge))


class NormalMatrix:
    """A' A as a running sum over a growing scan. `root` applies C^1/2 to each row of a matrix."""

    def __init__(self, matrix: np.ndarray, root: Root) -> None:
        self._matrix, self._root = matrix, root
        self._known = np.zeros(len(matrix), bool)
        self._sum: np.ndarray | None = None
        self._spectrum = np.zeros(0), np.zeros((0, matrix.shape[1]))

    def whitener(self, missing: np.ndarray, ridge: float) -> TallWhitener:
        known = np.pad(~missing, (0, len(self._known) - len(missing)))
        if self._sum is None:
            self._sum = np.zeros((self._matrix.shape[1],) * 2)
        if len(changed := np.flatnonzero(known != self._known)):
            for rows in np.split(changed, range(_ROWS_AT_ONCE, len(changed), _ROWS_AT_ONCE)):
                block = self._matrix[rows]
                self._sum += block.T @ np.where(known[rows, None], block, -block)
            eigenvalues, vectors = np.linalg.eigh(self._root(self._root(self._sum).T))
            self._known, self._spectrum = known, (eigenvalues.clip(0), self._root(vectors.T))
        return TallWhitener(self._matrix[: len(missing)], ~missing, *self._spectrum, ridge)
