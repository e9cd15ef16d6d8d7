"""Inverse Cholesky factors that grow with a scan. The leading block of one serves any prefix."""

from dataclasses import dataclass

import numpy as np

BLOCK = 64
_KEPT_BYTES = 2**28


@dataclass(frozen=True)
class TriangularWhitener:
    matrix: np.ndarray
    ridge: float
    gaps: np.ndarray

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return values.astype(self.matrix.dtype, copy=False) @ self.matrix.T

    def transposed(self, white: np.ndarray) -> np.ndarray:
        return white.astype(self.matrix.dtype, copy=False) @ self.matrix

    def log_determinant(self) -> float:
        return -2 * float(np.log(self.matrix.diagonal()).sum())


class Factors:
    """Whiteners of one covariance for several ridges, the most recently used of them kept.

    The caller fills in the covariance's lower triangle, in whole blocks, before asking for it.
    """

    def __init__(self, covariance: np.ndarray, dtype: type) -> None:
        self._covariance, self._size, self._dtype = covariance, len(covariance), dtype
        self._factors: dict[float, tuple[np.ndarray, int]] = {}

    def whitener(self, missing: np.ndarray, ridge: float) -> TriangularWhitener:
        count = len(missing)
        factor, done = self._factors.pop(ridge, (np.zeros((0, 0), self._dtype), 0))
        if count > len(factor):
            room = min(self._size, max(2 * len(factor), -(-count // BLOCK) * BLOCK))
            factor = np.pad(factor, (0, room - len(factor)))
        while done < count:
            stop = min(done + BLOCK, self._size)
            self._extend(factor, done, stop, ridge)
            done = stop
        while self._factors and self._bytes() + factor.nbytes > _KEPT_BYTES:
            del self._factors[next(iter(self._factors))]
        self._factors[ridge] = factor, done
        matrix = factor[:count, :count]
        return TriangularWhitener(matrix, ridge, matrix.T[missing])

    def _bytes(self) -> int:
        return sum(factor.nbytes for factor, _ in self._factors.values())

    def _extend(self, factor: np.ndarray, start: int, stop: int, ridge: float) -> None:
        rows = self._covariance[start:stop, :stop].astype(self._dtype, copy=False)
        known = factor[:start, :start]
        explained = rows[:, :start] @ known.T
        rest = rows[:, start:] - explained @ explained.T + ridge * np.eye(stop - start)
        corner = np.tril(np.linalg.inv(np.linalg.cholesky(rest))).astype(self._dtype)
        factor[start:stop, start:stop] = corner
        factor[start:stop, :start] = -corner @ explained @ known
