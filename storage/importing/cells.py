"""What the text of a cell means: a number with its unit, a missing reading, a time, or words."""

import re
import unicodedata
from collections.abc import Sequence
from enum import Enum

import numpy as np

_MISSING = re.compile(
    r"[-+]?(?:|∞|inf|infinity|nan|1\.#\w+)|-{2,}|[–—]|\"\"|n/?a|<na>|none|null|missing"
    r"|ol|ovr|over|over ?(?:range|load|flow)|#[¡¿]?[\w/]+[!?]?",
    re.IGNORECASE,
)
_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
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
# How Python shows one value: np.float64(1.5), tensor([1.5]), [1.5], '1.5', b'1.5\r\n'.
_WRAPPED = re.compile(
    r"(?:(?:np|numpy)\.\w+|array|tensor|Decimal)\(([^,]*)(?:, ?\w+=.*)?\)"
    r"|\[(.*)\]|b?'(.*?)(?:\\r)?(?:\\n)?'"
)
# SCPI instruments answer 9.9e37 when out of range.
_OVERFLOW = 9e37
_CHUNK = 2048


class Kind(Enum):
    EMPTY = "empty"
    MISSING = "missing"
    NUMBER = "number"
    TIME = "time"
    TEXT = "text"


class UnreadableCell(ValueError):
    """The cell at `index` cannot be read; the message says why, after the cell's own text."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


def plain(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    cell = cell.strip()
    while wrapped := _WRAPPED.fullmatch(cell):
        cell = next(group for group in wrapped.groups() if group is not None).strip()
    return cell


def kind_of(cell: str) -> Kind:
    cell = plain(cell)
    if not cell:
        return Kind.EMPTY
    if NUMBER.fullmatch(cell):
        return Kind.NUMBER
    if _is_missing(cell):
        return Kind.MISSING
    return Kind.TIME if _TIME.fullmatch(cell) else Kind.TEXT


def _is_missing(cell: str) -> bool:
    return any(_MISSING.fullmatch(text) for text in (cell, re.sub(rf" (?:{_UNIT})$", "", cell)))


def tidy_unit(unit: str) -> str:
    return re.sub(r"\^?2$", "²", re.sub("^[uμ]", "µ", unit))


def check_not_cut(cells: Sequence[str]) -> None:
    """A logger that is killed may leave 3.54 of 3.5413e-06, which outweighs all the readings."""
    *before, last = [cell.strip() for cell in cells[-9:]] or [""]
    small = sum(bool(re.fullmatch(r"[-+]?\d[.,]\d+[eE]-0*(?:[3-9]|[1-9]\d)", c)) for c in before)
    if small == 8 and re.fullmatch(r"[-+]?[1-9](?:[.,]\d*)?(?:[eE]-0+)?", last):
        raise UnreadableCell(
            len(cells) - 1, "has lost its exponent, so the file was cut short; remove that value"
        )


def parse_cells(cells: Sequence[str], decimal: str) -> tuple[np.ndarray, str]:
    """The values, with NaN for missing ones, and the unit written beside them."""
    values = np.empty(len(cells))
    units: dict[str, list[int]] = {}
    for start in range(0, len(cells), _CHUNK):
        chunk = cells[start : start + _CHUNK]
        try:
            values[start : start + len(chunk)], unit = _alike_numbers(chunk, decimal)
            if unit:
                units.setdefault(tidy_unit(unit), []).extend(range(start, start + len(chunk)))
        except ValueError:
            for index, cell in enumerate(chunk, start):
                values[index], unit = _parse_cell(cell, decimal, index)
                if unit:
                    units.setdefault(tidy_unit(unit), []).append(index)
    unit = _common_unit(values, units)
    return without_overflows(values), unit


def without_overflows(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < _OVERFLOW, values, np.nan)


def _alike_numbers(cells: Sequence[str], decimal: str) -> tuple[list[float], str]:
    """The quick way, for plain numbers that all have the same unit or none."""
    text = "\0".join(cells) + "\0"
    first = NUMBER.fullmatch(cells[0].lstrip())
    unit = (first and first[2]) or ""
    # float() would read a file name such as 12_3 as 123.
    if "_" in text or (decimal == "comma" and "." in text) or text.count(unit + "\0") != len(cells):
        raise ValueError
    if unit or decimal == "comma":
        cells = (text.replace(",", ".") if decimal == "comma" else text).split(unit + "\0")[:-1]
    return list(map(float, cells)), unit


def _parse_cell(cell: str, decimal: str, index: int) -> tuple[float, str]:
    match = NUMBER.fullmatch(cell) or NUMBER.fullmatch(cell := plain(cell))
    if not match:
        if _is_missing(cell):
            return np.nan, ""
        raise UnreadableCell(
            index, "is not a number; correct it, or empty the cell to mark a missing reading"
        )
    mark, grouping = (",", ".") if decimal == "comma" else (".", ",")
    text = match[1]
    if text.count(mark) > 1 or (grouping in text and not _is_grouped(text, mark, grouping)):
        raise UnreadableCell(
            index, f"does not use a decimal {decimal} as the others do; correct it"
        )
    digits = text.replace(grouping, "").replace(" ", "").replace("'", "").replace("’", "")
    return float(digits.replace(mark, ".")), match[2] or ""


def _is_grouped(text: str, mark: str, grouping: str) -> bool:
    pattern = rf"[-+]?[1-9]\d{{0,2}}(?:\{grouping}\d{{3}})+(?:\{mark}\d*)?"
    return bool(re.fullmatch(pattern, text))


def _common_unit(values: np.ndarray, units: dict[str, list[int]]) -> str:
    """An auto-ranging meter writes 980 µW and then 1.02 mW; bring those to watts, in place."""
    if len(units) < 2:
        return next(iter(units), "")
    bases = set()
    for unit, indices in units.items():
        prefix = unit[0] if len(unit) > 1 and unit[0] in _PREFIXES else ""
        bases.add(unit.removeprefix(prefix))
        if len(bases) > 1:
            raise UnreadableCell(indices[0], "has another unit than the others; use one unit")
        values[indices] *= _PREFIXES[prefix]
    bare = np.isfinite(values) & (values != 0)
    bare[np.concatenate(list(units.values()))] = False
    if bare.any():
        raise UnreadableCell(int(bare.argmax()), "has no unit, while the others vary; add it")
    return bases.pop()
