"""The layout of ghostbench's own NPZ and MAT exports, which the user need not spell out."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...drivers.protocols import Channel
from ..earlier_exports import peek
from ..run_export import FORMAT
from .limits import reading_as
from .options import ImportOptions
from .series import Series
from .values import without_overflows

# What each kind of export calls its readings, its patterns and its picture.
_NAMES = {".mat": ("y", "A", "img"), ".npz": ("readings", "patterns", "image")}


def with_export_layout(options: ImportOptions, readings: Path | None = None) -> ImportOptions:
    """The options, with what they leave open taken from any export among the files."""
    changes: dict[str, Any] = {}
    if readings and not options.key and (names := _names_in_export(readings)):
        changes |= {"signed": bool(options.signed), "pairs": bool(options.pairs)}
        changes |= {"key": names[0]} if options.column else {}
    file = options.pattern_file
    if file and (names := _names_in_export(file)) and options.patterns_key in (None, names[1]):
        _, key, picture = names
        changes |= {"patterns_key": key, "pattern_axis": "first"}
        changes["transpose"] = options.transpose or key == "A"
        if not options.size and (saved := peek(file, picture)):
            # Channels come last in a MAT file, and first in an NPZ file.
            shape = saved[picture].shape
            changes["size"] = shape[:2] if key == "A" else shape[-2:]
    return options.replace(**changes) if changes else options


def read_export(path: Path, options: ImportOptions) -> Series | None:
    """An export's readings with their unit, channels and dark level, unless a part is asked for."""
    if options.key or options.column or not (names := _names_in_export(path)):
        return None
    saved = peek(path, names[0], "unit", "channels", "dark", "dark_measured", "pixel_size")
    with reading_as(path, "a run that ghostbench exported"):
        readings = without_overflows(saved[names[0]])
        listed = json.loads(saved["channels"].item()) if "channels" in saved else []
        dark = np.ravel(saved["dark"]).tolist() if saved["dark_measured"] else []
        series = Series(path.name, np.empty(0), "".join(saved["unit"].flat), dark=dark)
        if "pixel_size" in saved:
            series = replace(series, pixel_size=saved["pixel_size"].item())
        channels = [Channel(**channel) for channel in listed]
        return series.with_channels(readings.reshape(len(readings), -1), channels)


def _names_in_export(path: Path) -> tuple[str, str, str] | None:
    names = _NAMES.get(path.suffix.lower())
    return names if names and FORMAT in str(peek(path, "format")) else None
