"""Stacks of pictures. A camera that serves as the bucket detector gives one for each reading."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from ...common.progress import Progress
from ..image_folder import ImageFolder
from ..images import MAX_PIXELS
from .limits import MAX_ARRAY_BYTES, check_file, reading_as

TIFF_SUFFIXES = (".tif", ".tiff")
_PLAIN_OR_DEFLATED = (1, 8, 32946)  # TIFF compression codes


def is_stack(path: Path) -> bool:
    """Whether this is a TIFF file of several pages."""
    if path.suffix.lower() not in TIFF_SUFFIXES:
        return False
    import tifffile

    with reading_as(path, "a TIFF file"), tifffile.TiffFile(path) as file:
        return file.pages.is_multipage


def pages(path: Path, progress: Progress | None = None) -> Iterator[np.ndarray]:
    """Each page of a TIFF stack as (planes, rows, columns): one plane, or red, green and blue."""
    import tifffile

    check_file(path, MAX_ARRAY_BYTES)
    with ExitStack() as files:
        with reading_as(path, "a TIFF stack"):
            stored = files.enter_context(tifffile.TiffFile(path)).pages
            count, first = len(stored), stored.first
            if first.size > 4 * MAX_PIXELS or count < 2:
                raise ValueError(f"it has {count} page(s) of {first.size:,} values")
            # tifffile reads every number type, but only Pillow has the LZW and fax codecs.
            packed = first.compression not in _PLAIN_OR_DEFLATED
            frames = (
                ImageSequence.Iterator(files.enter_context(Image.open(path))) if packed else None
            )
        for index in counted(count, progress):
            with reading_as(path, "a TIFF stack"):
                page = stored[index].asarray() if frames is None else np.asarray(frames[index])
            page = page[None] if page.ndim == 2 else np.moveaxis(page, np.argmin(page.shape), 0)
            yield page[:3].astype(np.uint8) if page.dtype == bool else page[:3]


def counted(count: int, progress: Progress | None) -> Iterator[int]:
    for index in range(count):
        if progress:
            progress(index, count)
        yield index


def frame_sums(path: Path) -> np.ndarray:
    """(frames, planes), of a TIFF stack or a folder of images."""
    if path.is_dir():
        frames = (read_planes(file) for file in ImageFolder(path, recursive=False).paths)
    else:
        frames = pages(path)
    sums, shapes = [], set()
    for frame in frames:
        shapes.add(frame.shape)
        sums.append(frame.sum(axis=(1, 2), dtype=float))
    if len(shapes) > 1:
        raise ValueError(f"The frames of {path.name} differ in size; keep only the camera's.")
    return np.array(sums)


def read_planes(path: Path) -> np.ndarray:
    """A camera's frame in its own counts, which must not be scaled frame by frame."""
    with reading_as(path, "an image"), Image.open(path) as image:
        is_grey = image.mode == "L" or image.mode.startswith(("I", "F"))
        pixels = np.asarray(image if is_grey else image.convert("RGB"))
    return np.moveaxis(np.atleast_3d(pixels), 2, 0)


def array_sums(stack: np.ndarray, from_matlab: bool) -> np.ndarray:
    """The sum of each frame. MATLAB counts them along the last axis, and NumPy along the first."""
    first, middle, last = stack.shape
    counts_last = first == middle if (first == middle) != (middle == last) else from_matlab
    return stack.sum(axis=(0, 1) if counts_last else (1, 2), dtype=float)
