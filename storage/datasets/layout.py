"""What every dataset format holds."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ...reconstruction import PatternSet, restore_patterns
from ..plain_patterns import array_name

FORMAT = "ghostbench-dataset"
FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")
MAX_SAMPLES = 10_000_000
MAX_PATTERN_VALUES = 2**31

Batch = dict[str, np.ndarray]
"""Some samples, by column. The first axis counts samples; text columns are arrays of str."""


class Column(NamedTuple):
    """The type and the shape of one sample's entry."""

    dtype: np.dtype
    shape: tuple[int, ...]

    @property
    def is_text(self) -> bool:
        return self.dtype.kind == "U"

    @property
    def nbytes(self) -> int:
        return self.dtype.itemsize * int(np.prod(self.shape))


@dataclass(frozen=True)
class Header:
    """What a dataset's `count` samples share: their `patterns`, and the `unit` of the readings."""

    patterns: PatternSet
    count: int
    unit: str = ""
    info: dict[str, Any] = field(default_factory=dict)
    """How the samples were made, as JSON values."""


class Description(NamedTuple):
    """A header and its columns, which the formats store as one JSON text beside the patterns."""

    header: Header
    columns: dict[str, Column]

    def to_json(self) -> str:
        attributes, arrays = self.header.patterns.to_stored()
        described = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "count": self.header.count,
            "unit": self.header.unit,
            "info": self.header.info,
            "pattern_set": attributes,
            "pattern_arrays": {name: _typed(a.dtype, a.shape) for name, a in arrays.items()},
            "columns": {name: _typed(*column) for name, column in self.columns.items()},
        }
        return json.dumps(described)

    @classmethod
    def from_stored(cls, path: Path, text: str, array: Callable[[str], np.ndarray]) -> Self:
        """`array` reads one of the pattern arrays by its name."""
        described = json.loads(text)
        if described["format"] != FORMAT:
            raise KeyError("format")
        if described["format_version"] > FORMAT_VERSION:
            raise RefusedDataset(
                f"{path} has dataset format {described['format_version']}, newer than this "
                f"release's {FORMAT_VERSION}; update ghostbench to open it."
            )
        shapes = [kind["shape"] for kind in described["pattern_arrays"].values()]
        check_size(path, described["count"], shapes)
        # Column-major, so that MATLAB's `A` folds back into a stack; other arrays keep their shape.
        arrays = {
            name: np.ascontiguousarray(
                array(array_name(name)).reshape(kind["shape"], order="F"), kind["dtype"]
            )
            for name, kind in described["pattern_arrays"].items()
        }
        patterns = restore_patterns(described["pattern_set"], arrays)
        columns = {
            name: Column(np.dtype(kind["dtype"]), tuple(kind["shape"]))
            for name, kind in described["columns"].items()
        }
        header = Header(patterns, described["count"], described["unit"], described["info"])
        return cls(header, columns)


class RefusedDataset(ValueError):
    """The file may be sound, and the message says why it is not opened."""


def check_size(path: Path, count: int, pattern_shapes: Iterable[Sequence[int]]) -> None:
    """Refuse a dataset over the limits. Writing checks this too, so that every export opens."""
    sizes = {
        "samples": (count, MAX_SAMPLES),
        "pattern values": (sum(map(math.prod, pattern_shapes)), MAX_PATTERN_VALUES),
    }
    for what, (size, limit) in sizes.items():
        if size > limit:
            raise RefusedDataset(
                f"{path} has {size:,} {what}, over a dataset's limit of {limit:,}; export fewer."
            )


class Opened(NamedTuple):
    description: Description
    columns: Mapping[str, Any]
    """Each takes an index or a slice of samples."""
    close: Callable[[], None] = lambda: None


def _typed(dtype: np.dtype, shape: tuple[int, ...]) -> dict[str, Any]:
    return {"dtype": "str" if dtype.kind == "U" else dtype.name, "shape": list(shape)}
