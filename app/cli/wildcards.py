"""Wildcards in lists of files, which the shells of Windows leave to the program."""

import argparse
import glob
from pathlib import Path
from typing import Any


class WithWildcards(argparse.Action):
    """Stores a list of paths, with each `*` and `?` replaced by the files that match."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        setattr(namespace, self.dest, [match for path in values for match in _matches(path)])


def _matches(path: Path) -> list[Path]:
    if path.exists():
        return [path]
    from ...storage.image_folder import natural_key

    # Brackets are ordinary in file names. Unlike Path.glob, this skips hidden files, as shells do.
    found = glob.glob(str(path).replace("[", "[[]"))  # noqa: PTH207
    return sorted(map(Path, found), key=natural_key) or [path]
