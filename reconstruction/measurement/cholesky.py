"""Cholesky factors that grow with a scan. The leading block of one serves any prefix.

A factor is kept in panels of rows, each with its diagonal block inverted. Factorising and solving
are then plain matrix products over the lower triangle alone, and scipy need not be imported.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

BLOCK = 64
_PANEL = 4 * BLOCK
_KEPT_BYTES = 2**29


class _Panel(NamedTuple):
    left: np.ndarray
    """The factor's rows, up to the diagonal block."""
    inverse: np.ndarray
    """The inverse of the diagonal block."""

    @property
    def start(self) -> int:
        return self.left.shape[1]

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.left))

    def cut(self, count: int) -> _Panel:
        size = count - self.start
        return _Panel(self.left[:size], self.inverse[:size, :size])


def _solved(panels: list[_Panel], values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The factor's inverse times each row of values, by forward substitution."""
    white = values.astype(dtype)
    for panel in panels:
        part = white[..., panel.rows]
        if panel.start:
            part -= white[..., : panel.start] @ panel.left.T
        part[:] = part @ panel.inverse.T
    return white


@dataclass(frozen=True)
class TriangularWhitener:
    panels: list[_Panel]
    ridge: float
    missing: np.ndarray
    dtype: np.dtype

    @property
    def gaps(self) -> np.ndarray:
        units = np.flatnonzero(self.missing)[:, None] == np.arange(len(self.missing))
        return self.whiten(units)

    def whiten(self, values: np.ndarray) -> np.ndarray:
        return _solved(self.panels, values, self.dtype)

    def transposed(self, white: np.ndarray) -> np.ndarray:
        values = white.astype(self.dtype)
        for panel in reversed(self.panels):
            part = values[..., panel.rows]
            part[:] = part @ panel.inverse
            if panel.start:
                values[..., : panel.start] -= part @ panel.left
        return values

    def log_determinant(self) -> float:
        return -2 * sum(float(np.log(panel.inverse.diagonal()).sum()) for panel in self.panels)


class Factors:
    """Whiteners of one covariance for several ridges, the most recently used of them kept.

    The caller fills in the covariance's lower triangle, in whole blocks, before asking for it.
    """

    def __init__(self, covariance: np.ndarray, dtype: type) -> None:
        self._covariance, self._size, self._dtype = covariance, len(covariance), np.dtype(dtype)
        self._factors: dict[float, tuple[list[_Panel], int]] = {}

    def whitener(self, missing: np.ndarray, ridge: float) -> TriangularWhitener:
        count = len(missing)
        panels, done = self._factors.pop(ridge, ([], 0))
        wanted = min(-(-count // BLOCK) * BLOCK, self._size)
        while done < wanted:
            if done % _PANEL == 0:
                shapes = (_PANEL, done), (_PANEL, _PANEL)
                panels.append(_Panel(*(np.zeros(shape, self._dtype) for shape in shapes)))
            stop = min(panels[-1].rows.stop, wanted)
            self._extend(panels, done, stop, ridge)
            done = stop
        self._factors[ridge] = panels, done
        while len(self._factors) > 1 and self._bytes() > _KEPT_BYTES:
            del self._factors[next(iter(self._factors))]
        used = [panel.cut(count) for panel in panels if panel.start < count]
        return TriangularWhitener(used, ridge, missing, self._dtype)

    def _bytes(self) -> int:
        panels = (panel for panels, _ in self._factors.values() for panel in panels)
        return sum(panel.left.nbytes + panel.inverse.nbytes for panel in panels)

    def _extend(self, panels: list[_Panel], start: int, stop: int, ridge: float) -> None:
        """Add these rows to the last panel."""
        *earlier, (left, inverse) = panels
        rows, offset = self._covariance[start:stop, :stop], panels[-1].start
        first, last = start - offset, stop - offset
        left[first:last] = _solved(earlier, rows[:, :offset], self._dtype)
        unexplained = rows[:, offset:] - left[first:last] @ left[:last].T
        for top in range(first, last, BLOCK):
            _extend_inverse(inverse, top, unexplained[top - first :][:BLOCK], ridge)


def _extend_inverse(inverse: np.ndarray, start: int, rows: np.ndarray, ridge: float) -> None:
    """Grow an inverse Cholesky factor by these rows of its covariance."""
    stop, known = start + len(rows), inverse[:start, :start]
    explained = rows[:, :start] @ known.T
    rest = rows[:, start:stop] - explained @ explained.T + ridge * np.eye(len(rows))
    corner = np.tril(np.linalg.inv(np.linalg.cholesky(rest))).astype(inverse.dtype)
    inverse[start:stop, start:stop] = corner
    inverse[start:stop, :start] = -corner @ explained @ known
