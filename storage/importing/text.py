"""Split a text file into rows of cells."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from bs4 import UnicodeDammit

from .delimiter import SPACES, find_delimiter, meaning_of_commas, single_spaced
from .limits import MAX_TABLE_BYTES, check_file, reading_as
from .rows import SEPARATOR, Rows

# latin-1 takes the few bytes that cp1252 lacks, so that other encodings still give their numbers.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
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
_HEAD = 10_000  # characters in which the way that numbers were printed has to show


def decode_file(path: Path) -> str:
    """By its byte-order mark, or a list: a table has too few words to guess an encoding from."""
    return UnicodeDammit(path.read_bytes(), user_encodings=_ENCODINGS).unicode_markup or ""


def read_text(path: Path, decimal: str | None) -> Rows:
    check_file(path, MAX_TABLE_BYTES)
    text = decode_file(path)
    if "\0" in text:
        raise ValueError(
            f"{path.name} is not a text file; readings come from text, CSV, XLSX, NPY, NPZ, MAT, "
            "HDF5, TDMS, WAV or TIFF files."
        )
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
    text = _join_segments(text.replace("\r", "\n"))
    if factor := _MATLAB_FACTOR.search(text, 0, _HEAD):
        raise ValueError(
            f"In {path.name}, MATLAB printed the readings rounded and without their factor "
            f"{factor[0].strip(' *')}; save them with writematrix or save."
        )
    text = _unwrap_lists(path, text).rstrip(" \n\x1a")
    delimiter = find_delimiter(path, text, decimal)
    commas = meaning_of_commas(text, delimiter)
    if delimiter == SPACES:
        text = single_spaced(text)
    if delimiter == SPACES or '"' not in text:
        return Rows(path.name, text, delimiter, commas)
    # The csv module is slower, and needed only as far as the last quote, often among the titles.
    cut = (text + "\n").index("\n", text.rindex('"'))
    with reading_as(path, "a table"):
        quoted = "\n".join(_without_quotes(text[:cut].split("\n"), delimiter))
    return Rows(path.name, quoted + text[cut:].replace(delimiter, SEPARATOR), SEPARATOR, commas)


def _join_segments(text: str) -> str:
    """LabVIEW can repeat its header before each write. As comments, these keep the line numbers."""
    first = text.startswith("LabVIEW Measurement") and _LABVIEW_SEGMENT.search(text)
    if not first:
        return text
    rest = _LABVIEW_SEGMENT.sub(lambda head: "\n//" * head[0].count("\n"), text[first.end() :])
    return text[: first.end()] + rest


def _without_quotes(lines: list[str], delimiter: str) -> Iterator[str]:
    # Closing a stray quote keeps it from swallowing the lines below.
    closed = (line + '"' if line.count('"') % 2 else line for line in lines)
    reader = csv.reader(closed, delimiter=delimiter, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if reader.line_num != number:
            raise ValueError(f"line {number} has a stray quote")
        if len(cells) == 1 and delimiter in ";\t":
            # A spreadsheet that expects commas saves each whole line as one quoted cell.
            cells = cells[0].split(delimiter)
        # A lone "" stays: it is how CSV writers tell one empty cell from a blank line.
        yield SEPARATOR.join(cells) or lines[number - 1]


def _unwrap_lists(path: Path, text: str) -> str:
    """Turn printed Python or MATLAB lists, however they were wrapped, into a line each."""
    if _SCALAR_CALL.search(text, 0, _HEAD):
        text = _SCALAR_CALL.sub(r"\1", text)
    start = _LIST_START.search(text, 0, _HEAD)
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
