"""Ask where to save a file."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import QFileDialog, QWidget


class SaveTarget(NamedTuple):
    path: Path
    force: bool
    """The user agreed to replace the file that is there."""


def ask_where_to_save(
    parent: QWidget, title: str, suggested: Path, formats: dict[str, str]
) -> SaveTarget | None:
    """`formats` gives each kind of file its suffix, which is added if the name has none of them.

    Returns None if the user cancels. Raises FileExistsError if the longer name is taken.
    """
    filters = {f"{kind} (*{suffix})": suffix for kind, suffix in formats.items()}
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower().replace(".tiff", ".tif") not in formats.values():
        path = path.with_name(path.name + filters.get(chosen, next(iter(formats.values()))))
        # The dialog asked only about the name as it was typed.
        if path.exists():
            raise FileExistsError(f"{path} already exists; pick it by name to replace it.")
    return SaveTarget(path, force=path.exists())
