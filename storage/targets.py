"""The objects that a simulated bench can show: built-in targets and image files."""

from pathlib import Path

import numpy as np

from ..drivers.simulation.charts import star_object, usaf_object
from ..drivers.simulation.objects import colour_object, spectral_object
from ..drivers.simulation.spectrum import as_planes
from ..resources import TARGETS
from .images import read_image, resize

_LARGEST_OBJECT = 1024
"""Rows or columns; no scan resolves more, and every run keeps a copy."""
_MOST_VALUES = 2**24
"""In all the planes of a cube together."""
_TITLES = {"nupt": "Letters", "usaf": "USAF 1951", "star": "Siemens star"}
_DRAWN = {
    "colour": colour_object,
    "spectra": spectral_object,
    "usaf": usaf_object,
    "star": star_object,
}


def target_names() -> list[str]:
    return sorted([*(path.stem for path in TARGETS.glob("*.png")), *_DRAWN])


def target_title(name: str) -> str:
    """What the window calls a built-in target."""
    return _TITLES.get(name, name.replace("_", " ").title())


def is_paper_target(name: str) -> bool:
    """Whether a target serves only the digit networks of a paper."""
    return name.startswith("block_")


def load_object(name: str | Path, channels: int = 1) -> np.ndarray:
    """A simulated bench's object: an image file, an NPY cube, or a built-in target such as `box`.

    It is grey for a bench of one channel, and else (planes, rows, columns).
    """
    path, target = Path(name), str(name).removesuffix(".png")
    if not path.exists():
        if target in _DRAWN:
            return as_planes(_DRAWN[target](), channels).astype(np.float32)
        if target not in target_names():
            raise FileNotFoundError(
                f"There is no image {name}; give an image file, or one of "
                f"{', '.join(target_names())}."
            )
        path = TARGETS / f"{target}.png"
    is_array = path.suffix.lower() == ".npy"
    planes = as_planes(read_image(path, planes=channels > 1 or is_array), channels)
    largest = min(_LARGEST_OBJECT, int((_MOST_VALUES / planes[..., 0, 0].size) ** 0.5))
    rows, columns = (min(side, largest) for side in planes.shape[-2:])
    if planes.ndim == 2:
        return resize(planes, (rows, columns))
    return np.array([resize(plane, (rows, columns)) for plane in planes], np.float32)
