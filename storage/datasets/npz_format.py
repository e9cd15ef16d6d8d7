"""A dataset as one NPZ file, with an array per column."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..plain_patterns import for_numpy
from .layout import Batch, Description, Opened
from .spool import Spool


def write(path: Path, description: Description, batches: Iterable[Batch]) -> None:
    spool = Spool(batches, path.parent)
    shared = for_numpy(description.header.patterns)
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, description=description.to_json(), **shared)
    # np.savez needs whole arrays, so the columns are added to its archive a batch at a time.
    with zipfile.ZipFile(path, "a") as archive:
        for name, column in description.columns.items():
            dtype, shape = spool.dtypes[name], (description.header.count, *column.shape)
            # Numbers stay uncompressed, so that a reader can map them.
            archive.compression = zipfile.ZIP_DEFLATED if column.is_text else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
                npy.write_array_header_1_0(member, header)
                for values in spool.drain(name):
                    member.write(values.astype(dtype, copy=False).tobytes())


def read(path: Path) -> Opened:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
        description = Description.from_stored(path, str(saved["description"]), saved.__getitem__)
        columns = {}
        for name, column in description.columns.items():
            is_packed = saved.zip.getinfo(f"{name}.npy").compress_type != zipfile.ZIP_STORED
            columns[name] = saved[name] if is_packed or column.is_text else _mapped(path, name)
    return Opened(description, columns)


def _mapped(path: Path, name: str) -> np.ndarray:
    """np.load cannot map the members of an archive, and would hold them all in memory."""
    with path.open("rb") as file, zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy"):
        # Opening an uncompressed member leaves the file at the start of its bytes.
        npy.read_magic(file)
        shape, fortran, dtype = npy.read_array_header_1_0(file)
        if dtype.hasobject:
            raise ValueError("object arrays are not read")
        return np.memmap(path, dtype, "r", file.tell(), shape, "F" if fortran else "C")
