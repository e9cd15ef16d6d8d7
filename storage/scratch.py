"""Hidden folders in which a file is made before it gets its name.

A writer holds a lock beside its folder, from before it makes the folder until it has removed it.
The system frees the lock when the writer dies, so a folder whose lock is free is a leftover.
"""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_SCRATCH_NAME = re.compile(r"\..+\.[0-9a-f]{8}\.partial")
# Timeout is an OSError, and some network disks cannot lock at all.
_NO_LOCK = OSError, NotImplementedError


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which goes again with all that it holds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_leftovers(path.parent)
    # On Windows, what is made in a folder from tempfile stays readable by its owner alone.
    folder = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    with ExitStack() as cleanup:
        # Where locks fail, nobody else can take this one either, so the folder is still safe.
        with suppress(*_NO_LOCK):
            cleanup.enter_context(holding(folder.with_suffix(".lock")))
        folder.mkdir()
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def remove_leftovers(directory: Path) -> None:
    """Clear the scratch folders of writers that were killed."""
    for folder in directory.glob(".*.partial"):
        if _SCRATCH_NAME.fullmatch(folder.name):
            with suppress(*_NO_LOCK), holding(folder.with_suffix(".lock")):
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def holding(lock_path: Path, patience: float = 0) -> Iterator[None]:
    """Hold a lock whose file goes afterwards. Raises TimeoutError after `patience` seconds."""
    from filelock import FileLock

    with FileLock(lock_path, timeout=patience, thread_local=False):
        try:
            yield
        finally:
            # While it is held, so that nobody else's lock is removed. Windows does it on release.
            with suppress(OSError):
                lock_path.unlink()
