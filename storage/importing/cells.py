"""What the text of a cell means: a number with its unit, a missing reading, a time, or words."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from ...common.errors import SettingError

_MISSING = re.compile(
    r"[-+]?(?:|∞|inf|infinity|nan|1\.#\w+)|-{2,}|[–—]|\"\"|n/?a|<na>|none|null|missing"
    r"|ol|ovr|over|over ?(?:range|load|flow)|#[¡¿]?[\w/]+[!?]?",
    re.IGNORECASE,
)
_UNIT = r"[fpnuµμmk]?(?:W|V|A|J|lx)(?:/[cm]?m\^?[2²])?|dBm|lux|counts?|cps|a\.u\.|%"
UNIT = re.compile(_UNIT)
NUMBER = re.compile(
    r"([-+]?(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?|\d{1,3}(?:,\d{3})+(?:\.\d*)?"
    r"|\d{1,3}(?:\.\d{3})+(?:,\d*)?|\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)"
    rf" ?({_UNIT}|[mµμn]?s|nm)?"
)
_TIME = re.compile(
    r".{0,24}?(?:\d:\d\d|\d{1,4}([-/])\w{1,9}\1\d{1,4}|\d\d?\.\d\d?\.\d{2,4}|\d{4}\.\d\d\.\d\d)"
    r"[\w :.,+-]{0,30}"
)
# How Python shows one value: [1.5], '1.5', or b'1.5\r\n' from a serial port.
_WRAPPED = re.compile(r"\[(.*)\]|b?'(.*?)(?:\\r)?(?:\\n)?'")
_SPOILT = re.compile(r"[^\d:=]{1,12}\d+[.,]\d+|[-+]?\d+[.,]\d.*")


class Kind(Enum):
    EMPTY = "empty"
    MISSING = "missing"
    NUMBER = "number"
    TIME = "time"
    TEXT = "text"


NUMERIC = (Kind.NUMBER, Kind.MISSING)


@dataclass(frozen=True)
class Cells:
    """The `texts` of one series. `place(index)` says where a cell stands in its file."""

    texts: Sequence[str]
    place: Callable[[int], str]

    def refusal(self, index: int, reason: str) -> SettingError:
        shown = self.texts[index].strip()[:40]
        return SettingError(f"{self.place(index)}: {shown!r} " + reason + ".")


def plain(cell: str) -> str:
    """The cell without padding, typographic characters or Python's wrapping."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = cell.strip()
    while wrapped := _WRAPPED.fullmatch(cell):
        cell = "".join(wrapped.groups("")).strip()
    return cell


def kind_of(cell: str) -> Kind:
    cell = plain(cell)
    if not cell:
        return Kind.EMPTY
    if NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if is_missing(cell):
        return Kind.MISSING
    return Kind.TIME if _TIME.fullmatch(cell) else Kind.TEXT


def is_missing(cell: str) -> bool:
    return any(_MISSING.fullmatch(text) for text in (cell, re.sub(rf" (?:{_UNIT})$", "", cell)))


def tidy_unit(unit: str) -> str:
    return re.sub(r"\^?2$", "²", re.sub("^[uμ]", "µ", unit))


def is_spoilt_number(cell: str) -> bool:
    """Whether the cell is a decimal with stray text around it, as "about 1.5" is."""
    return bool(_SPOILT.fullmatch(plain(cell))) and kind_of(cell) is Kind.TEXT
