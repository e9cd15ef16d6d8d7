"""Tells a file that was exported, and can be made again, from one that may be a measurement."""

from pathlib import Path

import numpy as np

from .datasets.formats import format_module

# A run's export names its format in the first, and a dataset in the second.
_MARKERS = ("format", "description")


def check_replaceable(path: Path) -> None:
    if not path.is_file() or format_module("hdf5").is_dataset(path):
        return
    if not any("ghostbench-" in str(marker) for marker in peek(path, *_MARKERS).values()):
        raise ValueError(
            f"{path} is no earlier export, and may be a measurement; choose another name."
        )


def peek(path: Path, *names: str) -> dict[str, np.ndarray]:
    """Those of these variables that an NPZ or MAT file holds; none if it cannot be read."""
    try:
        with path.open("rb") as file:
            if path.suffix.lower() == ".mat":
                from scipy.io import loadmat

                stored = loadmat(file, variable_names=names)
            else:
                stored = np.lib.npyio.NpzFile(file)
            return {name: stored[name] for name in names if name in stored}
    except Exception:  # Damaged files raise errors of every type.
        return {}
