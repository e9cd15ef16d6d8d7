"""Saving what can be made again, such as pictures and tables, without replacing anything else.

Without `force`, such a file replaces only ghostbench's own earlier output, so a command can be
repeated. Runs, datasets and weights cannot be made again so easily; they use `atomic_write`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .files import PathLike, atomic_write, check_free
from .marks import is_signed, sign


def check_output(path: PathLike, force: bool = False) -> None:
    """Refuse a path that holds someone else's file, before work is spent on what would go there."""
    path = Path(path)
    check_free(path, force=True)
    if not force and path.exists() and not is_signed(path):
        raise FileExistsError(
            f"{path} is not as ghostbench wrote it, and may be a measurement or your own work; "
            "choose another name or use --force."
        )


@contextmanager
def write_output(path: PathLike, force: bool = False) -> Iterator[Path]:
    """As `atomic_write`. The block puts `marks.MARK` into the file that it makes."""
    check_output(path, force)
    with atomic_write(path, force=True) as temporary:
        yield temporary
        sign(temporary)
        check_output(path, force)
