"""Keeps two copies of the program from driving one instrument."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import InstrumentError


@contextmanager
def instrument_lock(identity: str) -> Iterator[None]:
    """The operating system holds the lock, so a crash frees it."""
    import filelock
    import platformdirs

    folder = platformdirs.user_cache_path("ghostbench", ensure_exists=True)
    name = hashlib.sha256(identity.casefold().encode()).hexdigest()[:16]
    lock = filelock.FileLock(folder / f"{name}.lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InstrumentError(
            f"Another copy of ghostbench is using {identity}; close it or disconnect its bench."
        ) from None
    try:
        yield
    finally:
        lock.release()
