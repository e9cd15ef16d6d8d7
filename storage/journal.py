"""The journal: checksummed records appended to a run file, after its HDF5 part, while it grows.

HDF5 ignores bytes past its own end, so the file stays one valid file at every moment, and
moving or copying it cannot part it from its newest readings.
"""

import json
import struct
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from .exposures import EXPOSURE
from .json_text import to_json

_HEADER = struct.Struct("<cII")  # type, payload bytes, CRC-32 of the type and the payload
_ROWS, _EVENT, _CHANGES = b"R", b"E", b"C"


class Journal(NamedTuple):
    rows: np.ndarray
    events: list[dict[str, Any]]
    changes: dict[str, Any]


def rows_record(rows: np.ndarray) -> bytes:
    return _record(_ROWS, rows.tobytes())


def event_record(event: dict[str, Any]) -> bytes:
    return _record(_EVENT, to_json(event).encode())


def changes_record(changes: dict[str, Any]) -> bytes:
    return _record(_CHANGES, to_json(changes).encode())


def _record(kind: bytes, payload: bytes) -> bytes:
    return _HEADER.pack(kind, len(payload), _checksum(kind, payload)) + payload


def _checksum(kind: bytes, payload: bytes) -> int:
    return zlib.crc32(payload, zlib.crc32(kind))


def read_journal(file: BinaryIO, offset: int) -> Journal:
    """Every record up to the first one that is torn or damaged."""
    file.seek(offset)
    data, position = file.read(), 0
    rows, events, changes = [], [], {}
    while position + _HEADER.size <= len(data):
        kind, size, checksum = _HEADER.unpack_from(data, position)
        position += _HEADER.size + size
        payload = data[position - size : position]
        if len(payload) < size or _checksum(kind, payload) != checksum:
            break
        if kind == _ROWS:
            rows.append(payload)
        elif kind == _EVENT:
            events.append(json.loads(payload))
        elif kind == _CHANGES:
            changes |= json.loads(payload)
    return Journal(np.frombuffer(b"".join(rows), EXPOSURE), events, changes)
