"""A dataset as a version 5 MAT file. Samples run along the last axis, as is usual in MATLAB.

scipy's savemat copies a whole array into memory, even a mapped one, and its loadmat cannot read
version 7.3. So scipy writes the small variables, and the columns are streamed after them.
"""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
from scipy.io import loadmat, savemat

from ..plain_patterns import for_matlab
from .layout import Batch, Column, Description, Opened
from .spool import Spool

_MAX_VARIABLE_BYTES = 2**31 - 2**10
# Data types and array classes of the MAT-file format.
_INT8, _INT32, _UINT32, _MATRIX, _UTF8 = 1, 5, 6, 14, 16
_CELL_CLASS, _CHAR_CLASS, _LOGICAL_FLAG = 1, 4, 0x200
_TYPE_AND_CLASS = {
    "float64": (9, 6),
    "float32": (7, 7),
    "uint8": (2, 9),
    "bool": (2, 9 | _LOGICAL_FLAG),
    "int64": (12, 14),
}


def write(path: Path, description: Description, batches: Iterable[Batch]) -> None:
    count = description.header.count
    most = _MAX_VARIABLE_BYTES // max(column.nbytes for column in description.columns.values())
    if count > most:
        raise ValueError(
            f"A MAT file holds at most {most:,} samples of this size, not {count:,}; "
            "export to .h5, which MATLAB reads with h5read."
        )
    shared = {"description": description.to_json()} | for_matlab(description.header.patterns)
    spool = Spool(batches, path.parent)
    with path.open("wb") as file:
        savemat(file, shared, do_compression=True)
        for name, column in description.columns.items():
            _write_variable(file, name, column, count, spool.drain(name))


def read(path: Path) -> Opened:
    # The description first, so that a foreign or oversized file is refused before it is loaded.
    text = _load(path, "description").item()
    description = Description.from_stored(
        path, text, lambda name: _load(path, "A" if name == "patterns" else name)
    )
    columns = {}
    for name, column in description.columns.items():
        values = _load(path, name)
        if column.is_text:
            columns[name] = np.array(["".join(cell) for cell in values.flat], str)
        else:
            values = values.reshape(*column.shape, description.header.count)
            columns[name] = np.moveaxis(values, -1, 0)
    return Opened(description, columns)


def _load(path: Path, name: str) -> np.ndarray:
    with path.open("rb") as file:
        return loadmat(file, variable_names=[name])[name]


def _write_variable(
    file: IO[bytes], name: str, column: Column, count: int, batches: Iterable[np.ndarray]
) -> None:
    # A variable begins with its length in bytes, which is filled in once it is known.
    start = file.tell()
    file.write(_tag(_MATRIX, 0))
    shape = (*(column.shape or (1,)), count)
    if column.is_text:
        file.write(_array_head(_CELL_CLASS, shape, name))
        for values in batches:
            file.writelines(_text_cell(text) for text in values.tolist())
    else:
        data_type, array_class = _TYPE_AND_CLASS[column.dtype.name]
        size = count * column.nbytes
        file.write(_array_head(array_class, shape, name) + _tag(data_type, size))
        for values in batches:
            column_major = values.transpose(0, *range(values.ndim - 1, 0, -1))
            file.write(column_major.astype(column.dtype, copy=False).tobytes())
        file.write(bytes(-size % 8))
    end = file.tell()
    file.seek(start)
    file.write(_tag(_MATRIX, end - start - 8))
    file.seek(end)


def _text_cell(text: str) -> bytes:
    head = _array_head(_CHAR_CLASS, (1 if text else 0, len(text)), "")
    return _element(_MATRIX, head + _element(_UTF8, text.encode()))


def _array_head(array_class: int, shape: tuple[int, ...], name: str) -> bytes:
    return (
        _element(_UINT32, struct.pack("=II", array_class, 0))
        + _element(_INT32, struct.pack(f"={len(shape)}i", *shape))
        + _element(_INT8, name.encode("ascii"))
    )


def _element(data_type: int, content: bytes) -> bytes:
    return _tag(data_type, len(content)) + content + bytes(-len(content) % 8)


def _tag(data_type: int, size: int) -> bytes:
    return struct.pack("=II", data_type, size)
