"""What separates the fields of a text file, where a comma may as well be a decimal mark.

csv.Sniffer and CleverCSV both split a column of decimal commas in two, and never ask.
"""

import re
from itertools import pairwise
from pathlib import Path

from ...common.errors import SettingError
from ...common.messages import Message
from .cells import Kind, kind_of
from .decimal_mark import Commas
from .rows import SEPARATOR, Row

_DECIMAL_COMMA = re.compile(r"[;\s](?:-?0,\d|-?\d+,(?:\d\d?|\d{4,})(?![\d,]))")
_SAMPLE_LINES = 200
_SAMPLE_WIDTH = 4000
SPACES = " "
_ONE_COLUMN = SEPARATOR  # which splits nothing


def find_delimiter(path: Path, text: str, decimal: str | None) -> str:
    """Judged on the lower part of the file, which title lines do not reach."""
    lines = text.rsplit("\n", _SAMPLE_LINES)[-_SAMPLE_LINES:]
    numbered = [line for line in lines if re.search(r"\d", line)]
    longest = max(numbered, key=len, default="")
    wide = len(longest) > 300
    sample = [longest[:_SAMPLE_WIDTH]] if wide else numbered[len(numbered) // 2 :]

    def in_most(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    for delimiter, pattern in ((";", ";"), ("\t", r"\S.*\t"), ("|", r"\|"), ("=", "^[^,]*=[^,]*$")):
        if in_most(pattern):
            return delimiter
    if in_most('^ *".*" *,|, *"'):
        return ","
    if in_most('^ *"[^"]*" *$'):
        return _ONE_COLUMN
    by_spaces = _numbers_found(sample, SPACES)
    other = SPACES if by_spaces > _numbers_found(sample, _ONE_COLUMN) else _ONE_COLUMN
    if other == SPACES and in_most(r"^ *-?\d{1,3}(?: \d{3})+[.,]\d+ *$"):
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
    return "," if _commas_separate(path, text, sample, other) else other


def _numbers_found(sample: list[str], delimiter: str) -> int:
    rows = (_split_on_spaces(line) if delimiter == SPACES else [line] for line in sample)
    return sum(kind_of(cell) is Kind.NUMBER for row in rows for cell in row)


def _unless_thousands(path: Path, sample: list[str]) -> str:
    """Lines such as 1,234.5 are one number or two; 1.234,5 likewise."""
    if not all(kind_of(line) is Kind.NUMBER for line in sample) or _counts_up(sample):
        return ","
    raise SettingError(
        f"In {path.name}, {sample[0].strip()!r} could be one number or two; "
        + Message("set {decimal:point} if commas separate columns, or else save it without ")
        + "marks between thousands."
    )


def _commas_separate(path: Path, text: str, sample: list[str], other: str) -> bool:
    """With no decimal point in sight, 1,635 is one reading or two whole numbers."""
    rows = [_split_on_spaces(line) if other == SPACES else (line.strip(),) for line in sample]
    with_comma = [cell for row in rows for cell in row if "," in cell]
    fraction_like = any(re.search(r",(?:0\d+|\d+[eE][-+]?\d+)(?:,|\s|$)", line) for line in sample)
    # The sample of a long line may end in the middle of a number.
    whole = with_comma[:-1] or with_comma
    if all(re.fullmatch(r"[-+]?\d+,\d+[^\W\d_]+", line.strip()) for line in sample):
        return False  # 202,36u has an unknown unit, and is not 202.
    if any(kind_of(cell) is not Kind.NUMBER or cell.count(",") > 1 for cell in whole):
        if not any(re.search(r",0\d+(?:,|$)", line) for line in sample):
            return True
    elif len(rows[0]) > 1 or fraction_like:
        return False
    elif _counts_up(sample):
        return True
    else:
        names = re.findall(r'^[ #"]*[^\W\d].*', text[:_SAMPLE_WIDTH], re.MULTILINE)
        if len(with_comma) < len(rows) or names:
            return len(with_comma) == len(rows) and "," in names[-1].replace(", ", " ")
        if sample[0].count(",") > 1:
            return True
        tenths = {cell.partition(",")[2] for cell in with_comma}
        if len(tenths) > 7 and all(len(digits) == 1 for digits in tenths):
            return False
    raise SettingError(
        f"In {path.name}, the commas in {sample[0][:40]!r} could be decimal marks or separate "
        "whole numbers; " + Message("set {decimal:comma} or {decimal:point}.")
    )


def _counts_up(sample: list[str]) -> bool:
    firsts = [line.partition(",")[0].strip() for line in sample]
    numbers = [float(first) for first in firsts if re.fullmatch(r"\d+(?:\.\d+)?", first)]
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))


def meaning_of_commas(text: str, delimiter: str) -> Commas:
    """Semicolons, or a number such as 0,05 in another column, show what 1,234 means."""
    below_titles = text[max(len(text) // 2 - 1, len(text) - _SAMPLE_WIDTH) :]
    if delimiter != "," and _DECIMAL_COMMA.search(below_titles):
        return Commas.DECIMAL
    return Commas.LIKELY_DECIMAL if delimiter == ";" else Commas.UNKNOWN


def single_spaced(text: str) -> str:
    text = text.replace(", ", " ").replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _split_on_spaces(line: str) -> Row:
    return single_spaced(line).split(" ")
