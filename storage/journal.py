"""Reads the journal of run formats 1 and 2: checksummed records after the file's HDF5 part.

A scan appended its rows, events and changes there, and rewrote the file without them when it
ended. So only a run that was cut off still has one.
"""

import json
import struct
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np

_HEADER = struct.Struct("<cII")  # type, payload bytes, CRC-32 of the type and the payload
_ROWS, _EVENT, _CHANGES = b"R", b"E", b"C"
# A journal does not describe its rows, so this must stay as it is when the table gains columns.
_ROW = np.dtype(
    [
        ("time", "<f8"),
        ("value", "<f8"),
        ("monitor", "<f8"),
        ("pattern", "<i4"),
        ("frame", "<i4"),
        ("segment", "<i4"),
        ("flags", "<u2"),
        ("kind", "<u2"),
    ]
)


class Journal(NamedTuple):
    rows: np.ndarray
    events: list[dict[str, Any]]
    changes: dict[str, Any]


def read_journal(file: BinaryIO, offset: int) -> Journal:
    """Every record up to the first one that is torn or damaged."""
    file.seek(offset)
    data, position = file.read(), 0
    rows, events, changes = [], [], {}
    while position + _HEADER.size <= len(data):
        kind, size, checksum = _HEADER.unpack_from(data, position)
        position += _HEADER.size + size
        payload = data[position - size : position]
        if len(payload) < size or zlib.crc32(payload, zlib.crc32(kind)) != checksum:
            break
        if kind == _ROWS:
            rows.append(payload)
        elif kind == _EVENT:
            events.append(json.loads(payload))
        elif kind == _CHANGES:
            changes |= json.loads(payload)
    return Journal(np.frombuffer(b"".join(rows), _ROW), events, changes)
