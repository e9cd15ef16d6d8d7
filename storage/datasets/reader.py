"""Read a dataset in any format, a sample at a time."""

import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from .formats import format_module, format_of
from .layout import SPLITS, Opened, RefusedDataset

_BLOCK = 1024  # rows read as one slice, which HDF5 does far faster than a list of rows


class Dataset:
    """The samples that `open_dataset` gives. It can be handed to other processes.

    `dataset[i]` is a dict with an entry for each of `columns`. `patterns` and `unit` hold for all
    the samples, and `info` says how they were made.
    """

    def __init__(self, path: str | Path, split: str | None = None) -> None:
        if split is not None and split not in SPLITS:
            raise ValueError(f"There is no split {split!r}; choose from {', '.join(SPLITS)}.")
        self.path = Path(path).absolute()
        self._opened: dict[int, Opened] = {}
        header, columns = self._file.description
        self.patterns, self.unit, self.info = header.patterns, header.unit, header.info
        self.columns = tuple(columns)
        self._rows = np.arange(header.count)
        if split is not None:
            self._rows = self._rows[self.read("split") == split]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        row = int(self._rows[index])
        sample = {}
        for name, column in self._file.description.columns.items():
            value = np.array(self._file.columns[name][row], column.dtype)
            sample[name] = value if column.shape else value.item()
        return sample

    def read(self, name: str, start: int = 0, stop: int | None = None) -> np.ndarray:
        """The column `name` from sample `start` to before `stop`, as one array.

        first_ten = dataset.read("readings", 0, 10)
        """
        if name not in self.columns:
            raise ValueError(f"{self.path.name} has no {name!r}; it has {', '.join(self.columns)}.")
        dtype, shape = self._file.description.columns[name]
        rows = self._rows[start:stop]
        if not len(rows):
            return np.empty((0, *shape), dtype)
        column = self._file.columns[name]
        blocks = np.split(rows, np.flatnonzero(np.diff(rows // _BLOCK)) + 1)
        return np.concatenate(
            [np.asarray(column[b[0] : b[-1] + 1], dtype)[b - b[0]] for b in blocks]
        )

    def close(self) -> None:
        if opened := self._opened.pop(os.getpid(), None):
            opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": {}}

    @property
    def _file(self) -> Opened:
        # Loader workers must not share their parent's file handle.
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = _open(self.path)
        return self._opened[os.getpid()]


def open_dataset(path: str | Path, split: str | None = None) -> Dataset:
    """Open the export at `path`, or one `split` of it: train, validation or test.

    Example:
        with open_dataset("digits.h5", "train") as samples:
            readings = samples.read("readings")
    """
    return Dataset(path, split)


def _open(path: Path) -> Opened:
    if not path.exists():
        raise FileNotFoundError(f"There is no dataset at {path}; check the name.")
    module = format_module(format_of(path))
    try:
        opened = module.read(path)
        count = opened.description.header.count
        if any(len(column) != count for column in opened.columns.values()):
            opened.close()
            raise ValueError("a column has the wrong length")
        return opened
    except RefusedDataset, PermissionError, MemoryError:
        raise
    except Exception as error:  # Damaged files raise errors of every type.
        raise ValueError(
            f"{path} is cut short, damaged or not a ghostbench dataset; "
            "make one with `ghostbench export`."
        ) from error
