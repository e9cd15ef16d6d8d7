"""Find the table among a file's rows: its header, its body, and what each column holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from .cells import UNIT, Kind, UnreadableCell, decimal_mark, kind_of, parse_cells, plain, tidy_unit
from .grid import Grid, Row
from .options import ImportOptions

_NUMERIC = (Kind.NUMBER, Kind.MISSING)
_SAMPLE_ROWS = 200
# A row longer than this, in a file with fewer rows than that, is itself a series of readings.
_WIDE = 16
_WORD_AND_NUMBER = re.compile(r"[a-z.~<>≈]{1,8} ?-?\d[\d.,]*|[-+]?\d.*")
_LABELLED_DECIMAL = re.compile(r"[^\d:=]{1,12}\d+[.,]\d+|[-+]?\d+[.,]\d.*")


@dataclass(frozen=True)
class Column:
    """`read` gives the values and their unit, and raises if a cell cannot be read."""

    number: int
    name: str
    read: Callable[[], tuple[np.ndarray, str]]
    numeric: bool = True

    def __str__(self) -> str:
        return f"{self.number} ({self.name})" if self.name else str(self.number)


@dataclass(frozen=True)
class Table:
    """`blanks` holds, for each blank line that may be a missing reading, the row it precedes."""

    columns: list[Column]
    blanks: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    in_lines: bool = False


def find_table(file: str, grid: Grid, options: ImportOptions) -> Table:
    first = options.header_rows or 0
    sample = [row for row in grid.rows(max(first, len(grid) - _SAMPLE_ROWS)) if has_number(row)]
    sample = sample or [row for row in grid.rows(first, first + 10_000) if has_number(row)]
    if not sample:
        raise ValueError(f"{file} holds no numbers; check that it is the file with the readings.")
    longest = max(map(_filled_width, sample))
    if longest > max(_WIDE, len(sample)):
        return _table_of_rows(file, grid, options, longest)
    kinds = _column_kinds(sample[len(sample) // 2 :])
    if Kind.NUMBER not in kinds:
        raise ValueError(f"{file} has no column of numbers; check that it holds the readings.")
    if options.header_rows is None:
        first = _first_reading(file, grid, kinds)
    last = next(i for i in range(len(grid) - 1, first - 1, -1) if _is_body(grid[i], kinds))
    lines, blanks = _body_lines(file, grid, range(first, last + 1), kinds)
    names, units = _header(grid.rows(0, first), kinds)
    above = "".join(grid[first - 1]).strip() if first and options.header_rows is None else ""
    if above in ('""', "-") and len(kinds) == 1:
        blanks.insert(0, 0)

    def cells(k: int) -> list[str]:
        return grid.column(lines, k)

    def read(k: int) -> tuple[np.ndarray, str]:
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
        values, written = _parse(texts, grid, options, lambda i: f"{file}, line {lines[i] + 1}")
        return values, written or unit

    columns = [
        Column(k + 1, names[k], cache(partial(read, k)), kind is Kind.NUMBER)
        for k, kind in enumerate(kinds)
    ]
    footer = [row for row in grid.rows(last + 1) if not _is_blank(row)]
    notes = [f"Left out the text below the readings, from {_quote(footer[0])}."] if footer else []
    return Table(columns, blanks, notes)


def _parse(
    cells: Row, grid: Grid, options: ImportOptions, place: Callable[[int], str]
) -> tuple[np.ndarray, str]:
    try:
        return parse_cells(cells, options.decimal or decimal_mark(cells, grid.commas_are_decimal))
    except UnreadableCell as error:
        cell = cells[error.index].strip()[:40]
        raise ValueError(f"{place(error.index)}: {cell!r} {error}.") from None


def _table_of_rows(file: str, grid: Grid, options: ImportOptions, longest: int) -> Table:
    """Long lines stand for columns. A line may begin with its name."""
    first = options.header_rows or 0
    lines = [i for i, row in enumerate(grid.rows()) if i >= first and has_number(row)]
    long = [i for i in lines if 2 * _filled_width(grid[i]) > longest]
    # Readings wrapped over several lines end with a shorter one.
    rest = [i for i in lines if i > long[0] and kind_of(grid[i][0]) in _NUMERIC]
    columns = []
    for number, line in enumerate(sorted({*long, *rest}), 1):
        row = grid[line]
        named = kind_of(row[0]) in (Kind.TEXT, Kind.TIME) and not _is_spoilt_number(row[0])
        cells = row[named:longest]

        def read(cells: Row = cells, line: int = line) -> tuple[np.ndarray, str]:
            place = f"{file}, line {line + 1}, value"
            return _parse(cells, grid, options, lambda i: f"{place} {i + 1}")

        columns.append(Column(number, plain(row[0]) if named else "", cache(read)))
    return Table(columns, in_lines=True)


def has_number(row: Row) -> bool:
    return not _is_comment(row) and any(kind_of(cell) is Kind.NUMBER for cell in row[:_WIDE])


def _is_comment(row: Row) -> bool:
    first = row[0].lstrip() if row else ""
    return first.startswith(("#", "%", "//")) and kind_of(first) is not Kind.MISSING


def _is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def _is_spoilt_number(cell: str) -> bool:
    return bool(_LABELLED_DECIMAL.fullmatch(plain(cell))) and kind_of(cell) is Kind.TEXT


def _filled_width(row: Row) -> int:
    return next((k + 1 for k in range(len(row) - 1, -1, -1) if row[k].strip()), 0)


def _quote(row: Row) -> str:
    return repr(" ".join(row).strip()[:40])


def _column_kinds(sample: list[Row]) -> list[Kind]:
    kinds = []
    for k in range(Counter(map(len, sample)).most_common(1)[0][0]):
        seen = Counter(kind_of(row[k]) for row in sample if k < len(row))
        seen[Kind.NUMBER] += seen.pop(Kind.MISSING, 0)
        del seen[Kind.EMPTY]
        kinds.append(seen.most_common(1)[0][0] if seen.total() else Kind.EMPTY)
    return kinds


def _is_body(row: Row, kinds: list[Kind]) -> bool:
    """Whether a row is a reading, even a spoilt one, which must be refused and not skipped."""
    if _is_comment(row):
        return False
    pairs = [(kind, kind_of(cell)) for kind, cell in zip(kinds, row, strict=False)]
    pairs = [(kind, found) for kind, found in pairs if kind is not Kind.EMPTY]
    agree = [found is kind or (kind is Kind.NUMBER and found in _NUMERIC) for kind, found in pairs]
    telling = [ok for ok, (kind, _) in zip(agree, pairs, strict=True) if kind is not Kind.TEXT]
    if not any(telling):
        return False
    label = pairs[0][1] is Kind.TEXT and not agree[0]
    return not label or sum(telling) > 1 or bool(_WORD_AND_NUMBER.fullmatch(plain(row[0])))


def _first_reading(file: str, grid: Grid, kinds: list[Kind]) -> int:
    width = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    body = (i for i in range(len(grid)) if _is_body(grid[i], kinds))
    first = next(body)
    while _is_filler(grid[first]) and not all(map(_is_blank, grid.rows(0, first))):
        first = next(body)
    if len(grid[first]) < width:  # A lone number or date among the title lines.
        first = next((i for i in body if len(grid[i]) >= width), first)
    # Export details can look like readings, but a row of column names comes after them.
    for i in range(first + 1, min(first + 40, len(grid) // 2)):
        if width > 1 and _is_names(grid[i], kinds) and grid[i] not in grid.rows(0, i):
            return next(j for j in range(i, len(grid)) if _is_body(grid[j], kinds))
    if first and _is_spoilt_number("".join(grid[first - 1])) and len(grid[first - 1]) == 1:
        raise ValueError(
            f"{file}, line {first}: {_quote(grid[first - 1])} could be a title or a spoilt "
            f"reading; correct it, or give --header-rows {first}."
        )
    return first + _is_pandas_header(file, grid, first)


def _is_filler(row: Row) -> bool:
    """A rule, a row of units with dashes, or a quoted blank line, as titles have below them."""
    kept = (cell for cell in row if plain(cell).strip('-–—"'))
    return all(kind_of(cell) is Kind.TEXT for cell in kept)


def _is_names(row: Row, kinds: list[Kind]) -> bool:
    wanted = [k for k, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.TIME)]
    found = [k < len(row) and kind_of(row[k]) is Kind.TEXT for k in wanted]
    return len(wanted) > 1 and all(found)


def _is_pandas_header(file: str, grid: Grid, first: int) -> bool:
    """pandas names columns 0, 1, 2..., which reads like a row of readings."""
    row = [cell.strip() for cell in grid[first]]
    indexed = row[0] == "" and [cells[:1] for cells in grid.rows(first + 1, first + 3)] == [
        ["0"],
        ["1"],
    ]
    names = row[indexed:]
    if names != [str(k) for k in range(len(names))] or not all(map(_is_blank, grid.rows(0, first))):
        return False
    below = [cell for cells in grid.rows(first + 1, first + 20) for cell in cells]
    if indexed or not all("." in cell for cell in below if cell):
        return indexed
    if len(names) > 1:
        return True
    raise ValueError(
        f"{file}, line {first + 1}: 0 could be a column name, as pandas writes it, or a reading; "
        f"give --header-rows {first + 1} or --header-rows {first}."
    )


def _body_lines(
    file: str, grid: Grid, span: range, kinds: list[Kind]
) -> tuple[np.ndarray, list[int]]:
    """The lines that are readings, and the places of blank lines that may be."""
    width = len(kinds)
    lone = sum(kind is not Kind.EMPTY for kind in kinds) == 1
    lines = np.arange(span.start, span.stop)
    # Only the few rows that may be blank, comments or ragged are looked at one by one.
    keep = (grid.widths[lines] == width) & grid.look_filled()[lines]
    blank = []
    for index in np.flatnonzero(~keep).tolist():
        row = grid[span[index]]
        if _is_blank(row):
            blank.append(index)
        elif not _is_comment(row):
            surplus = any(kind_of(cell) is Kind.NUMBER for cell in row[width:])
            if surplus or (len(row) < width and not _is_body(row, kinds)):
                raise ValueError(
                    f"{file}, line {span[index] + 1}: {_quote(row)} does not have the {width} "
                    "fields of the other lines; correct or remove it."
                )
            keep[index] = True
    blanks = np.cumsum(keep)[blank].tolist()
    double_spaced = len(blanks) > 2 and blanks == list(range(1, int(keep.sum())))
    return lines[keep], blanks if lone and not double_spaced else []


def _header(above: Sequence[Row], kinds: list[Kind]) -> tuple[list[str], list[str]]:
    """The columns' names and units, from a row of names and perhaps a row of units below it."""
    width = len(kinds)
    needed = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    filled = [[plain(cell).lstrip("#% ") for cell in row] for row in above if not _is_blank(row)]
    candidates = [_padded(row, width) for row in filled[-2:] if len(_named(row, width)) >= needed]
    if not candidates or len(_named(filled[-1], width)) < needed:
        return [""] * width, [""] * width
    names = candidates[-1]
    units = [_unit_in(name) for name in names]
    only_units = not "".join(names).strip("-=") or any(
        UNIT.fullmatch(name.strip("()[]")) for name in names
    )
    if len(candidates) == 2 and only_units:
        names = candidates[0]
        units = [unit or _unit_in(name) for unit, name in zip(units, names, strict=True)]
    return names, units


def _named(row: list[str], width: int) -> list[str]:
    """Where spaces separate columns, a name's unit has come apart from it."""
    if len(row) <= width:
        return row
    return re.sub(r"\0(?=[(\[])", " ", "\0".join(row)).removeprefix("\0").split("\0")


def _padded(row: list[str], width: int) -> list[str]:
    names = _named(row, width)
    return (names + [""] * width)[:width]


def _unit_in(name: str) -> str:
    last = re.split(r"[(\[_ ]|/(?![cm]?m)", name.rstrip(")] "))[-1]
    bracketed = name.endswith((")", "]"))
    # A bare A is more often a channel than amperes.
    return tidy_unit(last) if UNIT.fullmatch(last) and (last != "A" or bracketed) else ""
