"""Save a bench from the editor without losing a file that was written by hand."""

from itertools import count
from pathlib import Path

from ...drivers.bench_config import BenchConfig, bench_text
from ...storage.files import atomic_write
from ...storage.marks import MARK, is_signed
from ...storage.outputs import write_output


def save_edited_bench(config: BenchConfig, path: Path) -> Path | None:
    """The editor keeps no comments, so it first copies a user's own file. Returns that copy."""
    backup = None
    if path.exists() and not is_signed(path):
        names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
        backup = next(name for name in names if not name.exists())
        with atomic_write(backup) as temporary:
            temporary.write_bytes(path.read_bytes())
    with write_output(path, force=True) as temporary:
        temporary.write_text(f"# {MARK}\n{bench_text(config, path)}", encoding="utf-8")
    return backup
