"""MNIST digits from a folder, and their download on request.

The data is by Yann LeCun and Corinna Cortes, under CC BY-SA 3.0.
"""

import gzip
import hashlib
import math
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..common.progress import Progress
from .files import atomic_write

MIRROR = "https://ossci-datasets.s3.amazonaws.com/mnist/"
CREDIT = "MNIST by Yann LeCun and Corinna Cortes, CC BY-SA 3.0"
_MAX_BYTES = 2**30
_BLOCK = 2**16


class _Published(NamedTuple):
    size: int
    sha256: str


FILES = {
    "train-images-idx3-ubyte.gz": _Published(
        9912422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"
    ),
    "train-labels-idx1-ubyte.gz": _Published(
        28881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"
    ),
    "t10k-images-idx3-ubyte.gz": _Published(
        1648877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"
    ),
    "t10k-labels-idx1-ubyte.gz": _Published(
        4542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"
    ),
}


def load_mnist(
    folder: str | Path, split: Literal["train", "test"] = "train"
) -> tuple[np.ndarray, np.ndarray]:
    """Images (count, 28, 28) and labels, as uint8. The files may be gzipped or unpacked."""
    if split not in ("train", "test"):
        raise ValueError(f"MNIST has no split {split!r}; choose train or test.")
    stem = "train" if split == "train" else "t10k"
    images = _read_idx(_require(Path(folder), f"{stem}-images-idx3-ubyte"), dimensions=3)
    labels = _read_idx(_require(Path(folder), f"{stem}-labels-idx1-ubyte"), dimensions=1)
    if len(images) != len(labels):
        raise ValueError(
            f"{folder} has {len(images)} MNIST images but {len(labels)} labels; "
            "download the files again."
        )
    return images, labels


def has_mnist(folder: str | Path) -> bool:
    return _find(Path(folder), "train-images-idx3-ubyte") is not None


def download_mnist(
    folder: str | Path,
    progress: Progress | None = None,
    mirror: str = MIRROR,
) -> Path:
    """Fetch the files that `folder` lacks. Only a file with the published checksum is kept."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    total, done = sum(file.size for file in FILES.values()), 0
    for name, published in FILES.items():
        path = folder / name
        # Fashion-MNIST and others use the same names.
        if path.is_file() and not _is_intact(path.read_bytes(), published):
            raise FileExistsError(
                f"{path} is damaged or not MNIST's; delete it, or download to another folder."
            )
    for name, published in FILES.items():
        path = folder / name
        if not path.is_file():
            content = _fetch(
                mirror + name,
                published.size,
                lambda size, before=done: progress(before + size, total) if progress else None,
            )
            if not _is_intact(content, published):
                raise OSError(
                    f"The download of {name} does not match its checksum; try again, "
                    f"or copy the MNIST files into {folder}."
                )
            with atomic_write(path) as temporary:
                temporary.write_bytes(content)
        done += published.size
    return folder


def _is_intact(content: bytes, published: _Published) -> bool:
    return hashlib.sha256(content).hexdigest() == published.sha256


def _fetch(url: str, size: int, report: Callable[[int], None]) -> bytes:
    from http.client import HTTPException
    from urllib.error import URLError
    from urllib.request import urlopen

    content = bytearray()
    try:
        with urlopen(url, timeout=30) as response:
            while len(content) <= size and (block := response.read(_BLOCK)):
                content += block
                report(min(len(content), size))
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        raise OSError(
            f"Could not download {url} ({error}); check the connection, "
            "or name a folder that holds the MNIST files."
        ) from None
    return bytes(content)


def _find(folder: Path, name: str) -> Path | None:
    # Unpacking on Windows gives the dotted spelling; torchvision keeps its copy under MNIST/raw.
    names = (f"{name}.gz", name, name.replace("-idx", ".idx"))
    places = (folder, folder / "raw", folder / "MNIST" / "raw")
    return next((p / n for p in places for n in names if (p / n).is_file()), None)


def _require(folder: Path, name: str) -> Path:
    if path := _find(folder, name):
        return path
    raise ValueError(
        f"{folder} has no {name}.gz; name the folder with the MNIST files, or download them."
    )


def _read_idx(path: Path, dimensions: int) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            magic, *shape = struct.unpack(f">{dimensions + 1}I", file.read(4 * dimensions + 4))
            if magic == 0x800 + dimensions and math.prod(shape) <= _MAX_BYTES:
                return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape).copy()
    except (gzip.BadGzipFile, zlib.error, EOFError, struct.error, ValueError):
        pass
    raise ValueError(
        f"{path} is cut short, over 1 GiB or not an MNIST file; delete it and download it again."
    )
