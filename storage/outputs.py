"""Saving what can be made again, such as pictures and tables, without replacing anything else.

Without `force`, such a file replaces only ghostbench's own earlier output, so a command can be
repeated. Runs, datasets and weights cannot be made again so easily; they use `atomic_write`.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..common.errors import name_taken
from .files import PathLike, atomic_write, check_free
from .marks import MARK, is_signed, sign


def check_output(path: PathLike, force: bool = False) -> None:
    """Refuse a path that holds someone else's file, before work is spent on what would go there."""
    path = Path(path)
    check_free(path, force=True)
    if not force and path.exists() and not is_signed(path):
        raise name_taken(
            f"{path} already exists and is not marked as ghostbench's output, so it may be a "
            "measurement or your own work"
        )


@contextmanager
def write_output(path: PathLike, force: bool = False) -> Iterator[Path]:
    """As `atomic_write`. The block puts `marks.MARK` into the file that it makes."""
    check_output(path, force)
    with atomic_write(path, force=True) as temporary:
        yield temporary
        sign(temporary)
        check_output(path, force)


def save_table(
    path: PathLike,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    force: bool = False,
    encoding: str = "utf-8",
) -> None:
    """A CSV file. It can hold no comment, so the mark stands at the top of a last column."""
    with (
        write_output(path, force) as temporary,
        temporary.open("w", encoding=encoding, newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow([*columns, "written_by"])
        writer.writerows([*row, "" if index else MARK] for index, row in enumerate(rows))
