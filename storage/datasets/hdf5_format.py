"""A dataset as one HDF5 file, with an array per column."""

import io
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import h5py

from ..plain_patterns import for_numpy
from .layout import FORMAT, FORMAT_VERSION, Batch, Description, Opened


class _ShieldedFile(io.FileIO):
    """Keeps write errors from HDF5, which crashes the process after meeting a full disk."""

    _failure: tuple[Any, ...] = ()

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        size = len(rest)
        try:
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self._failure = error.args
        return size

    def readinto(self, buffer: Any) -> int:
        """HDF5 reads back what it believes it wrote; what is not there must read as zeros."""
        view = memoryview(buffer).cast("B")
        size = super().readinto(view) or 0
        view[size:] = bytes(len(view) - size)
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self._failure = self._failure or error.args
            return 0

    def raise_failure(self) -> None:
        if self._failure:
            raise OSError(*self._failure)


def write(path: Path, description: Description, batches: Iterable[Batch]) -> None:
    with _ShieldedFile(path, "w+") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION)
        file["description"] = description.to_json()
        for name, values in for_numpy(description.header.patterns).items():
            file.create_dataset(name, data=values, compression="gzip", compression_opts=1)
        columns = {
            name: file.create_dataset(
                name,
                (description.header.count, *column.shape),
                h5py.string_dtype() if column.is_text else column.dtype,
            )
            for name, column in description.columns.items()
        }
        start = 0
        for batch in batches:
            stop = start + len(batch["readings"])
            for name, values in batch.items():
                is_text = description.columns[name].is_text
                columns[name][start:stop] = values.astype(object) if is_text else values
                stream.raise_failure()
            start = stop
    stream.raise_failure()


def read(path: Path) -> Opened:
    with ExitStack() as cleanup:
        file: Any = cleanup.enter_context(h5py.File(path, "r"))
        description = Description.from_stored(
            path, file["description"].asstr()[()], lambda name: file[name][()]
        )
        columns = {
            name: file[name].asstr() if column.is_text else file[name]
            for name, column in description.columns.items()
        }
        return Opened(description, columns, cleanup.pop_all().close)


def is_dataset(path: Path) -> bool:
    """Tells a dataset from a run file, which has the same ending."""
    try:
        with h5py.File(path, "r") as file:
            return str(file.attrs.get("format")) == FORMAT
    except OSError:
        return False
