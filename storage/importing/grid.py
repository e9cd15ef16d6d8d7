"""Rows of text cells, held as bytes: making a string of every cell of a long log costs seconds."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from .decimal_mark import Commas

Row = Sequence[str]


class Grid:
    """Row k is line k + 1 of the file, so that messages can name it."""

    def __init__(self, text: str, delimiter: str, commas: Commas = Commas.UNKNOWN) -> None:
        self.commas = commas
        self._delimiter = delimiter
        self._bytes = np.frombuffer(text.encode(errors="replace") + b"\n", np.uint8)
        cell_ends = np.flatnonzero((self._bytes == ord("\n")) | (self._bytes == ord(delimiter)))
        last_cells = np.flatnonzero(self._bytes[cell_ends] == ord("\n"))
        self._offsets = np.append(0, cell_ends + 1)
        self._first_cells = np.append(0, last_cells + 1)
        self.widths = np.diff(self._first_cells)

    @classmethod
    def of_rows(cls, rows: Iterable[Row]) -> Self:
        lines = ("\0".join(row).replace("\n", " ") for row in rows)
        return cls("\n".join(lines), "\0")

    def __len__(self) -> int:
        return len(self.widths)

    def __getitem__(self, line: int) -> Row:
        start, stop = self._offsets[self._first_cells[line : line + 2]]
        return self._bytes[start : stop - 1].tobytes().decode().split(self._delimiter)

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return [self[line] for line in range(len(self))[start:stop]]

    def column(self, lines: np.ndarray, index: int) -> list[str]:
        """One cell of each of the rising `lines`; an empty one where the row is too short."""
        present = index < self.widths[lines]
        wanted = np.zeros(len(self._offsets) - 1, bool)
        wanted[self._first_cells[lines[present]] + index] = True
        text = self._bytes[np.repeat(wanted, np.diff(self._offsets))].tobytes().decode()
        found = text.replace(self._delimiter, "\n").split("\n")[:-1]
        if present.all():
            return found
        cells = iter(found)
        return [next(cells) if there else "" for there in present.tolist()]

    def look_filled(self) -> np.ndarray:
        """Rows that are surely neither blank nor a comment: they hold a digit and no such mark."""
        starts = self._offsets[self._first_cells[:-1]]
        digits = self._bytes - np.uint8(ord("0")) < 10
        marked = np.isin(self._bytes[starts], list(b"#%/"))
        return np.logical_or.reduceat(digits, starts) & ~marked
