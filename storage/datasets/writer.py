"""Stream samples into a dataset, which appears under its name only when it is complete."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from ...common.messages import Message
from ..files import atomic_write, check_free, explaining_write_errors, move
from ..scratch import scratch_folder
from .formats import format_module, format_of
from .images_format import is_only_an_export
from .layout import Batch, Column, Description, Header, check_size


def write_dataset(
    path: str | Path, header: Header, batches: Iterable[Batch], force: bool = False
) -> Path:
    """Write `header.count` samples in the format that the ending of `path` names.

    Each of `batches` maps the column names to some samples. `force` replaces an earlier export.

        write_dataset("set.h5", Header(patterns, len(readings)), [{"readings": readings}])
    """
    path = Path(path)
    name = format_of(path)
    check_destination(path, force)
    stored = header.patterns.to_stored()[1].values()
    check_size(path, header.count, [array.shape for array in stored])
    with (_atomic_folder if name == "images" else atomic_write)(path, force) as temporary:
        batches = iter(batches)
        if (first := next(batches, None)) is None:
            raise ValueError("There are no samples to export; choose at least one run.")
        columns = {name: Column(a.dtype, a.shape[1:]) for name, a in first.items()}
        if name != "images":
            _check_room(path, header.count * sum(c.nbytes for c in columns.values() if c.shape))
        checked = _checked(chain([first], batches), header.count, columns)
        format_module(name).write(temporary, Description(header, columns), checked)
    return path


def check_destination(path: Path, force: bool = False) -> None:
    """Refuse a name that is taken or names no format, before work is spent on it."""
    if format_of(path) != "images":
        check_free(path, force)
    elif path.exists() and not (path.is_dir() and not any(path.iterdir())):
        # Replacing a folder deletes what it holds, so it must hold an export and nothing else.
        if not is_only_an_export(path):
            raise FileExistsError(
                f"{path} already exists and holds other files; choose a new name."
            )
        if not force:
            raise FileExistsError(
                Message("{path} already exists; choose another name[ or use {force}].", path=path)
            )


@contextmanager
def _atomic_folder(path: Path, force: bool) -> Iterator[Path]:
    """Unlike `atomic_write`, this can replace a folder."""
    target = path.resolve()
    with explaining_write_errors(path), scratch_folder(target) as scratch:
        new, old = scratch / "new", scratch / "old"
        yield new
        check_destination(path, force)
        try:
            if target.exists():
                move(target, old)
            move(new, target)
        finally:
            if old.exists() and not target.exists():
                move(old, target)


def _check_room(path: Path, needed: int) -> None:
    free = shutil.disk_usage(path.absolute().parent).free
    if needed > free:
        raise OSError(
            f"{path.name} needs {needed / 1e6:,.0f} MB but its disk has {free / 1e6:,.0f} MB "
            "free; make room, or export fewer samples or images."
        )


def _checked(batches: Iterable[Batch], count: int, columns: dict[str, Column]) -> Iterator[Batch]:
    """A short or ragged column would pair readings with the wrong pictures."""
    written = 0
    for batch in batches:
        size = len(batch["readings"])
        expected = {name: (size, *column.shape) for name, column in columns.items()}
        if {name: values.shape for name, values in batch.items()} != expected:
            raise ValueError("The samples differ in their columns or sizes; export them apart.")
        written += size
        if written > count:
            break
        yield batch
    if written != count:
        raise ValueError(f"The number of samples changed from {count} on the way; export again.")
