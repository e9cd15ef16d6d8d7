"""The names and units of a table's columns."""

import re
from collections.abc import Sequence

from .cells import UNIT, Kind, plain, tidy_unit
from .grid import Row
from .rows import is_blank

# A PM100D's SD card lists the meter's settings between these names and the readings.
_SD_CARD_NAMES = re.compile(r"value unit \[", re.IGNORECASE)


def names_and_units(above: Sequence[Row], kinds: list[Kind]) -> tuple[list[str], list[str]]:
    """The columns' names and units, from a row of names and perhaps a row of units below it."""
    width = len(kinds)
    needed = max(k for k, kind in enumerate(kinds) if kind is Kind.NUMBER) + 1
    filled = [[plain(cell).lstrip("#% ") for cell in row] for row in above if not is_blank(row)]
    filled = next(([row] for row in filled if _SD_CARD_NAMES.match(row[0])), filled)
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
