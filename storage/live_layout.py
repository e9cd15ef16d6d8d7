"""The bytes of a run file that grows: what to write where, so that it is always valid HDF5.

The HDF5 library cannot add to a file safely. Killed, it leaves the file broken or, in SWMR mode,
marked so that plain h5py refuses it. So the library lays the file out once, in memory:

    head | attributes, with room after their text | patterns and images | rows | room for more

New rows and longer texts first go into that room, where no reader looks. Once they are on the
disk, one small write shows them: the table's length in the head, or the end of a text. The fields
are those of the HDF5 File Format Specification: superblock 0, dataspace 1 and data layout 3.
"""

import io
import re
import secrets
import struct
import zlib
from typing import NamedTuple

import h5py
import numpy as np

from .run import Run
from .run_format import TABLE, TABLE_CHECKSUM, attribute_texts, attributes, write_arrays

TEXT_ROOM = {"label": 256, "notes": 4096, "events": 8192, "status": 16, "orientation": 8}
"""Bytes by which each attribute that changes in a scan can grow. A pause takes about 60."""

_PAGE = 4096
"""Bytes that the system and the disk write whole or not at all."""
_END_OF_FILE = 40
"""Where the superblock gives the file's size. HDF5 cuts off whatever lies beyond that."""
_NO_ADDRESS = 2**64 - 1
# Values that nothing else in the head has, by which their fields are found.
_MARK_ROWS, _MARK_CHECKSUM = 0x5A_5B5C_5D5E, 0x6A6B_6C6D


class Write(NamedTuple):
    offset: int
    data: bytes | memoryview


class Contents(NamedTuple):
    """What the file shows."""

    rows: int
    checksum: int
    texts: dict[str, bytes]
    """Each ends in the NUL at which HDF5's readers stop."""
    size: int


EMPTY = Contents(0, 0, dict.fromkeys(TEXT_ROOM, b"\0"), 0)


class Step(NamedTuple):
    """From one state of the file to the next. Each list must be on the disk before the next."""

    hidden: list[Write]
    head: list[Write]
    texts: list[Write]
    contents: Contents


class LiveLayout:
    """Where the changing parts of one file lie. Made by `lay_out`."""

    def __init__(self, image: memoryview, row_bytes: int, blanks: dict[str, bytes]) -> None:
        self._table_start, self._row_bytes = len(image), row_bytes
        self._rooms = {name: _find(blank, image) for name, blank in blanks.items()}
        page = image[:_PAGE]
        self._shape = _find(struct.pack("<2Q", _MARK_ROWS, _MARK_ROWS), page)
        self._storage = _find(struct.pack("<2Q", _NO_ADDRESS, _MARK_ROWS * row_bytes), page)
        self._checksum = _find(struct.pack("<I", _MARK_CHECKSUM), page)
        self._head = bytes(page[: max(self._shape.stop, self._storage.stop, self._checksum.stop)])
        for room in self._rooms.values():
            image[room] = bytes(room.stop - room.start)

    def holds(self, run: Run) -> bool:
        """False once a text has outgrown its room."""
        rooms = self._rooms
        return all(len(text) <= rooms[n].stop - rooms[n].start for n, text in _texts(run).items())

    def end(self, rows: int) -> int:
        """The least size of a file with so many rows."""
        return self._table_start + rows * self._row_bytes

    def step(self, old: Contents, run: Run, size: int) -> Step:
        """The writes that bring a file up to date with `run`, whose first rows it has."""
        rows = np.ascontiguousarray(run.raw[old.rows :]).view(np.uint8).data
        new = Contents(len(run.raw), zlib.crc32(rows, old.checksum), _texts(run), size)

        hidden, texts = [Write(self.end(old.rows), rows)] if rows else [], []
        for name, text in new.texts.items():
            if text != old.texts[name]:
                # Of a list that only grows, such as the events, the second write alters two bytes.
                place, seen = self._rooms[name].start, len(old.texts[name])
                hidden += [Write(place + seen, text[seen:])] if text[seen:] else []
                texts.append(Write(place, text[:seen].ljust(seen, b"\0")))
        head = [Write(0, self._head_of(new))] if rows or size != old.size else []
        return Step(hidden, head, texts, new)

    def _head_of(self, contents: Contents) -> bytes:
        head = bytearray(self._head)
        address = self._table_start if contents.rows else _NO_ADDRESS
        struct.pack_into("<Q", head, _END_OF_FILE, contents.size)
        head[self._shape] = struct.pack("<2Q", contents.rows, contents.rows)
        head[self._storage] = struct.pack("<2Q", address, contents.rows * self._row_bytes)
        head[self._checksum] = struct.pack("<I", contents.checksum)
        return bytes(head)


def lay_out(run: Run) -> tuple[LiveLayout, memoryview]:
    """The layout of a file for `run`, and its first bytes. A step from `EMPTY` makes it valid."""
    # Each begins with random digits, by which its place is found.
    blanks = {
        name: secrets.token_hex(8).encode().ljust(2 * len(text) + TEXT_ROOM[name])
        for name, text in _texts(run).items()
    }
    buffer = io.BytesIO()
    # The earliest HDF5 format has no checksums over these fields, and no mark of an open file.
    with h5py.File(buffer, "w", libver="earliest") as file:
        # First, so that it is described in the head. Never written here, so it takes no space.
        table = file.create_dataset(TABLE, (_MARK_ROWS,), run.raw.dtype)
        table.attrs[TABLE_CHECKSUM] = np.array(_MARK_CHECKSUM, "<u4")
        file.attrs.update(attributes(run) | {name: text.decode() for name, text in blanks.items()})
        write_arrays(file, run)
    image = buffer.getbuffer()
    return LiveLayout(image, run.raw.itemsize, blanks), image


def _texts(run: Run) -> dict[str, bytes]:
    return {name: text.encode() + b"\0" for name, text in attribute_texts(run, TEXT_ROOM).items()}


def _find(mark: bytes, image: memoryview) -> slice:
    found = re.search(re.escape(mark.rstrip(b" ")), image)
    if found is None:
        raise RuntimeError(f"HDF5 {h5py.version.hdf5_version} lays a run out in an unknown way")
    return slice(found.start(), found.start() + len(mark))
