"""The names and units of a table's columns."""

import re

from .cells import UNIT, Kind, kind_of, plain, tidy_unit
from .rows import Row

# A Thorlabs PM100D's SD card lists the meter's settings between these names and the readings.
_SD_CARD_NAMES = re.compile(r"value unit \[", re.IGNORECASE)
_UNIT_WORDS = {"Volt": "V", "Watt": "W", "Ampere": "A"}  # as Rigol oscilloscopes write them


def names_and_units(above: list[Row], kinds: list[Kind]) -> tuple[list[str], list[str]]:
    """From the rows `above` the readings, which end with names and perhaps a row of units."""
    width = len(kinds)
    needed = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    filled = [_names_in(row, width) for row in above if "".join(row).strip()]
    filled = next(([row] for row in filled if _SD_CARD_NAMES.match(row[0])), filled)
    # A row that begins with a time stamp is a logged message.
    if not filled or len(filled[-1]) < needed or kind_of(filled[-1][0]) is Kind.TIME:
        return [""] * width, [""] * width
    headers = [(row + [""] * width)[:width] for row in filled[-2:] if len(row) >= needed]
    last = [cell.strip("()[]-=") for cell in headers[-1]]
    if any(last) and not any(UNIT.fullmatch(cell) or cell in _UNIT_WORDS for cell in last):
        headers = headers[-1:]
    units = [_unit_in(cells[-1]) or _unit_in(cells[0]) for cells in zip(*headers, strict=True)]
    return headers[0], units


def _names_in(row: Row, width: int) -> list[str]:
    names = "\0".join(plain(cell).lstrip("#% ") for cell in row)
    if len(row) > width:  # Where spaces separate columns, "Time (s)" has come apart.
        names = re.sub(r"\0(?=[(\[])", " ", names).removeprefix("\0")
    return names.split("\0")


def _unit_in(name: str) -> str:
    last = re.split(r"[(\[_ ]|/(?![cm]?m)", name.rstrip(")] "))[-1]
    # A bare A is more often a channel than amperes.
    is_unit = UNIT.fullmatch(last) and (last != "A" or name.endswith((")", "]")))
    return tidy_unit(last) if is_unit else _UNIT_WORDS.get(last, "")
