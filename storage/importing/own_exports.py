"""The layout of ghostbench's own NPZ and MAT exports, which the user need not spell out."""

from pathlib import Path
from typing import Any

from ..earlier_exports import peek
from ..run_export import FORMAT
from .options import ImportOptions

# What each kind of export calls its readings, its patterns and its picture.
_NAMES = {".mat": ("y", "A", "img"), ".npz": ("readings", "patterns", "image")}


def with_export_layout(options: ImportOptions, readings: Path | None = None) -> ImportOptions:
    """The options, with what they leave open taken from any export among the files."""
    changes: dict[str, Any] = {}
    if readings and not options.key and (names := _names_in_export(readings)):
        changes |= {"key": names[0], "signed": bool(options.signed), "pairs": bool(options.pairs)}
        saved = peek(readings, "dark", "dark_measured")
        if options.dark is None and saved.get("dark_measured"):
            changes["dark"] = saved["dark"].item()
    file = options.pattern_file
    if file and (names := _names_in_export(file)) and options.patterns_key in (None, names[1]):
        _, key, picture = names
        changes |= {"patterns_key": key, "pattern_axis": "first"}
        changes["transpose"] = options.transpose or key == "A"
        if not options.size and (saved := peek(file, picture)):
            changes["size"] = saved[picture].shape
    return options.replace(**changes) if changes else options


def _names_in_export(path: Path) -> tuple[str, str, str] | None:
    names = _NAMES.get(path.suffix.lower())
    return names if names and FORMAT in str(peek(path, "format")) else None
