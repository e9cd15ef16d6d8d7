"""Turn text cells into an array of readings in one unit."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...common.units import PREFIXES
from .cells import NUMBER, Cells, is_missing, plain, tidy_unit
from .decimal_mark import Commas, decimal_mark

_OVERFLOW = 9e37  # SCPI instruments answer 9.9e37 when out of range.
_CHUNK = 1024  # cells; one odd cell sends only its own chunk the slow way
_SWAP_MARKS = str.maketrans(",.", ".,")
_GROUPING = re.compile("[, '’]")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")


def parse_cells(cells: Cells, mark: str | None, commas: Commas) -> tuple[np.ndarray, str]:
    """The values, with NaN for missing ones, and their unit.

    The decimal `mark` is "point" or "comma", or None to find it out.
    """
    mark = mark or decimal_mark(cells, commas)
    _check_not_cut(cells)
    values = np.empty(len(cells.texts))
    units: dict[str, list[int]] = defaultdict(list)
    for start in range(0, len(values), _CHUNK):
        chunk = cells.texts[start : start + _CHUNK]
        try:
            values[start : start + len(chunk)], unit = _parse_alike(chunk, mark)
            if unit:
                units[tidy_unit(unit)] += range(start, start + len(chunk))
        except ValueError:
            for index in range(start, start + len(chunk)):
                values[index], unit = _parse_cell(cells, index, mark)
                if unit:
                    units[tidy_unit(unit)].append(index)
    unit = _to_common_unit(cells, values, units)
    return without_overflows(values), unit


def without_overflows(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < _OVERFLOW, values, np.nan)


def _check_not_cut(cells: Cells) -> None:
    """A logger that is killed may leave 3.54 of 3.5413e-06, which outweighs all the readings."""
    *before, last = [cell.strip() for cell in cells.texts[-9:]] or [""]
    small = sum(bool(re.fullmatch(r"[-+]?\d[.,]\d+[eE]-0*(?:[3-9]|[1-9]\d)", c)) for c in before)
    if small == 8 and re.fullmatch(r"[-+]?[1-9](?:[.,]\d*)?(?:[eE]-0+)?", last):
        reason = "has lost its exponent, so the file was cut short; remove that value"
        raise cells.refusal(len(cells.texts) - 1, reason)


def _parse_alike(cells: Sequence[str], mark: str) -> tuple[np.ndarray, str]:
    """The quick way, for plain numbers that all have the same unit or none."""
    text = "\0".join(cells) + "\0"
    first = NUMBER.fullmatch(cells[0].lstrip())
    unit = (first and first[2]) or ""
    # float() would read a file name such as 12_3 as 123.
    if "_" in text or text.count(unit + "\0") != len(cells):
        raise ValueError
    if unit or mark == "comma":
        cells = (text.translate(_SWAP_MARKS) if mark == "comma" else text).split(unit + "\0")[:-1]
    return np.fromiter(map(float, cells), float), unit


def _parse_cell(cells: Cells, index: int, mark: str) -> tuple[float, str]:
    cell = cells.texts[index]
    match = NUMBER.fullmatch(cell) or NUMBER.fullmatch(cell := plain(cell))
    if not match:
        if is_missing(cell):
            return np.nan, ""
        reason = "is not a number; correct it, or empty the cell to mark a missing reading"
        raise cells.refusal(index, reason)
    text = match[1].translate(_SWAP_MARKS) if mark == "comma" else match[1]
    if text.count(".") > 1 or ("," in text and not _THOUSANDS.fullmatch(text)):
        raise cells.refusal(index, f"does not use a decimal {mark} as the others do; correct it")
    return float(_GROUPING.sub("", text)), match[2] or ""


def _to_common_unit(cells: Cells, values: np.ndarray, units: dict[str, list[int]]) -> str:
    """An auto-ranging meter writes 980 µW and then 1.02 mW; bring those to watts, in place."""
    if len(units) < 2:
        return next(iter(units), "")
    bases, has_no_unit = set(), np.isfinite(values) & (values != 0)
    for unit, indices in units.items():
        prefix = unit[0] if len(unit) > 1 and unit[0] in PREFIXES else ""
        bases.add(unit.removeprefix(prefix))
        if len(bases) > 1:
            raise cells.refusal(indices[0], "has another unit than the others; use one unit")
        values[indices] *= 10.0 ** PREFIXES[prefix]
        has_no_unit[indices] = False
    if has_no_unit.any():
        raise cells.refusal(int(has_no_unit.argmax()), "has no unit, unlike the others; add it")
    return bases.pop()
