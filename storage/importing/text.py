"""Split a text file into rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import charset_normalizer

from .cells import Kind, kind_of
from .decimal_mark import Commas
from .grid import Grid, Row
from .limits import MAX_TABLE_BYTES, check_file, reading_as

# latin_1 takes the few bytes that cp1252 lacks, so that other encodings still give their numbers.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_LABVIEW_SEGMENT = re.compile(r"\n[\t,]*\nChannels[\t,](?:.*\n){1,20}?X_Value[\t,].*")
_MATLAB_FACTOR = re.compile(r"^ *1\.0e[-+]\d+ \*$", re.MULTILINE)
_LIST_START = re.compile(
    r"^[ \t]*(?:\w+ *= *)?(?:(?:np\.)?array\(|tensor\()?"
    r"[\[({][\[(\s]*'?[-+]?(?:\.?\d|nan|None|np\.)",
    re.MULTILINE,
)
_SCALAR_CALL = re.compile(
    r"(?:(?:np|numpy)\.\w+|array|tensor)\(\[?([\w.+-]+)\]?(?:, ?\w+=[\w.:']+)*\)"
)
_INNER_LIST = re.compile(r"\[([^\[\]()]*)\]|\(([^\[\]()]*,[^\[\]()]*)\)|\{([^{}]*)\}")
_ARRAY_DETAILS = re.compile(r"\b(?:dtype|device|shape)=(?:\([^()]*\)|[\w.:']+)")
_DECIMAL_COMMA = re.compile(r"[;\s](?:-?0,\d|-?\d+,(?:\d\d?|\d{4,})(?![\d,]))")
_SAMPLE_LINES = 200
_SAMPLE_WIDTH = 4000
_SPACES = " "
_ONE_COLUMN = "\x1f"


def decode_file(path: Path) -> str:
    """In the first encoding that fits: a table of numbers has too few words to guess one from."""
    fitting = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=9)
    return str(min(fitting, key=lambda match: _ENCODINGS.index(match.encoding)))


def read_text(path: Path, decimal: str | None) -> Grid:
    check_file(path, MAX_TABLE_BYTES)
    text = decode_file(path)
    if "\0" in text:
        raise ValueError(
            f"{path.name} is not a text file; readings come from text, CSV, XLSX, NPY, NPZ, MAT "
            "or HDF5 files."
        )
    text = text.removeprefix("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    text = _join_segments(text.replace("\r", "\n"))
    if factor := _MATLAB_FACTOR.search(text, 0, _SAMPLE_WIDTH):
        raise ValueError(
            f"In {path.name}, MATLAB printed the readings rounded and without their factor "
            f"{factor[0].strip(' *')}; save them with writematrix or save."
        )
    text = _unwrap_lists(path, text).rstrip(" \n\x1a")
    delimiter = _delimiter(path, text, decimal)
    commas = _commas(text, delimiter)
    if delimiter == _SPACES:
        return Grid(_single_spaced(text), _SPACES, commas)
    if '"' not in text:
        return Grid(text, delimiter, commas)
    # The slow way is needed only as far as the last quote, which is often among the titles.
    cut = (text + "\n").index("\n", text.rindex('"'))
    with reading_as(path, "a table"):
        rows = _split_quoted(text[:cut].split("\n"), delimiter)
        quoted = "\n".join(map("\0".join, rows))
    return Grid(quoted + text[cut:].replace(delimiter, "\0"), "\0", commas)


def _join_segments(text: str) -> str:
    """LabVIEW can repeat its header before each write. As comments, these keep the line numbers."""
    first = text.startswith("LabVIEW Measurement") and _LABVIEW_SEGMENT.search(text)
    if not first:
        return text
    rest = _LABVIEW_SEGMENT.sub(lambda head: "\n//" * head[0].count("\n"), text[first.end() :])
    return text[: first.end()] + rest


def _commas(text: str, delimiter: str) -> Commas:
    """Semicolons, or a number such as 0,05 in another column, show what 1,234 means."""
    below_titles = text[max(len(text) // 2 - 1, len(text) - _SAMPLE_WIDTH) :]
    if delimiter != "," and _DECIMAL_COMMA.search(below_titles):
        return Commas.DECIMAL
    return Commas.LIKELY_DECIMAL if delimiter == ";" else Commas.UNKNOWN


def _split_quoted(lines: list[str], delimiter: str) -> Iterator[Row]:
    # Closing a stray quote keeps it from swallowing the lines below.
    closed = (line + '"' if line.count('"') % 2 else line for line in lines)
    reader = csv.reader(closed, delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if reader.line_num != number:
            raise ValueError(f"line {number} has a stray quote")
        if cells == [""] and '"' in lines[number - 1]:
            yield ['""']  # How CSV writers tell one empty cell from a blank line.
        elif len(cells) == 1 and delimiter in ";\t":
            # A spreadsheet that expects commas saves each whole line as one quoted cell.
            yield cells[0].split(delimiter)
        else:
            yield cells


def _single_spaced(text: str) -> str:
    text = text.replace(", ", " ").replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")


def _split_on_spaces(line: str) -> Row:
    return _single_spaced(line).split(" ")


def _unwrap_lists(path: Path, text: str) -> str:
    """Turn printed Python or MATLAB lists, however they were wrapped, into a line each."""
    if _SCALAR_CALL.search(text, 0, 10_000):
        text = _SCALAR_CALL.sub(r"\1", text)
    start = _LIST_START.search(text, 0, 10_000)
    if not start:
        return text
    body = _ARRAY_DETAILS.sub("", text[start.start() :])
    if re.search(r"\b\d", _INNER_LIST.sub("", body)):
        return text
    if "..." in body:
        raise ValueError(
            f"In {path.name}, Python printed '...' in place of most readings; save the array "
            "with numpy.savetxt."
        )
    lists = (" ".join("".join(groups).split()) for groups in _INNER_LIST.findall(body))
    return text[: start.start()] + "\n".join(lists)


def _delimiter(path: Path, text: str, decimal: str | None) -> str:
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
    return "," if _commas_separate(path, text, sample, other) else other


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


def _commas_separate(path: Path, text: str, sample: list[str], other: str) -> bool:
    """With no decimal point in sight, 1,635 is one reading or two whole numbers."""
    rows = [_split_on_spaces(line) if other == _SPACES else (line.strip(),) for line in sample]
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
    raise ValueError(
        f"In {path.name}, the commas in {sample[0][:40]!r} could be decimal marks or separate "
        "whole numbers; give --decimal comma or --decimal point."
    )


def _counts_up(sample: list[str]) -> bool:
    firsts = [line.partition(",")[0].strip() for line in sample]
    numbers = [float(first) for first in firsts if re.fullmatch(r"\d+(?:\.\d+)?", first)]
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
