"""Whether the points and commas in a column's numbers mark decimals or thousands."""

import re
from collections.abc import Callable, Sequence
from enum import Enum
from itertools import filterfalse

import numpy as np

from ...common.messages import Message
from .cells import NUMBER, Cells, plain, tidy_unit

# 20.236 or 1,635, with any unit: a number that can be read both ways.
_DOUBTFUL = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")
# Fewer whole numbers than this may have been typed in, or stand for a limit or an error.
_FEWEST_WHOLE = 3
_NAMES = {".": "point", ",": "comma"}


class Commas(Enum):
    """What the rest of a file says about the commas in its numbers."""

    UNKNOWN = "unknown"
    LIKELY_DECIMAL = "likely decimal"
    DECIMAL = "decimal"


def decimal_mark(cells: Cells, commas: Commas) -> str:
    """Either "point" or "comma", as the first cell shows that can be read in only one way.

    Such cells are 0.5, 20,23 and 1.020.236. Without any, the file may be refused.
    """
    text = "".join(cells.texts)
    if "." not in text and "," not in text:
        return "point"
    whole: dict[str, set[float]] = {}
    for cell in filterfalse(_DOUBTFUL.fullmatch, cells.texts):
        match = NUMBER.fullmatch(plain(cell))
        if not match or _DOUBTFUL.fullmatch(number := match[1]):
            continue
        if "." in number or "," in number:
            last, other = ".," if number.rfind(".") > number.rfind(",") else ",."
            if number.count(last) > 1:
                return _NAMES[other]
            if other in text:
                _check_no_stray(cells, last, other)
            return _NAMES[last]
        if value := float(re.sub("[ '’]", "", number)):
            whole.setdefault(tidy_unit(match[2] or ""), set()).add(value)
    return _doubtful_mark(cells, commas, whole, mixed="." in text and "," in text)


def doubtful_number(values: np.ndarray, cells: Callable[[], Sequence[str]]) -> str:
    """A cell such as 20.236, if `values` were read as decimals but could all be thousands."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes) or sizes.min() < 1 or sizes.max() >= 1000:
        return ""
    marked = [cell for cell in cells() if "." in cell or "," in cell]
    return marked[0].strip() if marked and all(map(_DOUBTFUL.fullmatch, marked)) else ""


def _check_no_stray(cells: Cells, mark: str, other: str) -> None:
    """Refuse 3,750 among decimal points as a typing slip, unless another cell is like 3,750.5."""
    marked = {index: cell for index, cell in enumerate(cells.texts) if other in cell}
    strays = [index for index, cell in marked.items() if _DOUBTFUL.fullmatch(cell)]
    if strays and not any(mark in cell for cell in marked.values()):
        reason = (
            "does not use a decimal {mark} as the others do; correct it, or set "
            "{decimal:{mark}} if its {other} marks thousands"
        )
        raise cells.refusal(strays[0], Message(reason, mark=_NAMES[mark], other=_NAMES[other]))


def _doubtful_mark(cells: Cells, commas: Commas, whole: dict[str, set[float]], mixed: bool) -> str:
    """The mark of cells in which every point or comma has three digits after it, as 20.236 has.

    `whole` holds the column's whole numbers other than 0, by unit. If there are none, reading the
    cells the wrong way scales them all by 1000, which does not change the picture. `mixed` says
    that the cells hold both points and commas.
    """
    matches = (NUMBER.fullmatch(plain(cell)) for cell in cells.texts)
    marked = ((i, m) for i, m in enumerate(matches) if m and _DOUBTFUL.fullmatch(m[1]))
    index, first = next(marked, (0, None))
    if first is None:
        return "point"
    sign = "." if "." in first[1] else ","
    as_decimal, as_thousands = _NAMES[sign], _NAMES["," if sign == "." else "."]
    # An auto-ranging meter writes 987 µW and then 1.230 mW.
    others = whole.get(tidy_unit(first[2] or ""), ())
    if not others:
        file_agrees = commas is not (Commas.DECIMAL if sign == "." else Commas.UNKNOWN)
        if file_agrees and not (mixed and any(sign not in match[1] for _, match in marked)):
            return as_decimal
    elif (sign, commas) == (".", Commas.DECIMAL) or (
        # No format for decimals writes both 35 and 20.230.
        len(others) >= _FEWEST_WHOLE and any(match[1].endswith("0") for _, match in marked)
    ):
        return as_thousands
    beside = f", beside whole numbers such as {max(others):g}" if others else ""
    remedy = "set {decimal:{one}} for a decimal, or {decimal:{other}} for thousands"
    reason = f"could be a decimal or thousands{beside}; "
    raise cells.refusal(index, reason + Message(remedy, one=as_decimal, other=as_thousands))
