"""MNIST digits from a folder, and their download on request.

The data is by Yann LeCun and Corinna Cortes, under CC BY-SA 3.0.
"""

import gzip
import math
import struct
import zlib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from ..common.progress import Progress

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"
CREDIT = "MNIST by Yann LeCun and Corinna Cortes, CC BY-SA 3.0"
_MAX_BYTES = 2**30
_DAMAGE = gzip.BadGzipFile, zlib.error, EOFError, struct.error, ValueError
_DOWNLOAD_BYTES = 11_594_722  # all four files
FILES = {  # with their SHA-256 checksums
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",  # noqa: E501
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",  # noqa: E501
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}


def load_mnist(
    folder: str | Path, split: Literal["train", "test"] = "train"
) -> tuple[np.ndarray, np.ndarray]:
    """The images (count, 28, 28) and labels of a `split`, from gzipped or unpacked files.

    images, labels = load_mnist("mnist", "test")
    """
    if split not in ("train", "test"):
        raise ValueError(f"MNIST has no split {split!r}; choose train or test.")
    stem = "train" if split == "train" else "t10k"
    images = _read_idx(Path(folder), f"{stem}-images-idx3-ubyte", dimensions=3)
    labels = _read_idx(Path(folder), f"{stem}-labels-idx1-ubyte", dimensions=1)
    if len(images) != len(labels):
        raise ValueError(
            f"{folder} has {len(images)} MNIST images but {len(labels)} labels; "
            "download the files again."
        )
    return images, labels


def has_mnist(folder: str | Path) -> bool:
    """Whether `folder` holds the training images, under any of their usual names."""
    return _find(Path(folder), "train-images-idx3-ubyte") is not None


def download_mnist(
    folder: str | Path, progress: Progress | None = None, mirror: str = MIRROR
) -> Path:
    """Fetch the files that `folder` lacks from `mirror`, and return the folder.

    Only a file with the published checksum is kept. `progress(done, total)` counts bytes.

        images, labels = load_mnist(download_mnist("mnist"))
    """
    import pooch

    folder, done = Path(folder), 0
    for name, checksum in FILES.items():
        # pooch would replace such a file, but Fashion-MNIST and others use the same names.
        if (folder / name).is_file() and pooch.file_hash(str(folder / name)) != checksum:
            raise FileExistsError(
                f"{folder / name} is damaged or not MNIST's; delete it, or use another folder."
            )

    def count(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(min(done, _DOWNLOAD_BYTES), _DOWNLOAD_BYTES)

    pooch.get_logger().setLevel("WARNING")
    # At the end of each file, pooch resets its bar and counts the whole file once more.
    bar: Any = SimpleNamespace(update=count, reset=lambda: count(-bar.total), close=lambda: None)
    for name, checksum in FILES.items():
        try:
            pooch.retrieve(mirror + name, checksum, name, folder, progressbar=bar)
        except (OSError, ValueError) as error:
            raise OSError(
                f"Could not download {name} ({error}); try again, or copy the MNIST files into "
                f"{folder}."
            ) from None
    count(_DOWNLOAD_BYTES)
    return folder


def _find(folder: Path, name: str) -> Path | None:
    # Unpacking on Windows gives the dotted spelling; torchvision keeps its copy under MNIST/raw.
    names = (f"{name}.gz", name, name.replace("-idx", ".idx"))
    places = (folder, folder / "raw", folder / "MNIST" / "raw")
    return next((p / n for p in places for n in names if (p / n).is_file()), None)


def _read_idx(folder: Path, name: str, dimensions: int) -> np.ndarray:
    """An IDX file is a type code and the length of each axis, as 32-bit numbers, then the bytes."""
    if not (path := _find(folder, name)):
        raise ValueError(
            f"{folder} has no {name}.gz; name the folder with the MNIST files, or download them."
        )
    opener = gzip.open if path.suffix == ".gz" else open
    with suppress(*_DAMAGE), opener(path, "rb") as file:
        code, *shape = struct.unpack(f">{dimensions + 1}I", file.read(4 * dimensions + 4))
        if code == 0x800 + dimensions and math.prod(shape) <= _MAX_BYTES:
            return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape).copy()
    raise ValueError(
        f"{path} is cut short, over 1 GiB or not an MNIST file; delete it and download it again."
    )
