"""Hold batches on disk, for formats that store one whole column after another."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from .layout import Batch


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._count = 0
        self.dtype = np.dtype(bool)
        """Wide enough for every batch, which matters for text."""

    def add(self, values: np.ndarray) -> None:
        np.save(self._file, values, allow_pickle=False)
        self.dtype = np.promote_types(self.dtype, values.dtype) if self._count else values.dtype
        self._count += 1

    def drain(self) -> Iterator[np.ndarray]:
        """The batches in order; afterwards their disk space is free again."""
        self._file.seek(0)
        for _ in range(self._count):
            yield np.load(self._file, allow_pickle=False)
        self._file.close()


@contextmanager
def spooled(batches: Iterable[Batch], folder: Path) -> Iterator[dict[str, Spool]]:
    # Next to the export: the system's temporary folder is often small, or in memory.
    with ExitStack() as files:
        spools: dict[str, Spool] = {}
        for batch in batches:
            for name, values in batch.items():
                if name not in spools:
                    spools[name] = Spool(files.enter_context(tempfile.TemporaryFile(dir=folder)))
                spools[name].add(values)
        yield spools
