"""Hold batches on disk, for formats that store one whole column after another."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from .layout import Batch


class Spool:
    """A file for each column, in the export's scratch `folder`, which is removed with them.

    The system's temporary folder would not do: it is often small, or in memory.
    """

    def __init__(self, batches: Iterable[Batch], folder: Path) -> None:
        self._paths: dict[str, Path] = {}
        self.dtypes: dict[str, np.dtype] = {}
        """Wide enough for every batch, which matters for text."""
        for batch in batches:
            for name, values in batch.items():
                path = self._paths.setdefault(name, folder / f"{len(self._paths)}.column")
                # Without the +, numpy writes past Python, and a full disk is not named as such.
                with path.open("a+b") as file:
                    np.save(file, values, allow_pickle=False)
                self.dtypes[name] = np.result_type(self.dtypes.get(name, values), values)

    def drain(self, name: str) -> Iterator[np.ndarray]:
        """A column's batches in order; afterwards their disk space is free again."""
        with self._paths[name].open("rb") as file:
            while file.peek(1):
                yield np.load(file, allow_pickle=False)
        self._paths[name].unlink()
