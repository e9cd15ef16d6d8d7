"""Which rows of a table are readings, and which are titles, comments, blank lines or totals."""

import re
from collections import Counter
from itertools import takewhile

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from .cells import NUMERIC, Kind, is_spoilt_number, kind_of, plain
from .rows import Row, Rows, has_number, is_comment

_WORD_AND_NUMBER = re.compile(r"[a-z.~<>≈]{1,8} ?-?\d[\d.,]*|[-+]?\d.*")
# What a microcontroller prints first. Other words, such as "Error", may stand for a lost reading.
_GREETING = re.compile(r"(?<!not\W)\b(?:ready|start(?:ing|ed)?|hello|begin|booting)\W*$", re.I)
_MOST_TITLES, _MOST_TOTALS = 40, 5


def column_kinds(sample: list[Row]) -> list[Kind]:
    """What each column mostly holds, in rows of the usual width."""
    kinds = []
    for k in range(Counter(map(len, sample)).most_common(1)[0][0]):
        seen = Counter(kind_of(row[k]) for row in sample if k < len(row))
        seen[Kind.NUMBER] += seen.pop(Kind.MISSING, 0)
        del seen[Kind.EMPTY]
        kinds.append(seen.most_common(1)[0][0] if seen.total() else Kind.EMPTY)
    return kinds


def is_reading(row: Row, kinds: list[Kind]) -> bool:
    """Whether a row has a number or a time where the table has. Spoilt readings count too."""
    cells = [(k, kind_of(cell)) for k, cell in zip(kinds, row, strict=False) if k is not Kind.EMPTY]
    matches = sum(
        found in NUMERIC if kind is Kind.NUMBER else found is kind is Kind.TIME
        for kind, found in cells
    )
    if not matches or is_comment(row):
        return False
    # "Gain, 2.5" is a setting, but "about 7, 2.5" is a spoilt reading.
    has_label = cells[0][1] is Kind.TEXT and cells[0][0] is not Kind.TEXT
    return not has_label or matches > 1 or bool(_WORD_AND_NUMBER.fullmatch(plain(row[0])))


def first_reading(rows: Rows, kinds: list[Kind]) -> int:
    """The index of the first row below the titles, settings and column names."""
    width = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    readings = (i for i in range(len(rows)) if is_reading(rows[i], kinds))
    first = next(readings)
    while _ends_the_titles(rows, first):
        first = next(readings, 0)
    if len(rows[first]) < width:  # A lone number or date among the titles.
        first = next((i for i in readings if len(rows[i]) >= width), first)
    # An instrument's settings can look like readings, but the column names come after them.
    for i in reversed(range(first + 1, min(first + _MOST_TITLES, len(rows) // 2))):
        is_names = _is_names(rows[i], kinds) and rows[i] not in rows.between(0, i)
        if is_names and sum(has_number(row[:1]) for row in rows.between(first, i)) < 3:
            return next((j for j in readings if j > i), first)
    if first and len(rows[first - 1]) == 1 and is_spoilt_number(rows.text(first - 1)):
        raise SettingError(
            f"{rows.quote(first - 1)} could be a title or a spoilt reading; "
            + Message("correct it, or set {header_rows:{n}}.", n=first)
        )
    return first + _is_numeric_header(rows, first)


def _ends_the_titles(rows: Rows, index: int) -> bool:
    """Whether a row is a greeting, or a rule or a row of units and dashes below a title."""
    kinds = {kind_of(cell) for cell in rows[index] if plain(cell).strip('-–—"')}
    if _GREETING.search(rows.text(index)) and Kind.NUMBER not in kinds:
        return True
    return kinds <= {Kind.TEXT} and any(map(rows.text, range(index)))


def _is_names(row: Row, kinds: list[Kind]) -> bool:
    wanted = [k for k, kind in enumerate(kinds) if kind in (Kind.NUMBER, Kind.TIME)]
    return len(wanted) > 1 and all(k < len(row) and kind_of(row[k]) is Kind.TEXT for k in wanted)


def _is_numeric_header(rows: Rows, first: int) -> bool:
    """pandas names columns 0, 1, 2..., and some programs write the number of readings first."""
    row, below = [cell.strip() for cell in rows[first]], rows.between(first + 1, first + 20)
    has_index = row[0] == "" and [cells[0] for cells in below[:2]] == ["0", "1"]
    names = row[has_index:]
    headers = ([str(k) for k in range(len(names))], [str(len(rows) - first - 1)])
    if names not in headers or any(map(rows.text, range(first))):
        return False
    are_decimals = all("." in cell for cells in below for cell in cells if cell)
    if are_decimals and len(row) == 1:
        raise SettingError(
            f"{rows.quote(first)} could be a reading, or else a count or pandas' column name; "
            + Message("set {header_rows:{n}} or {header_rows:{m}}.", n=first + 1, m=first)
        )
    return has_index or are_decimals


def reading_lines(rows: Rows, first: int, kinds: list[Kind]) -> tuple[np.ndarray, list[int]]:
    """The rows that are readings, and before which of them a blank line may be a lost one."""
    last = next((i for i in range(len(rows) - 1, first, -1) if is_reading(rows[i], kinds)), first)
    width, lines = len(kinds), np.arange(first, last + 1)
    # Only the few rows that may be ragged, blank or comments are looked at one by one.
    keep = ((rows.widths == width) & rows.look_filled())[lines]
    blank = []
    for index in np.flatnonzero(~keep).tolist():
        row = rows[first + index]
        # A spreadsheet shows a number that is too wide for its column as ####.
        if re.fullmatch("|#{4,}", rows.text(first + index)):
            blank.append(index)
        elif not is_comment(row):
            if has_number(row[width:]) or (len(row) < width and not is_reading(row, kinds)):
                raise ValueError(
                    f"{rows.quote(first + index)} does not have the {width} fields of the other "
                    "lines; correct or remove it."
                )
            keep[index] = True
    blanks = np.cumsum(keep)[blank].tolist()
    is_double_spaced = len(blanks) > 2 and blanks == list(range(1, int(keep.sum())))
    if is_double_spaced or width - kinds.count(Kind.EMPTY) > 1:
        blanks = []
    return _without_totals(rows, lines[keep]), blanks


def sample_of_column(rows: Rows, lines: np.ndarray, k: int) -> dict[int, str]:
    """Nine cells from all along a column, by their places; none if it is shorter than that."""
    places = np.linspace(0, len(lines) - 1, 9).astype(int).tolist() if len(lines) > 8 else []
    return {place: "".join(rows[int(lines[place])][k : k + 1]).strip() for place in places}


def _without_totals(rows: Rows, lines: np.ndarray) -> np.ndarray:
    """A spreadsheet's sum or mean stands below the readings, with no number or time beside it."""
    last_first = lines[: -_MOST_TOTALS - 1 : -1].tolist()
    totals = list(takewhile(lambda line: not re.search(r"\d", rows[line][0]), last_first))
    above = lines[: len(lines) - len(totals)]
    if not (totals and _is_count_or_time(list(sample_of_column(rows, above, 0).values()))):
        return lines
    if kind_of(rows[totals[-1]][0]) is not Kind.TEXT:
        raise ValueError(
            f"{rows.quote(totals[-1])} has no sample number or time; add one if it is a reading, "
            "or remove it if it is a sum or a mean."
        )
    return above


def _is_count_or_time(cells: list[str]) -> bool:
    if not all(re.fullmatch(r"-?\d+(?:[.,]\d*)?", cell) for cell in cells):
        return all(kind_of(cell) is Kind.TIME for cell in cells)
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    return len(steps) > 0 and bool(0 < steps.max() < 2.5 * steps.min())
