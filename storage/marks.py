"""The mark by which ghostbench knows a picture, figure or table as its own, unchanged.

A writer puts `MARK` wherever its format keeps notes: a PNG text, TIFF's Software tag, a comment.
`sign` then replaces the zeros by a checksum of the rest of the file. Editors often keep such
notes, but what they save no longer fits the checksum.

NPY has no place for a note, and some readers refuse any addition. Its header is a Python
dictionary, though, so there the checksum sets the number of spaces after each entry.
"""

import mmap
import re
import zlib
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

MARK = "ghostbench output 00000000"
PNG_KEYWORD = "Software"

_NOTE = re.compile(rb"ghostbench output [0-9a-f]{8}")
# The longest header that the C++ reader cnpy takes. It has room for three of the widest gaps.
_NPY_HEADER_BYTES = 256
_NPY_WIDEST_GAP = 48
_NPY_START = np.lib.format.magic(1, 0) + (_NPY_HEADER_BYTES - 10).to_bytes(2, "little")
_NPY_ENTRY = re.compile(rb"'\w+': (?:\(.*?\)|[^,]+),")


class _Mark(NamedTuple):
    offset: int
    found: bytes
    due: bytes
    """What belongs at `offset`, given the rest of the file."""


def write_npy(file: IO[bytes], array: np.ndarray) -> None:
    """As `np.save`, with room in the header for the mark."""
    entries = f"'descr': '{array.dtype.str}', 'fortran_order': False, 'shape': {array.shape},"
    file.write(_NPY_START + _npy_dictionary(entries.encode(), 0))
    file.write(np.ascontiguousarray(array).data)


def sign(path: Path) -> None:
    """Complete the mark of a file that has just been written."""
    if mark := _find_mark(path):
        with path.open("r+b") as file:
            file.seek(mark.offset)
            file.write(mark.due)


def is_signed(path: Path) -> bool:
    """Whether ghostbench wrote this file, and nothing has changed it since."""
    try:
        mark = _find_mark(path)
    except OSError:
        return False
    return mark is not None and mark.found == mark.due


def _find_mark(path: Path) -> _Mark | None:
    if not path.stat().st_size:
        return None
    # Mapped, since a lab's stack of patterns may be larger than the memory.
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content[: len(_NPY_START)] == _NPY_START:
            start, stop = len(_NPY_START), _NPY_HEADER_BYTES
            due = _npy_dictionary(content[start:stop], _checksum_without(content, start, stop))
        elif note := _NOTE.search(content):
            start, stop = note.span()
            # A PNG chunk ends in a checksum of its own, which changes with the note.
            is_png = content[:4] == b"\x89PNG"
            stop += 4 * is_png
            due = b"ghostbench output %08x" % _checksum_without(content, start, stop)
            if is_png:
                due += zlib.crc32(f"tEXt{PNG_KEYWORD}\0".encode() + due).to_bytes(4, "big")
        else:
            return None
        return _Mark(start, content[start:stop], due)


def _checksum_without(content: mmap.mmap, start: int, stop: int) -> int:
    with memoryview(content) as view:
        return zlib.crc32(view[stop:], zlib.crc32(view[:start]))


def _npy_dictionary(entries: bytes, checksum: int) -> bytes:
    text = b"{"
    for entry in _NPY_ENTRY.findall(entries):
        checksum, gap = divmod(checksum, _NPY_WIDEST_GAP)
        text += entry + b" " * (gap + 1)
    return (text + b"}").ljust(_NPY_HEADER_BYTES - len(_NPY_START) - 1) + b"\n"
