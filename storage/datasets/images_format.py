"""A dataset as PNG files with a table per split, laid out for Hugging Face's `imagefolder`.

The tables are JSON lines: in CSV, loaders and spreadsheets turn labels into numbers and formulas.
An unknown number is NaN, not null: the loader refuses splits whose columns differ in type.
Three channels are a colour picture, and any other number lie one below the other.
"""

import json
import re
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...drivers.protocols import Channel
from ..cubes import colour_planes
from ..images import to_bytes
from ..plain_patterns import for_numpy
from .layout import SPLITS, Batch, Column, Description, Opened

DESCRIPTION_FILE = "ghostbench-dataset.json"
_TABLE = "metadata.jsonl"
_PATTERNS = "patterns.npz"
_PICTURE = re.compile(r"\d{6,}_.+\.png")


def write(path: Path, description: Description, batches: Iterable[Batch]) -> None:
    keys = _file_keys(description.columns)
    if not keys:
        raise ValueError("These runs have no truth, so an image folder needs a method; choose one.")
    colours = _colours(description)
    path.mkdir()
    (path / DESCRIPTION_FILE).write_text(description.to_json(), encoding="utf-8")
    shared = for_numpy(description.header.patterns)
    np.savez_compressed(path / _PATTERNS, allow_pickle=False, **shared)
    with ExitStack() as files:
        tables = {}
        samples = (
            dict(zip(batch, row, strict=True))
            for batch in batches
            for row in zip(*batch.values(), strict=True)
        )
        for index, sample in enumerate(samples):
            folder = path / str(sample["split"])
            if folder not in tables:
                folder.mkdir()
                tables[folder] = files.enter_context((folder / _TABLE).open("w", encoding="utf-8"))
            row: dict[str, Any] = {"index": index}
            for name, key in keys.items():
                # Numbers only: a label never reaches a file name.
                row[key] = f"{index:06d}_{name}.png"
                row[f"{name}_range"] = _save_picture(folder / row[key], sample[name], colours)
            row |= {name: value.tolist() for name, value in sample.items() if name not in keys}
            tables[folder].write(json.dumps(row) + "\n")


def read(path: Path) -> Opened:
    with np.load(path / _PATTERNS, allow_pickle=False) as arrays:
        text = (path / DESCRIPTION_FILE).read_text(encoding="utf-8")
        description = Description.from_stored(path, text, arrays.__getitem__)
    count, keys = description.header.count, _file_keys(description.columns)
    entries: dict[str, dict[int, Any]] = {name: {} for name in description.columns}
    for table in filter(Path.is_file, (path / split / _TABLE for split in SPLITS)):
        with table.open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                for name, column in description.columns.items():
                    entries[name][row["index"]] = (
                        (table.parent / Path(row[keys[name]]).name, *row[f"{name}_range"])
                        if name in keys
                        else np.array(row[name], column.dtype)
                    )
    columns, colours = {}, _colours(description)
    for name, column in description.columns.items():
        ordered = [entries[name][index] for index in range(count)]
        columns[name] = _Pictures(ordered, column, colours) if name in keys else np.array(ordered)
    return Opened(description, columns)


def is_only_an_export(path: Path) -> bool:
    if not (path / DESCRIPTION_FILE).is_file():
        return False
    ours = {DESCRIPTION_FILE, _PATTERNS, _TABLE, *SPLITS, ".DS_Store", "Thumbs.db"}
    return all(entry.name in ours or _PICTURE.fullmatch(entry.name) for entry in path.rglob("*"))


def _file_keys(columns: dict[str, Column]) -> dict[str, str]:
    """The loader calls the picture under `file_name` "image"; that is the first reconstruction."""
    names = [name for name, column in columns.items() if column.shape[1:] and name != "readings"]
    names.sort(key=lambda name: not name.startswith("image_"))
    return {name: f"{name}_file_name" if i else "file_name" for i, name in enumerate(names)}


def _colours(description: Description) -> list[int] | None:
    return colour_planes([Channel(**one) for one in description.header.info.get("channels", ())])


def _save_picture(path: Path, picture: np.ndarray, colours: list[int] | None) -> list[float]:
    """Returns the values of black and white. A picture that is unknown is black, with 0 and 0."""
    known = np.nan_to_num(picture.astype(np.float32))
    low, high = float(known.min()), float(known.max())
    levels = (low, high if high > low else low + 1)
    pixels = to_bytes(known, levels)
    is_colour = colours and pixels.ndim == 3
    pixels = np.dstack([*pixels[colours]]) if is_colour else pixels.reshape(-1, pixels.shape[-1])
    Image.fromarray(pixels).save(path, compress_level=1)
    return [low, high]


@dataclass
class _Pictures:
    """A column that is read on demand. Each of `files` comes with its black and its white."""

    files: list[tuple[Path, float, float]]
    column: Column
    colours: list[int] | None

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int | slice) -> np.ndarray:
        if isinstance(index, slice):
            return np.array([self[i] for i in range(len(self))[index]])
        path, low, high = self.files[index]
        with Image.open(path) as picture:
            pixels = np.asarray(picture)
        if self.colours and pixels.ndim == 3:
            pixels = np.moveaxis(pixels, 2, 0)[np.argsort(self.colours)]
        values = low + pixels.reshape(self.column.shape) / 255 * (high - low)
        return values.astype(self.column.dtype)
