"""Patterns as the 24-bit images that TI's program writes to a LightCrafter 4500's flash."""

import csv
import os
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...common.errors import name_taken
from ...common.progress import Progress
from ..protocols import Region
from .base import report
from .dlpc350 import PANEL, PLANE_BITS, PLANES, pad_to_frame
from .geometry import Geometry, GeometrySettings

MOST_IMAGES = 256
_SEQUENCE = "sequence.csv"


def export_flash_images(
    patterns: Any,
    folder: str | os.PathLike[str],
    settings: GeometrySettings | None = None,
    force: bool = False,
    progress: Progress | None = None,
    region: Region | None = None,
    staging_folder: AbstractContextManager[Any] | None = None,
) -> list[Path]:
    """Write a pattern set or an array as BMP files, and a table of where each pattern is.

    Returns the images' paths. Nothing in `folder` changes until all of them are ready.
    They wait in `staging_folder`, which must be on the same disk.
    """
    folder, count = Path(folder), len(patterns)
    if not 0 < count <= MOST_IMAGES * PLANES:
        raise ValueError(
            f"The LightCrafter's flash holds 1 to {MOST_IMAGES * PLANES} patterns, not {count}; "
            "export a smaller set."
        )
    if folder.is_file():
        raise OSError(f"{folder} is a file; give a folder for the images.")
    earlier = [*folder.glob("patterns_[0-9][0-9][0-9].bmp"), *folder.glob(_SEQUENCE)]
    if earlier and not force:
        raise name_taken(f"{folder} already holds images")
    geometry = Geometry(PANEL, settings or GeometrySettings())
    geometry.field(patterns.shape[1:], region)
    names = [f"patterns_{image:03}.bmp" for image in range(-(-count // PLANES))]
    folder.mkdir(parents=True, exist_ok=True)
    with staging_folder or tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
        for start, name in zip(range(0, count, PLANES), names, strict=True):
            report(progress, start, count)
            group = np.array([patterns[n] for n in range(start, min(start + PLANES, count))])
            mirrors = geometry.mirrors(pad_to_frame(group), region)
            words = mirrors.packed(PLANE_BITS).pixels().astype("<u4")
            size = PANEL.columns, PANEL.rows
            Image.frombytes("RGB", size, words.tobytes(), "raw", "BGRX").save(Path(staging, name))
        _write_sequence(Path(staging, _SEQUENCE), names, count)
        report(progress, count, count)
        for path in earlier:
            path.unlink()
        for name in [*names, _SEQUENCE]:
            Path(staging, name).replace(folder / name)
    return [folder / name for name in names]


def _write_sequence(path: Path, names: list[str], count: int) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["pattern", "file", "flash_index", "plane"])
        for pattern in range(count):
            image, plane = divmod(pattern, PLANES)
            table.writerow([pattern, names[image], image, f"{'GRB'[plane // 8]}{plane % 8}"])
