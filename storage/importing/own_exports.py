"""The layout of ghostbench's own NPZ and MAT exports, which the user need not spell out."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..run_export import FORMAT
from .options import ImportOptions


class _Export(NamedTuple):
    readings: str
    patterns: str
    size: tuple[int, int]
    dark: float | None


def with_export_layout(options: ImportOptions, readings: Path | None = None) -> ImportOptions:
    """The options, with what they leave open taken from any export among the files."""
    changes: dict[str, Any] = {}
    if readings and not options.key and (export := _export(readings)):
        changes |= {"key": export.readings, "signed": bool(options.signed)}
        changes |= {"pairs": bool(options.pairs)}
        changes |= {"dark": export.dark} if options.dark is None else {}
    file = options.pattern_file
    if file and (export := _export(file)) and options.patterns_key in (None, export.patterns):
        changes |= {"patterns_key": export.patterns, "pattern_axis": "first"}
        changes |= {"size": options.size or export.size}
        changes |= {"transpose": True} if export.patterns == "A" else {}
    return options.replace(**changes) if changes else options


def _export(path: Path) -> _Export | None:
    # What is wrong with a file that cannot be read is said when its arrays are.
    with suppress(Exception):
        if path.suffix.lower() == ".mat":
            from scipy.io import loadmat

            if loadmat(path, variable_names=["format"])["format"].item() == FORMAT:
                saved = loadmat(path, variable_names=["img", "dark", "dark_measured"])
                return _Export("y", "A", saved["img"].shape, _dark(saved))
        if path.suffix.lower() == ".npz":
            with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                if saved["format"].item() == FORMAT:
                    return _Export("readings", "patterns", saved["image"].shape, _dark(saved))
    return None


def _dark(saved: Any) -> float | None:
    return saved["dark"].item() if saved["dark_measured"].item() else None
