"""What a function that writes files returns."""

from pathlib import Path
from typing import NamedTuple


class Saved(NamedTuple):
    """The files that were written. It prints as its `summary`, which is for the user."""

    paths: list[Path]
    summary: str
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return self.summary
