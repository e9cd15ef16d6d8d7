"""How much an imported file may hold, and the first look at any file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MEGABYTE = 1 << 20
MAX_TABLE_BYTES = 256 * MEGABYTE
MAX_ARRAY_BYTES = 4096 * MEGABYTE
MAX_TABLE_CELLS = 50_000_000
MAX_READINGS = 1 << 22
MAX_PATTERN_VALUES = 1 << 29


def check_file(path: Path, limit: int) -> None:
    if not path.is_file():
        problem = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise ValueError(f"{path} {problem}; check the path.")
    size = path.stat().st_size
    if not size:
        raise ValueError(f"{path.name} is empty; save it again.")
    check_bytes(path, size, limit)


def check_bytes(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(
            f"{path.name} holds {size / MEGABYTE:,.0f} MB, over the limit of "
            f"{limit // MEGABYTE:,} MB for its kind; save only the part you need."
        )


@contextmanager
def reading_as(path: Path, kind: str) -> Iterator[None]:
    """Name the file when a library cannot read it; damaged files raise errors of every type."""
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:
        raise ValueError(
            f"{path.name} is truncated, damaged or not {kind} ({error}); save or copy it again."
        ) from error
