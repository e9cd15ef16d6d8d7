"""The objects that a simulated bench can show: built-in targets and image files."""

from pathlib import Path

import numpy as np

from ..resources import TARGETS
from .images import read_image, resize

_LARGEST_OBJECT = 1024
"""Rows or columns; no scan resolves more, and every run keeps a copy."""


def target_names() -> list[str]:
    return sorted(path.stem for path in TARGETS.glob("*.png"))


def load_object(name: str | Path) -> np.ndarray:
    """A simulated bench's object: an image file, or a built-in target such as `box`."""
    path = Path(name)
    if not path.exists():
        target = str(name).removesuffix(".png")
        if target not in target_names():
            raise FileNotFoundError(
                f"There is no image {name}; give an image file, or one of "
                f"{', '.join(target_names())}."
            )
        path = TARGETS / f"{target}.png"
    image = read_image(path)
    rows, columns = (min(side, _LARGEST_OBJECT) for side in image.shape)
    return resize(image, (rows, columns))
