"""A folder of images, listed in natural order and read one at a time."""

import re
from pathlib import Path

import numpy as np

from .images import read_image

SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".pgm", ".pbm", ".gif", ".webp")


def natural_key(path: str | Path) -> tuple[list[str | int], str]:
    """A sort key that puts 2 before 10 and ignores case."""
    text = Path(path).as_posix()
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def list_files(folder: Path, suffixes: tuple[str, ...], recursive: bool = True) -> list[Path]:
    """Files of these kinds in natural order, without the hidden ones that systems leave behind."""
    found = (
        path
        for path in folder.glob("**/*" if recursive else "*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    return sorted(found, key=natural_key)


class ImageFolder:
    """The images in a folder and, if `recursive`, its subfolders. `[i]` is grey, in 0..1."""

    def __init__(self, folder: str | Path, recursive: bool = True) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise ValueError(f"{folder} is not a folder; name a folder of images.")
        self.paths = list_files(self.folder, SUFFIXES, recursive)
        if not self.paths:
            raise ValueError(
                f"{folder} holds no images; name a folder of PNG, TIFF, BMP or JPEG files."
            )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> np.ndarray:
        return read_image(self.paths[index])

    def label(self, index: int) -> str:
        """The image's subfolder, as classes are usually filed, or else its own name."""
        path = self.paths[index]
        name = path.stem if path.parent == self.folder else path.parent.name
        return name.encode(errors="replace").decode()
