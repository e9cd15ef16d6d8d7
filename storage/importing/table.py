"""Turn a file's rows into columns, whose numbers are read when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from ...common.messages import Message
from .body import column_kinds, first_reading, reading_lines, sample_of_column
from .cells import NUMERIC, UNIT, Cells, Kind, is_spoilt_number, kind_of, plain, tidy_unit
from .decimal_mark import Commas
from .header import names_and_units
from .options import ImportOptions
from .rows import WIDE, Row, Rows, has_number
from .values import parse_cells

_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class Column:
    """`read(mark=...)` gives the values and their unit, and `cells()` their text, if any."""

    number: int
    name: str
    read: Callable[..., tuple[np.ndarray, str]]
    cells: Callable[[], Row] = tuple
    kind: Kind = Kind.NUMBER
    is_index: bool = False
    """Known from a few cells to number the rows without a gap, so that it need not be read."""

    @property
    def numeric(self) -> bool:
        return self.kind is Kind.NUMBER

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)


@dataclass(frozen=True)
class Table:
    """`blanks` holds, for each blank line that may be a missing reading, the row it precedes.

    `in_lines` says that the columns are the file's long lines.
    """

    columns: list[Column]
    blanks: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_lines: bool = False
    commas: Commas = Commas.UNKNOWN


def find_table(rows: Rows, options: ImportOptions) -> Table:
    """The layout is judged from the end of the file, where there are no titles."""
    first = options.header_rows or 0
    sample = list(filter(has_number, rows.between(max(first, len(rows) - _SAMPLE_ROWS))))
    sample = sample or list(filter(has_number, rows.between(first, first + 10_000)))
    longest = max(map(_filled_width, sample), default=0)
    has_spectra = options.channels and len(sample) >= WIDE
    if longest > max(WIDE, len(sample)) and not has_spectra:
        return _table_of_lines(rows, options, longest)
    kinds = column_kinds(sample[len(sample) // 2 :]) if sample else []
    if Kind.NUMBER not in kinds:
        last = rows.text(len(rows) - 1)[:40]
        raise ValueError(
            f"{rows.file} holds no numbers that can be read, only text such as {last!r}; save "
            "plain numbers such as 1.5e-6, each in a field of its own."
        )
    return _table_of_columns(rows, options, kinds)


def read_line(rows: Rows, line: int, texts: Row, mark: str | None = None) -> tuple[np.ndarray, str]:
    """The values and the unit of `texts`, which stand side by side in that line of the file."""
    cells = Cells(texts, lambda index: f"{rows.file}, line {line}, value {index + 1}")
    return parse_cells(cells, mark, rows.commas)


def _table_of_columns(rows: Rows, options: ImportOptions, kinds: list[Kind]) -> Table:
    is_guessed = options.header_rows is None
    first = first_reading(rows, kinds) if is_guessed else options.header_rows or 0
    # A column may end early, or turn into error messages, above the rows that were sampled.
    top = rows.between(first, first + 8)
    for k, kind in enumerate(kinds):
        if kind is not Kind.TIME and all(has_number(row[k : k + 1]) for row in top):
            kinds[k] = Kind.NUMBER
    lines, blanks = reading_lines(rows, first, kinds)
    names, units = names_and_units(rows.between(0, first), kinds)
    if is_guessed and first and len(kinds) == 1 and rows.text(first - 1) in ('""', "-"):
        blanks.insert(0, 0)  # It was passed over as a rule, but may be a missing first reading.

    cells = partial(rows.column, lines)

    def read(k: int, mark: str | None = options.decimal) -> tuple[np.ndarray, str]:
        texts, unit = cells(k), units[k]
        # Some meters write the unit in the next column, and change it with their range.
        beside = cells(k + 1) if kinds[k + 1 : k + 2] == [Kind.TEXT] else []
        if all(UNIT.fullmatch(plain(cell)) for cell in set(beside) if cell.strip()):
            found = set(map(plain, set(beside))) - {""}
            unit = tidy_unit(min(found, default=unit))
            if len(found) > 1:
                texts = [f"{a.strip()} {b.strip()}" for a, b in zip(texts, beside, strict=True)]
        series = Cells(texts, lambda index: f"{rows.file}, line {lines[index] + 1}")
        if is_guessed and kind_of(texts[0]) is Kind.TEXT:
            remedy = "set {header_rows:{n}} if it is no reading, or else correct it"
            raise series.refusal(0, Message("is not a number; " + remedy, n=lines[0] + 1))
        values, written = parse_cells(series, mark, rows.commas)
        return values, written or unit

    columns = []
    for k, kind in enumerate(kinds):
        is_index = _numbers_the_rows(sample_of_column(rows, lines, k))
        reader = cache(partial(read, k))
        columns.append(Column(k + 1, names[k], reader, partial(cells, k), kind, is_index))
    below = (rows.text(index)[:40] for index in range(lines[-1] + 1, len(rows)))
    notes = [f"Left out the text below the readings, from {text!r}." for text in below if text]
    return Table(columns, blanks, notes[:1], commas=rows.commas)


def _table_of_lines(rows: Rows, options: ImportOptions, longest: int) -> Table:
    """Each long line is a column. It may begin with its name or its number."""
    first = options.header_rows or 0
    lines: dict[int, Row] = {}
    for line, row in enumerate(rows.between(first), first + 1):
        # Readings that are wrapped over several lines end with a shorter one.
        continues = lines and kind_of(row[0]) in NUMERIC
        if has_number(row) and (continues or 2 * _filled_width(row) > longest):
            lines[line] = row
    firsts = [row[0].strip() for row in lines.values()]
    # Over fewer lines, 0, 1, 2 could be chance.
    are_numbered = len(firsts) > 3 and _numbers_the_rows(dict(enumerate(firsts)))
    are_numbered = are_numbered and float(firsts[0]) in (0, 1)

    columns = []
    for number, (line, row) in enumerate(lines.items(), 1):
        is_named = kind_of(row[0]) in (Kind.TEXT, Kind.TIME) and not is_spoilt_number(row[0])
        name, cells = plain(row[0]) if is_named else "", row[is_named or are_numbered : longest]
        reader = cache(partial(read_line, rows, line, cells, mark=options.decimal))
        columns.append(Column(number, name, reader, partial(tuple, cells)))
    return Table(columns, in_lines=True, commas=rows.commas)


def _filled_width(row: Row) -> int:
    return next((k + 1 for k in range(len(row) - 1, -1, -1) if row[k].strip()), 0)


def _numbers_the_rows(cells: dict[int, str]) -> bool:
    """Whether the cells, which are given by their places, rise by one from each to the next."""
    try:
        starts = {float(text) - place for place, text in cells.items()}
    except ValueError:
        return False
    return len(starts) == 1 and starts.pop().is_integer()
