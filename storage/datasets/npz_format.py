"""A dataset as one NPZ file, with an array per column."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from ..plain_patterns import for_numpy
from .layout import Batch, Description, Opened
from .spool import spooled


def write(path: Path, description: Description, batches: Iterable[Batch]) -> None:
    with spooled(batches, path.parent) as spools:
        with path.open("wb") as file:
            shared = for_numpy(description.header.patterns)
            np.savez_compressed(
                file, allow_pickle=False, description=description.to_json(), **shared
            )
        with zipfile.ZipFile(path, "a") as archive:
            for name, column in description.columns.items():
                dtype = spools[name].dtype
                shape = (description.header.count, *column.shape)
                # Numbers stay uncompressed, so that a reader can map them.
                archive.compression = zipfile.ZIP_DEFLATED if column.is_text else zipfile.ZIP_STORED
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array_header_1_0(
                        member, {"descr": dtype.str, "fortran_order": False, "shape": shape}
                    )
                    for values in spools[name].drain():
                        member.write(values.astype(dtype, copy=False).tobytes())


def read(path: Path) -> Opened:
    with zipfile.ZipFile(path) as archive:

        def load(name: str) -> np.ndarray:
            with archive.open(f"{name}.npy") as member:
                return npy.read_array(member, allow_pickle=False)

        description = Description.from_stored(path, str(load("description")), load)
        columns = {}
        for name, column in description.columns.items():
            member = archive.getinfo(f"{name}.npy")
            mappable = member.compress_type == zipfile.ZIP_STORED and not column.is_text
            columns[name] = _mapped(path, name) if mappable else load(name)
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
