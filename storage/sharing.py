"""Writing in place to a file that other programs may read meanwhile, but not write."""

import io
import mmap
import os
import sys
from contextlib import suppress
from pathlib import Path


def open_for_recording(path: Path) -> io.FileIO:
    """Until it is closed, HDF5 opens the file for reading only, in every program.

    One that had it open for writing would, on closing, put back the size that it first found.
    """
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        access, share_reading = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, 1
        handle = _winapi.CreateFile(
            str(path), access, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        return io.FileIO(msvcrt.open_osfhandle(handle, os.O_NOINHERIT), "r+")

    import fcntl

    file = io.FileIO(path, "r+")
    # HDF5 takes this lock to read, and an exclusive one to write. Some disks have no locks.
    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        try:
            os.pwrite(file.fileno(), os.pread(file.fileno(), 1, 0), 0)
        except PermissionError:
            # On a Windows share, the lock bars its holder from writing too.
            fcntl.flock(file, fcntl.LOCK_UN)
    return file


def write_at(file: io.FileIO, offset: int, data: bytes | memoryview) -> None:
    try:
        file.seek(offset)
        rest = memoryview(data)
        while rest:
            rest = rest[file.write(rest) :]
    except PermissionError:
        if sys.platform != "win32":
            raise
        # There, the lock of an HDF5 reader bars all writes but those to a mapping of the file.
        with mmap.mmap(file.fileno(), offset + len(data)) as mapping:
            mapping[offset:] = data
            mapping.flush()


def lengthen(file: io.FileIO, size: int) -> None:
    if size <= os.fstat(file.fileno()).st_size:
        return
    if sys.platform == "win32":
        # There, `truncate` writes zeros, which a reader's lock bars.
        mmap.mmap(file.fileno(), size).close()
    else:
        file.truncate(size)
