"""What separates the fields of a text file, where a comma may as well be a decimal mark.

csv.Sniffer and CleverCSV both split a column of decimal commas in two, and never ask.
"""

import re
from itertools import pairwise
from pathlib import Path
from string import digits

from ...common.errors import SettingError
from ...common.messages import Message
from .cells import Kind, kind_of
from .decimal_mark import Commas
from .rows import SEPARATOR

_DECIMAL_COMMA = re.compile(r"[;\s](?:-?0,\d|-?\d+,(?:\d\d?|\d{4,})(?![\d,]))")
_WITH_POINT = re.compile(r"\d\.\d*(?:[eE][-+]?\d+)? *(?:,|$)|,[^ ]*\d\.\d")
_SAMPLE_LINES = 200
_SAMPLE_WIDTH = 4000
SPACES = " "
_ONE_COLUMN = SEPARATOR  # which splits nothing


def find_delimiter(path: Path, text: str, decimal: str | None) -> str:
    """The delimiter, judged from the lower part of the file, where there are no titles."""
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
    words = [word for line in sample for word in single_spaced(line).split(" ")]
    other = SPACES if _count_numbers(words) > _count_numbers(sample) else _ONE_COLUMN
    if other == SPACES and in_most(r"^ *-?\d{1,3}(?: \d{3})+[.,]\d+ *$"):
        raise ValueError(
            f"In {path.name}, {sample[0]!r} could be one number or two; save it without spaces "
            "between thousands, or with tabs between columns."
        )
    if not in_most(",") or decimal == "comma":
        return other
    if decimal == "point" or not in_most(r"\d,\d"):
        return ","
    return "," if _commas_separate(path, text, sample, other) else other


def _count_numbers(cells: list[str]) -> int:
    return sum(kind_of(cell) is Kind.NUMBER for cell in cells)


def _commas_separate(path: Path, text: str, sample: list[str], other: str) -> bool:
    """Whether 1,635 or 1,234.5 is two numbers or one. Refuses a file that fits both ways.

    `other` is the delimiter if the commas are none.
    """
    rows = [single_spaced(line).split(other) for line in sample]
    with_comma = [cell for row in rows for cell in row if "," in cell]
    complete = with_comma[:-1] or with_comma  # The sample of a long line may end in mid-number.
    fits_as_one = _count_numbers(complete) == len(complete)
    lines = "\n".join(sample)
    remedy = "set {decimal:comma} or {decimal:point}."
    if 2 * sum(bool(_WITH_POINT.search(line)) for line in sample) > len(sample):
        if _count_numbers(sample) < len(sample) or _counts_up(sample):
            return True
        remedy = "set {decimal:point} for two, or else save it without marks between thousands."
    elif all(re.fullmatch(r"[-+]?\d+,\d+[^\W\d_]+", line.strip()) for line in sample):
        return False  # 202,36u has an unknown unit, and is not 202.
    elif not fits_as_one or any(cell.count(",") > 1 for cell in complete):
        if not re.search(r"(?m),0\d+(?:,|$)", lines):  # A whole number has no leading zero.
            return True
    elif len(rows[0]) > 1 or re.search(r",(?:0\d+|\d+[eE][-+]?\d+)(?:,|\s|$)", lines):
        return False  # Spaces already separate the fields, or the digits look like a fraction.
    elif _counts_up(sample):
        return True
    elif len(with_comma) < len(rows):
        return False  # Two columns would fill every row.
    elif names := re.findall(r'^[ #"]*[^\W\d].*', text[:_SAMPLE_WIDTH], re.MULTILINE):
        return "," in names[-1].replace(", ", " ")  # Two columns have two names.
    elif sample[0].count(",") > 1:
        return True
    elif len(ends := {cell.partition(",")[2] for cell in with_comma}) > 7 and ends <= set(digits):
        return False  # Nearly all of 0 to 9 and nothing else: one decimal place.
    raise SettingError(
        f"In {path.name}, {sample[0].strip()[:40]!r} could be one number or two; " + Message(remedy)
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
