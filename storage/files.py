"""Writing files so that a crash or a full disk never damages what was there."""

import errno
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..common.errors import name_taken
from .scratch import scratch_folder

PathLike = str | os.PathLike[str]

RUN_SUFFIXES = (".h5", ".hdf5")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_REMEDIES = {
    errno.ENOSPC: "the disk is full; free some space and try again",
    errno.EDQUOT: "your disk quota is used up; free some space and try again",
    errno.EROFS: "the disk is read-only; choose another folder",
    errno.EACCES: "it is read-only or open in another program; close that or choose another place",
    errno.EPERM: "it is read-only or open in another program; close that or choose another place",
    errno.ENOTDIR: "a part of its path is a file; choose another folder",
    errno.EEXIST: "a part of its path is a file; choose another folder",
}


def safe_name(text: str) -> str:
    """Any text as a part of a file name that every system accepts; empty if nothing is left."""
    name = re.sub(r"[^\w.+-]+", "_", text)[:48].strip("._-")
    return f"_{name}" if _WINDOWS_DEVICES.match(name) else name


def check_free(path: Path, force: bool = False) -> None:
    """Refuse a path that is taken, before work is spent on what would go there."""
    if sys.platform == "win32" and _WINDOWS_DEVICES.match(path.name):
        raise OSError(f"Windows keeps the name {path.name} for a device; choose another name.")
    if path.is_dir():
        raise OSError(f"{path} is a folder; give the name of a file.")
    if path.exists() and not force:
        raise name_taken(f"{path} already exists")


def check_new_run(path: Path, force: bool = False) -> None:
    """As `check_free`. Under any other ending, lists and exports of its folder would miss a run."""
    check_free(path, force)
    if path.suffix.lower() not in RUN_SUFFIXES:
        raise ValueError(f"A run's name ends in .h5; write {path}.h5.")


@contextmanager
def explaining_write_errors(path: Path) -> Iterator[None]:
    """Reword the system's errors as one sentence about `path`, with a remedy."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        reason = _REMEDIES.get(error.errno, f"{error.strerror}; check the disk and the folder")
        raise OSError(f"Cannot write {path}: {reason}.") from error


@contextmanager
def atomic_write(path: PathLike, force: bool = False) -> Iterator[Path]:
    """Yield a temporary path of the same name, which becomes `path` if the block succeeds.

    The block makes a file there or, for a `path` that is free, a folder.
    """
    target = Path(path)
    with explaining_write_errors(target):
        check_free(target, force)
        resolved = target.resolve()
        # A folder of its own hides the file from listings and lets it keep its suffix.
        with scratch_folder(resolved) as folder:
            temporary = folder / resolved.name
            yield temporary
            if temporary.is_file():
                with temporary.open("r+b") as file:
                    os.fsync(file.fileno())
            check_free(target, force)
            move(temporary, resolved)


def move(source: Path, target: Path) -> None:
    # Windows refuses while a reader or a virus scanner has either file open.
    for wait in (0.02, 0.1, 0.3, 0.6):
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(wait)
    source.replace(target)
