"""The formats by name. Each module has `write(path, description, batches)` and `read(path)`."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

SUFFIXES = {"hdf5": ".h5", "npz": ".npz", "mat": ".mat", "images": ""}
_BY_SUFFIX = {suffix: name for name, suffix in SUFFIXES.items()} | {".hdf5": "hdf5"}


def format_of(path: Path) -> str:
    if path.is_dir() and path.suffix.lower() not in _BY_SUFFIX:
        return "images"
    if name := _BY_SUFFIX.get(path.suffix.lower()):
        return name
    raise ValueError(
        f"{path.name} names no dataset format; end it in .h5, .npz or .mat, "
        "or leave the ending off for an image folder."
    )


def is_dataset(path: Path) -> bool:
    """Tells what should be opened as a dataset from run files and folders of them."""
    if path.is_dir():
        return (path / format_module("images").DESCRIPTION_FILE).is_file()
    return path.suffix.lower() in (".npz", ".mat") or format_module("hdf5").is_dataset(path)


def format_module(name: str) -> ModuleType:
    return import_module(f".{name}_format", __package__)
