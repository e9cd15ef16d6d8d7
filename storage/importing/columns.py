"""Which of a table's columns hold the readings, going by their names and their values."""

import re

import numpy as np

from .cells import Kind, plain
from .table import Column, Table

_SIGNAL = re.compile(
    r"power|signal|bucket|reading|intensity|irradiance|light|volt|amplitude|meas|leistung|puissance"
)
# Whole words, so that "updated value" and "counts per second" are no times.
_OTHER_QUANTITY = re.compile(
    r"\b(?:(?:date)?time(?:stamp)?s?|\w*zeit|date|(?<!per )(?:milli|micro)?seconds?|x value"
    r"|wavelengths?|temp[eé]ratur\w*|settings?|trig(?:ger)?s?|sync)\b"
)
_SAMPLE_NUMBER = re.compile(r"(?:i|n|k|no|nr|id|idx|ind|index|samples?|patterns?)\b")
_COUNTER = re.compile(rf"t\b|{_SAMPLE_NUMBER.pattern}")
_ORDER = re.compile(r"\b(?:rows?|order|patterns?|index|idx|masks?)\b")
# Past this many, unnamed columns are not worth reading just to find that several vary.
_MOST_COLUMNS = 64
# The smallest picture that is commonly saved as a table is 8 x 8; logs have fewer columns.
_FEWEST_IN_GRID = 8


def listing(columns: list[Column]) -> str:
    return ", ".join(map(str, columns[:8])) + (" ..." if len(columns) > 8 else "")


def named_columns(file: str, table: Table, text: str) -> list[Column]:
    whole = any(column.name.casefold() == plain(text).casefold() for column in table.columns)
    if text == "all" or (text == "sum" and not whole):
        return _grid_columns(table) or signal_columns(table.columns) or table.columns
    return [find_column(file, table, name) for name in ([text] if whole else text.split(","))]


def _grid_columns(table: Table) -> list[Column]:
    """All but an index, if the table is a grid: many columns that are named alike, or not at all.

    In a grid, even a constant or a rising column holds readings.
    """
    columns = [
        column
        for column in table.columns
        if column.numeric and not (_names_something_else(column.name) or column.is_index)
    ]
    if len(columns) < (2 if table.in_lines else _FEWEST_IN_GRID):
        return []
    # The first column may number the rows, or bear the table's title.
    first, *others = columns
    if len({_words(column.name) for column in others}) > 1:
        return []
    return others if _rises(first) and not _rises(others[0]) else columns


def _rises(column: Column) -> bool:
    values = values_or_none(column)
    return values is not None and bool((np.diff(values) > 0).all())


def find_column(file: str, table: Table, text: str) -> Column:
    wanted = plain(text).casefold()
    if wanted.isdecimal():
        found = [column for column in table.columns if column.number == int(wanted)]
    else:
        found = [c for c in table.columns if c.name.casefold() == wanted] or [
            c for c in table.columns if wanted in c.name.casefold()
        ]
    if len(found) != 1:
        problem = "several columns" if found else "no column"
        raise ValueError(
            f"{file} has {problem} {text!r}; choose from {listing(found or table.columns)}."
        )
    return found[0]


def signal_columns(columns: list[Column]) -> list[Column]:
    """The columns that are neither an index, a time, a setting nor a constant."""
    if len(columns) > _MOST_COLUMNS:
        return columns
    possible = [column for column in columns if not _names_something_else(column.name)]
    named = [column for column in possible if _names_light(column.name)]
    numeric = [column for column in possible if column.numeric]
    # A column of readings that cannot be read must be refused, not replaced by another.
    numeric = numeric if any(column.numeric for column in named) else [*named, *numeric]
    # Beside an empty column, a rising one may be the time of readings that were never written.
    rivals = sum(column.kind in (Kind.NUMBER, Kind.EMPTY) for column in columns)
    if len(numeric) == rivals == 1 and not _COUNTER.match(_words(numeric[0].name)):
        return numeric
    numeric = [column for column in numeric if not column.is_index]
    return [c for c in numeric if not is_bookkeeping(c.name, values_or_none(c))] or named


def _words(name: str) -> str:
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name)
    return apart.casefold().strip().replace("/s", " per s")


def _names_light(name: str) -> bool:
    return bool(_SIGNAL.search(_words(name))) and not _OTHER_QUANTITY.search(_words(name))


def _names_something_else(name: str) -> bool:
    """Whether it names a time or a setting only. "Power at wavelength 1" names light as well."""
    return bool(_OTHER_QUANTITY.search(_words(name))) and not _SIGNAL.search(_words(name))


def values_or_none(column: Column) -> np.ndarray | None:
    try:
        return column.read()[0]
    except ValueError:
        return None


def is_bookkeeping(name: str, values: np.ndarray | None) -> bool:
    """Whether a series is an index, a time or a setting: so named, constant, or never falling."""
    if _names_something_else(name):
        return True
    if values is None or values.ndim != 1:
        return False
    steps = np.diff(values[np.isfinite(values)].astype(float))
    if not steps.any():
        return len(values) > 1
    rises = (steps == 1) if _names_light(name) else (steps >= 0)
    return bool(rises.all())


def lists_patterns(column: Column) -> bool:
    """Whether it is named so, and holds whole numbers that all differ and do not just count up."""
    if column.is_index or not _ORDER.search(_words(column.name)) or _names_light(column.name):
        return False
    values = values_or_none(column)
    if values is None or (values % 1).any() or _rises(column):
        return False
    return len(np.unique(values)) == len(values)


def skipped_numbers(file: str, others: list[Column]) -> np.ndarray:
    """For each number that a running sample number skips, the index of the row after the jump."""
    for column in others:
        named = bool(_SAMPLE_NUMBER.match(_words(column.name)))
        if column.is_index:
            break
        values = values_or_none(column) if named or column is others[0] else None
        if values is None or len(values) < 3:
            continue
        steps = np.diff(values)
        # A column with no such name may be a time in milliseconds, which jitters.
        if (steps % 1).any() or np.mean(steps == 1) < (0.6 if named else 0.9):
            continue
        if named and steps.min() == 0:
            raise ValueError(
                f"{file} has number {values[steps.argmin()]:.0f} twice in column {column}, and an "
                "extra row shifts every later reading; remove one of the two."
            )
        if steps.min() >= 1 and steps.sum() <= 2 * len(steps):
            return np.repeat(np.arange(1, len(steps) + 1), steps.astype(int) - 1)
    return np.empty(0, int)
