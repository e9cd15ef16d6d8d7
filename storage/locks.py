"""One writer per run. The system frees the lock when its process dies."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .files import explaining_write_errors
from .scratch import holding, remove_leftovers

_PATIENCE = 0.5  # seconds; readers hold the lock for an instant to see if a scan is alive


def _lock_path(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(f".{path.name}.lock")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Be the only writer of `path`, or raise OSError."""
    with ExitStack() as held:
        with explaining_write_errors(path):
            try:
                held.enter_context(holding(_lock_path(path), _PATIENCE))
            except TimeoutError:
                raise OSError(f"{path} is being written by a scan; stop that scan first.") from None
        remove_leftovers(path.resolve().parent)
        yield


def has_writer(path: Path) -> bool:
    from filelock import FileLock, Timeout

    if not _lock_path(path).exists():
        return False
    try:
        with FileLock(_lock_path(path), timeout=0.02, poll_interval=0.005):
            return False
    except OSError as error:
        return isinstance(error, Timeout)
