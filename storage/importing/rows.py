"""The lines of a text file or a sheet, as rows of text cells."""

from collections.abc import Sequence
from dataclasses import dataclass

from .cells import Kind, kind_of
from .decimal_mark import Commas

Row = Sequence[str]
SEPARATOR = "\x1f"  # ASCII's unit separator: no table holds it, and str.strip() removes it
# Rows longer than this may each be a series of readings.
WIDE = 16


@dataclass(frozen=True)
class Rows:
    """Row k is line k + 1 of `file`. Lines are split on demand, since a log may have millions."""

    file: str
    lines: list[str]
    commas: Commas = Commas.UNKNOWN

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Row:
        return self.lines[index].split(SEPARATOR)

    def between(self, start: int = 0, stop: int | None = None) -> list[Row]:
        return [line.split(SEPARATOR) for line in self.lines[start:stop]]

    def quote(self, index: int) -> str:
        """The start of a message about a row: its file, line and text."""
        return f"{self.file}, line {index + 1}: {' '.join(self[index]).strip()[:40]!r}"


def has_number(row: Row) -> bool:
    ends = (*row[:WIDE], *row[WIDE:][-WIDE:])
    return not is_comment(row) and any(kind_of(cell) is Kind.NUMBER for cell in ends)


def is_comment(row: Row) -> bool:
    first = row[0].lstrip() if row else ""
    return first.startswith(("#", "%", "//")) and kind_of(first) is not Kind.MISSING
