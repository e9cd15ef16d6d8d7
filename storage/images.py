"""Reading, resizing and saving grey images. Arrays are [row, column], row 0 on top."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, PngImagePlugin

from .files import PathLike
from .marks import MARK, PNG_KEYWORD, write_npy
from .outputs import write_output

# Black and white lie at least this share of the level apart, so that an even field looks even.
_LEAST_CONTRAST = 0.05
MAX_PIXELS = 64_000_000
IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".npy")


def read_image(path: PathLike, planes: bool = False) -> np.ndarray:
    """A picture or a 2-D NPY array as grey values in 0..1. Transparent parts are black.

    Integers are divided by their type's top, unless they are a mask of 0 and 1. Other values
    that leave 0..1 are scaled into it. With `planes`, a colour picture is (3, rows, columns), and
    a 3-D array is taken too.
    """
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"There is no image at {path}; check the name.")
    try:
        pixels = _read_pixels(path, planes)
    except (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(
            f"Cannot read {path} as an image ({error}); save it as PNG, TIFF, JPEG or 2-D NPY."
        ) from error
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2 and pixels.max() > 1:
        return pixels / np.iinfo(pixels.dtype).max
    image = np.array(pixels, dtype=float)
    if not np.isfinite(image).all():
        raise ValueError(f"{path} holds NaN or infinite values; replace them and try again.")
    low, high = min(image.min(), 0.0), image.max()
    return image if low == 0 and high <= 1 else (image - low) / ((high - low) or 1.0)


def _read_pixels(path: Path, planes: bool) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        array = np.load(path, mmap_mode="r")
        is_real = isinstance(array, np.ndarray) and array.dtype.kind in "buif"
        if not is_real or array.ndim not in (2, 2 + planes):
            raise ValueError("it is not a 2-D array of real numbers")
        _check_size(array.size)
        return np.array(array)
    with (
        warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
        Image.open(path) as opened,
    ):
        _check_size(opened.width * opened.height)
        picture = ImageOps.exif_transpose(opened)
        if picture.mode.startswith(("I", "F")):
            return np.asarray(picture)
        in_colour = planes and Image.getmodebase(picture.mode) != "L"
        if picture.has_transparency_data:
            black = Image.new("RGBA", picture.size, "black")
            picture = Image.alpha_composite(black, picture.convert("RGBA"))
        if in_colour:
            return np.moveaxis(np.asarray(picture.convert("RGB")), 2, 0)
        return np.asarray(picture.convert("L"))


def _check_size(pixels: int) -> None:
    if not 0 < pixels <= MAX_PIXELS:
        raise ValueError(f"it has {pixels:,} pixels and must have 1 to {MAX_PIXELS:,}")


def resize(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Bilinear resizing to (rows, columns), which averages when it shrinks."""
    if image.shape == tuple(shape):
        return np.array(image, dtype=float)
    picture = Image.fromarray(np.ascontiguousarray(image, dtype=np.float32))
    return np.array(picture.resize((shape[1], shape[0]), Image.Resampling.BILINEAR), dtype=float)


def check_image_path(path: PathLike) -> str:
    """The suffix of a path that `save_image` can write."""
    suffix = Path(path).suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise ValueError(f"Cannot tell how to save {path}; end its name in .png, .tif or .npy.")
    return suffix


def save_image(
    path: PathLike,
    array: np.ndarray,
    levels: tuple[float, float] | None = None,
    force: bool = False,
) -> None:
    """Save an image or a stack. NPY and TIFF (32-bit float) keep the values.

    PNG holds one 8-bit picture, with `levels` as black and white: by default `display_range`.
    Without `force`, it replaces only a file that ghostbench wrote.
    """
    suffix = check_image_path(path)
    array = np.asarray(array)
    if suffix == ".png" and array.ndim != 2:
        raise ValueError(f"A PNG holds one image; save this stack as .tif or .npy, not {path}.")
    if suffix == ".png":
        return save_png(path, to_bytes(array, levels), force)
    with write_output(path, force) as temporary, temporary.open("wb") as file:
        if suffix == ".npy":
            write_npy(file, array)
        else:
            import tifffile

            values = array.astype(np.float32)
            tifffile.imwrite(file, values, photometric="minisblack", software=MARK)


def save_png(path: PathLike, pixels: np.ndarray, force: bool = False) -> None:
    """Save uint8 pixels as they are: (rows, columns) of grey, or (rows, columns, 3) of colour."""
    notes = PngImagePlugin.PngInfo()
    notes.add_text(PNG_KEYWORD, MARK)
    with write_output(path, force) as temporary, temporary.open("wb") as file:
        Image.fromarray(pixels).save(file, "PNG", pnginfo=notes)


def to_bytes(image: np.ndarray, levels: tuple[float, float] | None = None) -> np.ndarray:
    """An image as uint8, with `levels` as black and white: by default `display_range`."""
    low, high = levels or display_range(image)
    scaled = np.nan_to_num((np.asarray(image, dtype=float) - low) / (high - low))
    return np.rint(255 * scaled.clip(0, 1)).astype(np.uint8)


def display_range(image: np.ndarray) -> tuple[float, float]:
    """Black and white levels, low < high, that a few wild pixels do not set.

    An offset or a drift piles up in one pixel of a Hadamard image.
    """
    values = np.asarray(image, dtype=float)
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 1.0
    low, high = np.quantile(values, [0.002, 0.998], method="nearest")
    margin = (high - low) / 4
    if margin:
        values = values[(values >= low - margin) & (values <= high + margin)]
    low, high = float(values.min()), float(values.max())
    if low == high:
        return min(low, 0.0), max(high, 0.0) or float(low == 0)
    widening = max(_LEAST_CONTRAST * max(-low, high) - (high - low), 0) / 2
    return low - widening, high + widening
