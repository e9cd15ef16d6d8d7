"""Files that list what was shown: pattern numbers, or spatial frequencies."""

import re
from pathlib import Path

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from . import arrays
from .columns import named_columns
from .options import ImportOptions
from .series import TEXT_SUFFIXES, SeveralCandidates, read_rows, read_series, readings_variable
from .table import find_table

_ACROSS = re.compile(r"(?:[fk]|freq\w*?)?[_ ]?(?:x|u|col\w*)", re.IGNORECASE)


def read_order(path: Path, key: str | None) -> np.ndarray:
    """Pattern numbers, from the column or variable `key`."""
    is_column = key and path.suffix.lower() in TEXT_SUFFIXES
    asked = ImportOptions(column=key) if is_column else ImportOptions(key=key, column="all")
    try:
        return read_series(path, asked).values
    except SeveralCandidates:
        raise SettingError(
            f"{path.name} holds several lists; " + Message("choose the order with {order_key}.")
        ) from None


def read_frequencies(path: Path, key: str | None) -> np.ndarray:
    """(count, 2): down and then across, unless the lists' names say the opposite."""
    try:
        names, lists = _lists(path, key)
    except SeveralCandidates:
        names, lists = [], []
    if len(lists) != 2 or len(lists[0]) != len(lists[1]):
        raise SettingError(
            f"{path.name} must list each frequency as two numbers, down and across; "
            + Message("name their columns or variables as {order_key:fy,fx}.")
        )
    return np.column_stack(lists[::-1] if _ACROSS.fullmatch(names[0]) else lists).astype(float)


def _lists(path: Path, key: str | None) -> tuple[list[str], list[np.ndarray]]:
    if path.suffix.lower() in arrays.SUFFIXES:
        name, value = readings_variable(path, arrays.read_variables(path), key)
        matrix = np.atleast_2d(value)
        return name.split(", "), list(matrix.T if matrix.shape[1] == 2 else matrix)
    # Whole numbers have no decimal mark, so 0,1 is two of them.
    decimal = ImportOptions(decimal="point")
    table = find_table(read_rows(path, None, decimal.decimal)[0], decimal)
    columns = [column for column in table.columns if column.numeric]
    if key:
        columns = named_columns(path.name, table, key)
    elif len(columns) > 2:
        columns = [column for column in columns if not column.is_index]
    return [column.name for column in columns], [column.read()[0] for column in columns]
