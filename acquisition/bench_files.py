"""Save a bench from the editor without losing a file that was written by hand."""

from itertools import count
from pathlib import Path

from ..drivers.bench_config import BenchConfig, bench_text, load_bench
from ..storage.files import atomic_write


def save_edited_bench(config: BenchConfig, path: Path) -> Path | None:
    """The editor keeps no comments, so it first copies a user's own file. Returns that copy."""
    backup = None
    if path.exists() and not _is_as_the_editor_writes(path):
        names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        backup = next(name for name in names if not name.exists())
        with atomic_write(backup) as temporary:
            temporary.write_bytes(path.read_bytes())
    # Not written with `write_output`, whose mark would let a command replace the file unasked.
    with atomic_write(path, force=True) as temporary:
        temporary.write_text(bench_text(config, path), encoding="utf-8")
    return backup


def _is_as_the_editor_writes(path: Path) -> bool:
    try:
        return bench_text(load_bench(path), path) == path.read_text(encoding="utf-8")
    except ValueError:
        return False
