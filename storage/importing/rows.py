"""The lines of a text file or a sheet, as rows of text cells."""

from collections.abc import Sequence

import numpy as np

from .cells import Kind, kind_of
from .decimal_mark import Commas

Row = Sequence[str]
SEPARATOR = "\x1f"  # ASCII's unit separator: no table holds it
# Rows longer than this may each be a series of readings.
WIDE = 16


class Rows:
    """Row k is line k + 1 of `file`.

    The text is kept as bytes and cut on demand. For a million lines, that takes half the time of
    numpy.loadtxt or the csv module, which need a string for each line.
    """

    def __init__(self, file: str, text: str, delimiter: str, commas: Commas) -> None:
        self.file, self.commas, self._delimiter = file, commas, delimiter
        self._bytes = np.frombuffer(text.encode(errors="replace") + b"\n", np.uint8)
        cell_ends = np.flatnonzero((self._bytes == ord("\n")) | (self._bytes == ord(delimiter)))
        self._cell_starts = np.append(0, cell_ends + 1)
        self._first_cells = np.append(0, np.flatnonzero(self._bytes[cell_ends] == ord("\n")) + 1)
        self.widths = np.diff(self._first_cells)

    def __len__(self) -> int:
        return len(self.widths)

    def __getitem__(self, index: int) -> Row:
        start, stop = self._cell_starts[self._first_cells[index : index + 2]]
        return self._bytes[start : stop - 1].tobytes().decode().split(self._delimiter)

    def between(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return [self[index] for index in range(len(self))[start:stop]]

    def text(self, index: int) -> str:
        return " ".join(self[index]).strip()

    def column(self, indices: np.ndarray, k: int) -> list[str]:
        """Cell k of each of these rows; an empty one where the row is too short."""
        present = k < self.widths[indices]
        wanted = self._first_cells[indices[present]] + k
        if k >= WIDE:  # A spectrum has too many columns to pass over the whole text for each.
            starts, stops = self._cell_starts[wanted], self._cell_starts[wanted + 1]
            text = b"".join(
                map(self._bytes.data.__getitem__, map(slice, starts, stops, strict=True))
            ).decode()
        else:
            chosen = np.zeros(len(self._cell_starts) - 1, bool)
            chosen[wanted] = True
            text = self._bytes[np.repeat(chosen, np.diff(self._cell_starts))].tobytes().decode()
        found = text.replace(self._delimiter, "\n").split("\n")
        del found[-1]  # Nothing follows the last cell's end.
        if present.all():
            return found
        cells = iter(found)
        return [next(cells) if there else "" for there in present.tolist()]

    def look_filled(self) -> np.ndarray:
        """Which rows hold a digit and do not begin with a comment's mark."""
        starts = self._cell_starts[self._first_cells[:-1]]
        digits = self._bytes - np.uint8(ord("0")) < 10
        return np.logical_or.reduceat(digits, starts) & ~np.isin(self._bytes[starts], list(b"#%/"))

    def quote(self, index: int) -> str:
        """The start of a message about a row: its file, line and text."""
        return f"{self.file}, line {index + 1}: {self.text(index)[:40]!r}"


def has_number(row: Row) -> bool:
    ends = (*row[:WIDE], *row[WIDE:][-WIDE:])
    return not is_comment(row) and any(kind_of(cell) is Kind.NUMBER for cell in ends)


def is_comment(row: Row) -> bool:
    first = row[0].lstrip() if row else ""
    return first.startswith(("#", "%", "//")) and kind_of(first) is not Kind.MISSING
