"""Find the table among a file's rows: its header, its body, and what each column holds."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import takewhile

import numpy as np

from .cells import UNIT, Kind, UnreadableCell, check_not_cut, kind_of, parse_cells, plain, tidy_unit
from .decimal_mark import Commas, decimal_mark
from .grid import Grid, Row
from .header import names_and_units
from .options import ImportOptions
from .rows import (
    NUMERIC,
    WIDE,
    body_lines,
    column_kinds,
    filled_width,
    first_reading,
    has_number,
    is_blank,
    is_body,
    is_spoilt_number,
    quote,
)

_SAMPLE_ROWS = 200
_MOST_TOTALS = 5
_FEWEST_NUMBERED = 4


@dataclass(frozen=True)
class Column:
    """`read` gives the values and their unit, and raises if a cell cannot be read.

    It may be given the decimal mark. `cells` gives the text, where there is any.
    """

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
    """`blanks` holds, for each blank line that may be a missing reading, the row it precedes."""

    columns: list[Column]
    blanks: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_lines: bool = False
    commas: Commas = Commas.UNKNOWN

    def shared_mark(self, file: str, columns: list[Column]) -> str:
        """The decimal mark of columns that make one series: 1.234 has to mean the same in all."""
        cells = [cell for column in columns for cell in column.cells()]
        try:
            return decimal_mark(cells, self.commas)
        except UnreadableCell as error:
            raise ValueError(f"In {file}, {cells[error.index].strip()!r} {error}.") from None


def find_table(file: str, grid: Grid, options: ImportOptions) -> Table:
    first = options.header_rows or 0
    sample = [row for row in grid.rows(max(first, len(grid) - _SAMPLE_ROWS)) if has_number(row)]
    sample = sample or [row for row in grid.rows(first, first + 10_000) if has_number(row)]
    if not sample:
        raise _no_numbers(file, grid)
    longest = max(map(filled_width, sample))
    if longest > max(WIDE, len(sample)):
        return _table_of_rows(file, grid, options, longest)
    kinds = column_kinds(sample[len(sample) // 2 :])
    if Kind.NUMBER not in kinds:
        raise ValueError(f"{file} has no column of numbers; check that it holds the readings.")
    if options.header_rows is None:
        first = first_reading(file, grid, kinds)
    # A column may end early, or turn into error messages, above the rows that were sampled.
    top = grid.rows(first, first + 8)
    for k, kind in enumerate(kinds):
        if kind in (Kind.EMPTY, Kind.TEXT) and all(has_number(row[k : k + 1]) for row in top):
            kinds[k] = Kind.NUMBER
    last = next(i for i in range(len(grid) - 1, first - 1, -1) if is_body(grid[i], kinds))
    lines, blanks = body_lines(file, grid, range(first, last + 1), kinds)
    lines = _without_totals(file, grid, lines)
    names, units = names_and_units(grid.rows(0, first), kinds)
    above = "".join(grid[first - 1]).strip() if first and options.header_rows is None else ""
    if above in ('""', "-") and len(kinds) == 1:
        blanks.insert(0, 0)

    def cells(k: int) -> list[str]:
        return grid.column(lines, k)

    def read(k: int, mark: str | None = options.decimal) -> tuple[np.ndarray, str]:
        texts = cells(k)
        beside = set(cells(k + 1)) if kinds[k + 1 : k + 2] == [Kind.TEXT] else set()
        found = {plain(cell) for cell in beside} - {""} if len(beside) < 20 else set()
        unit = units[k]
        if found and all(UNIT.fullmatch(cell) for cell in found):
            unit = tidy_unit(min(found))
            if len(found) > 1:
                texts = [
                    f"{a.strip()} {b.strip()}" for a, b in zip(texts, cells(k + 1), strict=True)
                ]
        if kind_of(texts[0]) is Kind.TEXT and options.header_rows is None:
            # Emptying it would leave a missing reading that shifts all the others.
            raise ValueError(
                f"{file}, line {lines[0] + 1}: {texts[0].strip()[:40]!r} is not a number; give "
                f"--header-rows {lines[0] + 1} if it is no reading, or else correct it."
            )
        values, written = _parse(texts, grid, mark, lambda i: f"{file}, line {lines[i] + 1}")
        return values, written or unit

    columns = [
        Column(
            k + 1,
            names[k],
            cache(partial(read, k)),
            partial(cells, k),
            kind,
            _is_index(_spread(grid, lines, k)),
        )
        for k, kind in enumerate(kinds)
    ]
    footer = [row for row in grid.rows(int(lines[-1]) + 1) if not is_blank(row)]
    notes = [f"Left out the text below the readings, from {quote(footer[0])}."] if footer else []
    return Table(columns, blanks, notes, commas=grid.commas)


def _no_numbers(file: str, grid: Grid) -> ValueError:
    last = grid.rows(max(len(grid) - 2, 0))
    if len(grid) > 2 and (row := next((r for r in last if re.search(r"\d", "".join(r))), None)):
        return ValueError(
            f"{file} holds no numbers that can be read, only text such as {quote(row)}; save "
            "plain numbers such as 1.5e-6, each in a field of its own."
        )
    return ValueError(f"{file} holds no numbers; check that it is the file with the readings.")


def _spread(grid: Grid, lines: np.ndarray, k: int) -> dict[int, str]:
    """A few cells from all along a column, by their places; none if it is too short to judge."""
    places = np.linspace(0, len(lines) - 1, 9).astype(int).tolist() if len(lines) > 8 else []
    return {place: "".join(grid[int(lines[place])][k : k + 1]).strip() for place in places}


def _is_index(cells: dict[int, str]) -> bool:
    whole = all(text.isdecimal() for text in cells.values())
    return whole and len({int(text) - place for place, text in cells.items()}) == 1


def _keeps_count(cells: Collection[str]) -> bool:
    if not all(re.fullmatch(r"-?\d+(?:[.,]\d*)?", cell) for cell in cells):
        return all(kind_of(cell) is Kind.TIME for cell in cells)
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    return len(steps) > 0 and 0 < steps.max() < 2.5 * steps.min()


def _without_totals(file: str, grid: Grid, lines: np.ndarray) -> np.ndarray:
    """A spreadsheet's sum or mean stands below the readings, with no number or time beside it."""
    last_first = lines[: -_MOST_TOTALS - 1 : -1].tolist()
    totals = list(takewhile(lambda line: not re.search(r"\d", grid[line][0]), last_first))
    above = lines[: len(lines) - len(totals)]
    if not (totals and _keeps_count(_spread(grid, above, 0).values())):
        return lines
    if kind_of(grid[totals[-1]][0]) is not Kind.TEXT:
        raise ValueError(
            f"{file}, line {totals[-1] + 1}: {quote(grid[totals[-1]])} has no sample number or "
            "time; add one if it is a reading, or remove it if it is a sum or a mean."
        )
    return above


def _parse(
    cells: Row, grid: Grid, mark: str | None, place: Callable[[int], str]
) -> tuple[np.ndarray, str]:
    try:
        check_not_cut(cells)
        return parse_cells(cells, mark or decimal_mark(cells, grid.commas))
    except UnreadableCell as error:
        cell = cells[error.index].strip()[:40]
        raise ValueError(f"{place(error.index)}: {cell!r} {error}.") from None


def _count_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..., and too many for that to be chance."""
    try:
        numbers = np.array(cells, float)
    except ValueError:
        return False
    return (
        len(numbers) >= _FEWEST_NUMBERED
        and numbers[0] in (0, 1)
        and (np.diff(numbers) == 1).all().item()
    )


def _table_of_rows(file: str, grid: Grid, options: ImportOptions, longest: int) -> Table:
    """Long lines stand for columns. A line may begin with its name or its number."""
    first = options.header_rows or 0
    lines = [i for i, row in enumerate(grid.rows()) if i >= first and has_number(row)]
    long = [i for i in lines if 2 * filled_width(grid[i]) > longest]
    # Readings wrapped over several lines end with a shorter one.
    rest = [i for i in lines if i > long[0] and kind_of(grid[i][0]) in NUMERIC]
    lines, columns = sorted({*long, *rest}), []
    numbered = _count_up([grid[line][0] for line in lines])
    for number, line in enumerate(lines, 1):
        row = grid[line]
        named = kind_of(row[0]) in (Kind.TEXT, Kind.TIME) and not is_spoilt_number(row[0])
        cells = row[named or numbered : longest]

        def read(
            mark: str | None = options.decimal, cells: Row = cells, line: int = line
        ) -> tuple[np.ndarray, str]:
            place = f"{file}, line {line + 1}, value"
            return _parse(cells, grid, mark, lambda i: f"{place} {i + 1}")

        name = plain(row[0]) if named else ""
        columns.append(Column(number, name, cache(read), partial(tuple, cells)))
    return Table(columns, in_lines=True, commas=grid.commas)
