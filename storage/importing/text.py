"""Split a text file into rows of cells."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import charset_normalizer

from .cells import Kind, kind_of
from .limits import MAX_TABLE_BYTES, check_file, reading_as

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "latin_1"]
_LIST_START = re.compile(
    r"^[ \t]*(?:\w+ *= *)?(?:(?:np\.)?array\(|tensor\()?"
    r"[\[({][\[(\s]*'?[-+]?(?:\.?\d|nan|None|np\.)",
    re.MULTILINE,
)
_SCALAR_CALL = re.compile(r"(?:(?:np|numpy)\.\w+|array|tensor)\(([^()\[\],]*)\)")
_INNER_LIST = re.compile(r"\[([^\[\]()]*)\]|\(([^\[\]()]*,[^\[\]()]*)\)|\{([^{}]*)\}")
_ARRAY_DETAILS = re.compile(r"\b(?:dtype|device|shape)=(?:\([^()]*\)|[\w.:']+)")
_SAMPLE_LINES = 200
_SAMPLE_WIDTH = 4000
_SPACES = " "
_ONE_COLUMN = "\x1f"


@dataclass(frozen=True)
class Grid:
    """Row k is line k + 1 of the file, so that messages can name it."""

    rows: Sequence[Sequence[str]]
    commas_are_decimal: bool = False


def read_text(path: Path, decimal: str | None) -> Grid:
    check_file(path, MAX_TABLE_BYTES)
    text = str(charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=9).best())
    if text == "None" or "\0" in text:
        raise ValueError(
            f"{path.name} is not a text file; readings come from text, CSV, XLSX, NPY, NPZ, MAT "
            "or HDF5 files."
        )
    text = text.removeprefix("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    lines = _unwrap_lists(text.replace("\r", "\n")).rstrip(" \n\x1a").split("\n")
    delimiter = _delimiter(path, lines, decimal)
    if delimiter == _SPACES:
        return Grid([_split_on_spaces(line) for line in lines])
    with reading_as(path, "a table"):
        rows = [
            # Line by line, so that a stray quote cannot swallow the lines below it.
            _split_quoted(line, delimiter) if '"' in line else tuple(line.split(delimiter))
            for line in lines
        ]
    return Grid(rows, commas_are_decimal=delimiter == ";")


def _split_quoted(line: str, delimiter: str) -> tuple[str, ...]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    # A line of "" is how CSV writers tell one empty cell from a blank line.
    return ("nan",) if cells == [""] else tuple(cells)


def _split_on_spaces(line: str) -> tuple[str, ...]:
    return tuple(line.replace(", ", " ").split())


def _unwrap_lists(text: str) -> str:
    """Turn printed Python or MATLAB lists, however they were wrapped, into a line each."""
    start = _LIST_START.search(text, 0, 10_000)
    if not start:
        return text
    body = _SCALAR_CALL.sub(r"\1", _ARRAY_DETAILS.sub("", text[start.start() :]))
    if re.search(r"\b\d", _INNER_LIST.sub("", body)):
        return text
    lists = (" ".join("".join(groups).split()) for groups in _INNER_LIST.findall(body))
    return text[: start.start()] + "\n".join(lists)


def _delimiter(path: Path, lines: list[str], decimal: str | None) -> str:
    """Judged on the lower part of the file, which title lines do not reach."""
    numbered = [line for line in lines[-_SAMPLE_LINES:] if re.search(r"\d", line)]
    longest = max(numbered, key=len, default="")
    wide = len(longest) > 300
    sample = [longest[:_SAMPLE_WIDTH]] if wide else numbered[len(numbered) // 2 :]

    def in_most(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    for delimiter, pattern in ((";", ";"), ("\t", r"\S.*\t"), ("|", r"\|")):
        if in_most(pattern):
            return delimiter
    if in_most('^ *".*" *,|, *"'):
        return ","
    if in_most('^ *"[^"]*" *$'):
        return _ONE_COLUMN
    by_spaces = _numbers_found(sample, _SPACES)
    other = _SPACES if by_spaces > _numbers_found(sample, _ONE_COLUMN) else _ONE_COLUMN
    if other == _SPACES and in_most(r"^ *-?\d{1,3}(?: \d{3})+[.,]\d+ *$"):
        raise ValueError(
            f"In {path.name}, {sample[0]!r} could be one number or two; save it without spaces "
            "between thousands, or with tabs between columns."
        )
    if not in_most(",") or decimal == "comma":
        return other
    if decimal == "point" or not in_most(r"\d,\d"):
        return ","
    if in_most(r"\d\.\d*(?:[eE][-+]?\d+)? *(?:,|$)|,[^ ]*\d\.\d"):
        return _unless_thousands(path, sample)
    return "," if _commas_separate(path, lines, sample, other) else other


def _numbers_found(sample: list[str], delimiter: str) -> int:
    rows = (_split_on_spaces(line) if delimiter == _SPACES else [line] for line in sample)
    return sum(kind_of(cell) is Kind.NUMBER for row in rows for cell in row)


def _unless_thousands(path: Path, sample: list[str]) -> str:
    """Lines such as 1,234.5 are one number or two; 1.234,5 likewise."""
    if not all(kind_of(line) is Kind.NUMBER for line in sample) or _counts_up(sample):
        return ","
    raise ValueError(
        f"In {path.name}, {sample[0].strip()!r} could be one number or two; give --decimal point "
        "if commas separate columns, or else save it without marks between thousands."
    )


def _commas_separate(path: Path, lines: list[str], sample: list[str], other: str) -> bool:
    """With no decimal point in sight, 1,635 is one reading or two whole numbers."""
    rows = [_split_on_spaces(line) if other == _SPACES else (line.strip(),) for line in sample]
    with_comma = [cell for row in rows for cell in row if "," in cell]
    fraction_like = any(re.search(r",(?:0\d+|\d+[eE][-+]?\d+)(?:,|\s|$)", line) for line in sample)
    if any(kind_of(cell) is not Kind.NUMBER or cell.count(",") > 1 for cell in with_comma[:-1]):
        if not any(re.search(r",0\d+(?:,|$)", line) for line in sample):
            return True
    elif len(rows[0]) > 1 or fraction_like:
        return False
    elif _counts_up(sample):
        return True
    else:
        names = [line for line in lines[:_SAMPLE_LINES] if re.match(r'[\s#"]*[^\W\d]', line)]
        if len(with_comma) < len(rows) or names:
            return len(with_comma) == len(rows) and "," in names[-1].replace(", ", " ")
        if sample[0].count(",") > 1:
            return True
    raise ValueError(
        f"In {path.name}, the commas in {sample[0][:40]!r} could be decimal marks or separate "
        "whole numbers; give --decimal comma or --decimal point."
    )


def _counts_up(sample: list[str]) -> bool:
    firsts = [line.partition(",")[0].strip() for line in sample]
    numbers = [float(first) for first in firsts if re.fullmatch(r"\d+(?:\.\d+)?", first)]
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
