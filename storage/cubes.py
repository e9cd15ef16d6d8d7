"""Saving images that have channels: (channels, rows, columns), after any frames."""

import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from ..drivers.protocols import Channel
from .files import PathLike, atomic_write
from .images import check_image_path, save_image
from .marks import MARK, is_signed
from .outputs import check_output, write_output

ENVI_SUFFIXES = (".hdr", ".img")
_ENVI_FLOAT32 = 4


def named_colours(channels: Sequence[Channel]) -> list[int] | None:
    """Which channels are called red, green and blue, as in "R" or "Red diode", if all three are."""
    words = [re.split(r"[\W\d_]+", channel.name.casefold()) for channel in channels]
    found = [
        [index for index, name in enumerate(words) if colour in name or colour[0] in name]
        for colour in ("red", "green", "blue")
    ]
    return [indices[0] for indices in found] if all(found) else None


def colour_planes(channels: Sequence[Channel]) -> list[int] | None:
    """Which of three channels are red, green and blue: by name, by wavelength, or else in turn."""
    if len(channels) != 3:
        return None
    by_wavelength = sorted(range(3), key=lambda index: -(channels[index].wavelength or 0))
    return named_colours(channels) or by_wavelength


def check_cube_path(path: PathLike) -> str:
    """The suffix of a path that a picture can be saved under."""
    suffix = Path(path).suffix.lower()
    return suffix if suffix in ENVI_SUFFIXES else check_image_path(path)


def save_cube(
    path: PathLike, values: np.ndarray, channels: Sequence[Channel], force: bool = False
) -> None:
    """Save the values with their wavelengths, as NPY, TIFF or ENVI.

    NPY has no place for wavelengths, so they go into NAME_wavelengths.npy. A TIFF is OME-TIFF, but
    three channels are a colour TIFF unless the name ends in .ome.tif. ENVI is a .hdr and an .img.

        save_cube("cube.ome.tif", picture.values, picture.channels)
    """
    path, suffix = Path(path), check_cube_path(path)
    wavelengths = [channel.wavelength for channel in channels if channel.wavelength is not None]
    wavelengths = wavelengths if len(wavelengths) == len(channels) else []
    if suffix in ENVI_SUFFIXES:
        _save_envi(path, values, channels, wavelengths, force)
    elif suffix in (".tif", ".tiff"):
        _save_tiff(path, values, channels, wavelengths, force)
    else:
        check_output(path, force)
        if wavelengths and suffix == ".npy":
            save_image(
                path.with_stem(f"{path.stem}_wavelengths"), np.array(wavelengths), None, force
            )
        save_image(path, values, force=force)


def _save_tiff(
    path: Path,
    values: np.ndarray,
    channels: Sequence[Channel],
    wavelengths: list[float],
    force: bool,
) -> None:
    import tifffile

    values, planes = values.astype(np.float32), colour_planes(channels)
    with write_output(path, force) as temporary:
        if planes and not path.stem.lower().endswith(".ome"):
            pixels = np.moveaxis(values[..., planes, :, :], -3, -1)
            tifffile.imwrite(temporary, pixels, photometric="rgb", software=MARK)
            return
        each: dict[str, list] = {"Name": [channel.name for channel in channels]}
        if wavelengths:
            each["EmissionWavelength"] = wavelengths
            each["EmissionWavelengthUnit"] = ["nm"] * len(channels)
        facts = {"axes": "ZTCYX"[-values.ndim :], "Channel": each}
        tifffile.imwrite(
            temporary, values, photometric="minisblack", ome=True, metadata=facts, software=MARK
        )


def _save_envi(
    path: Path,
    values: np.ndarray,
    channels: Sequence[Channel],
    wavelengths: list[float],
    force: bool,
) -> None:
    if values.ndim != 3:
        raise ValueError(f"ENVI holds one cube; save this stack as .tif or .npy, not {path}.")
    header, data = (path.with_suffix(suffix) for suffix in ENVI_SUFFIXES)
    content = values.astype("<f4").tobytes()
    # The data file is bare numbers, so it is known as ghostbench's by its header's mark.
    is_ours = (
        data.is_file()
        and is_signed(header)
        and _seal(data.read_bytes()) in header.read_text("utf-8")
    )
    check_output(data, force or is_ours)
    fields = {
        "description": f"{{{MARK}, {_seal(content)}}}",
        "samples": values.shape[2],
        "lines": values.shape[1],
        "bands": values.shape[0],
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": _ENVI_FLOAT32,
        "interleave": "bsq",
        "byte order": 0,
    }
    if all(names := [re.sub(r"[,{}\s]+", " ", channel.name) for channel in channels]) and names:
        fields["band names"] = _envi_list(names)
    if wavelengths:
        fields |= {
            "wavelength units": "Nanometers",
            "wavelength": _envi_list(map(str, wavelengths)),
        }
    lines = ["ENVI", *(f"{name} = {value}" for name, value in fields.items()), ""]
    with write_output(header, force) as new_header, atomic_write(data, force=True) as new_data:
        new_header.write_text("\n".join(lines), "utf-8")
        new_data.write_bytes(content)


def _envi_list(items: Iterable[str]) -> str:
    """One item on a line, since some readers limit a line's length."""
    return "{\n" + ",\n".join(items) + "}"


def _seal(content: bytes) -> str:
    return f"data checksum {zlib.crc32(content):08x}"
