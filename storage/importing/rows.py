"""Which rows of a file are readings, and which are titles, comments or blank."""

import re
from collections import Counter

import numpy as np

from .cells import Kind, kind_of, plain
from .grid import Grid, Row

NUMERIC = (Kind.NUMBER, Kind.MISSING)
# A row longer than this, in a file with fewer rows than that, is itself a series of readings.
WIDE = 16
_WORD_AND_NUMBER = re.compile(r"[a-z.~<>≈]{1,8} ?-?\d[\d.,]*|[-+]?\d.*")
_LABELLED_DECIMAL = re.compile(r"[^\d:=]{1,12}\d+[.,]\d+|[-+]?\d+[.,]\d.*")


def has_number(row: Row) -> bool:
    return not _is_comment(row) and any(
        kind_of(cell) is Kind.NUMBER for cell in (*row[:WIDE], *row[WIDE:][-WIDE:])
    )


def _is_comment(row: Row) -> bool:
    first = row[0].lstrip() if row else ""
    return first.startswith(("#", "%", "//")) and kind_of(first) is not Kind.MISSING


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def is_spoilt_number(cell: str) -> bool:
    return bool(_LABELLED_DECIMAL.fullmatch(plain(cell))) and kind_of(cell) is Kind.TEXT


def filled_width(row: Row) -> int:
    return next((k + 1 for k in range(len(row) - 1, -1, -1) if row[k].strip()), 0)


def quote(row: Row) -> str:
    return repr(" ".join(row).strip()[:40])


def column_kinds(sample: list[Row]) -> list[Kind]:
    kinds = []
    for k in range(Counter(map(len, sample)).most_common(1)[0][0]):
        seen = Counter(kind_of(row[k]) for row in sample if k < len(row))
        seen[Kind.NUMBER] += seen.pop(Kind.MISSING, 0)
        del seen[Kind.EMPTY]
        kinds.append(seen.most_common(1)[0][0] if seen.total() else Kind.EMPTY)
    return kinds


def is_body(row: Row, kinds: list[Kind]) -> bool:
    """Whether a row is a reading, even a spoilt one, which must be refused and not skipped."""
    if _is_comment(row):
        return False
    pairs = [(kind, kind_of(cell)) for kind, cell in zip(kinds, row, strict=False)]
    pairs = [(kind, found) for kind, found in pairs if kind is not Kind.EMPTY]
    agree = [found is kind or (kind is Kind.NUMBER and found in NUMERIC) for kind, found in pairs]
    telling = [ok for ok, (kind, _) in zip(agree, pairs, strict=True) if kind is not Kind.TEXT]
    if not any(telling):
        return False
    label = pairs[0][1] is Kind.TEXT and not agree[0]
    return not label or sum(telling) > 1 or bool(_WORD_AND_NUMBER.fullmatch(plain(row[0])))


def first_reading(file: str, grid: Grid, kinds: list[Kind]) -> int:
    width = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    body = (i for i in range(len(grid)) if is_body(grid[i], kinds))
    first = next(body)
    while _is_filler(grid[first]) and not all(map(is_blank, grid.rows(0, first))):
        first = next(body)
    if len(grid[first]) < width:  # A lone number or date among the title lines.
        first = next((i for i in body if len(grid[i]) >= width), first)
    # Export details can look like readings, but a row of column names comes after them.
    for i in range(first + 1, min(first + 40, len(grid) // 2)):
        if _is_names(grid[i], kinds) and grid[i] not in grid.rows(0, i):
            unlabelled = [row for row in grid.rows(first, i) if has_number(row[:1])]
            if len(unlabelled) < 3:
                return next(j for j in range(i, len(grid)) if is_body(grid[j], kinds))
    if first and is_spoilt_number("".join(grid[first - 1])) and len(grid[first - 1]) == 1:
        raise ValueError(
            f"{file}, line {first}: {quote(grid[first - 1])} could be a title or a spoilt "
            f"reading; correct it, or give --header-rows {first}."
        )
    return first + _is_numeric_header(file, grid, first)


def _is_filler(row: Row) -> bool:
    """A rule, a row of units with dashes, or a quoted blank line, as titles have below them."""
    kept = (cell for cell in row if plain(cell).strip('-–—"'))
    return all(kind_of(cell) is Kind.TEXT for cell in kept)


def _is_names(row: Row, kinds: list[Kind]) -> bool:
    wanted = [k for k, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.TIME)]
    found = [k < len(row) and kind_of(row[k]) is Kind.TEXT for k in wanted]
    return len(wanted) > 1 and all(found)


def _is_numeric_header(file: str, grid: Grid, first: int) -> bool:
    """pandas names columns 0, 1, 2..., and some programs write the count first."""
    row = [cell.strip() for cell in grid[first]]
    indexed = row[0] == "" and [cells[:1] for cells in grid.rows(first + 1, first + 3)] == [
        ["0"],
        ["1"],
    ]
    names = row[indexed:]
    headers = ([str(k) for k in range(len(names))], [str(len(grid) - first - 1)])
    if names not in headers or not all(map(is_blank, grid.rows(0, first))):
        return False
    below = [cell for cells in grid.rows(first + 1, first + 20) for cell in cells]
    if indexed or not all("." in cell for cell in below if cell):
        return indexed
    if len(names) > 1:
        return True
    raise ValueError(
        f"{file}, line {first + 1}: {names[0]} could be a reading, or else a count or pandas' "
        f"column name; give --header-rows {first + 1} or --header-rows {first}."
    )


def body_lines(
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
        # A spreadsheet shows a number that is too wide for its column as ####.
        if is_blank(row) or re.fullmatch("#{4,}", "".join(row).strip()):
            blank.append(index)
        elif not _is_comment(row):
            surplus = any(kind_of(cell) is Kind.NUMBER for cell in row[width:])
            if surplus or (len(row) < width and not is_body(row, kinds)):
                raise ValueError(
                    f"{file}, line {span[index] + 1}: {quote(row)} does not have the {width} "
                    "fields of the other lines; correct or remove it."
                )
            keep[index] = True
    blanks = np.cumsum(keep)[blank].tolist()
    double_spaced = len(blanks) > 2 and blanks == list(range(1, int(keep.sum())))
    return lines[keep], blanks if lone and not double_spaced else []
