"""Whole scans of the bench programs SPAS and ONE-PIX, whose files say what was shown."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...drivers.protocols import spectral_channels
from . import arrays
from .limits import MAX_TABLE_BYTES, check_file, reading_as
from .series import Series
from .text import decode_file
from .values import without_overflows

_SPAS_DATA, _SPAS_FACTS = "_spectraldata.npz", "_metadata.json"
_ONE_PIX_FILE = re.compile(
    r"(?:spectra|wavelengths|patterns?_order|(?:raw_)?acquisition_parameters|camera_image)_", re.I
)
_ONE_PIX_FAMILIES = {
    "FourierSplit": "fourier",
    "HadamardSplit": "hadamard",
    "Hadamard": "hadamard",
    "HadamardWalshSplit": "walsh-rows",
}


def scan_of(path: Path) -> Path | None:
    """The spectra of the scan that this file belongs to, or that this folder holds alone."""
    if path.is_dir():
        found = [*path.glob(f"*{_SPAS_DATA}"), *path.glob("spectra_*.npy")]
        return scan_of(found[0]) if len(found) == 1 else None
    if path.name.endswith((_SPAS_DATA, _SPAS_FACTS)):
        data, facts = _spas_files(path)
        return data if data.is_file() and facts.is_file() else None
    if _ONE_PIX_FILE.match(path.name) and any(path.parent.glob("pattern*_order_*.npy")):
        return _one_pix_file(path.parent, "spectra_*.npy")
    return None


def read_scan(spectra: Path) -> Series:
    """The readings in a file that `scan_of` found, with the order and the options it implies."""
    return _read_spas(spectra) if spectra.name.endswith(_SPAS_DATA) else _read_one_pix(spectra)


def _spas_files(path: Path) -> tuple[Path, Path]:
    name = path.name.removesuffix(_SPAS_DATA).removesuffix(_SPAS_FACTS)
    return path.with_name(name + _SPAS_DATA), path.with_name(name + _SPAS_FACTS)


def _read_spas(path: Path) -> Series:
    _, facts = _spas_files(path)
    check_file(facts, MAX_TABLE_BYTES)
    with reading_as(facts, "SPAS metadata"):
        parts = {part.get("class_description"): part for part in json.loads(decode_file(facts))}
        prefix, taken = str(parts["Metadata"]["pattern_prefix"]), parts["Acquisition parameters"]
        shown, wavelengths = _numbers(taken["patterns"]), _numbers(taken["wavelengths"])
        sides = [taken.get(f"pattern_dimension_{axis}") for axis in "yx"]
        rows, columns = map(int, sides if all(sides) else re.findall(r"(\d+)x(\d+)", prefix)[0])
        is_masked = len(_numbers(taken.get("mask_index"))) > 0
    in_pairs = len(shown) > 1 and np.array_equal(shown[0::2] + 1, shown[1::2])
    if is_masked or not in_pairs or "walsh" not in prefix.casefold():
        kind = "in a free-form region" if is_masked else f"of {prefix} patterns"
        raise _needs_patterns(f"{path.name} is a SPAS scan {kind}", "pairs of Walsh patterns")
    variables = arrays.read_variables(path)
    spectra = np.asarray(variables[arrays.find_variable(path, variables, "spectral_data", "key")])
    implied = {"patterns": "walsh-rows", "size": (rows, columns), "pairs": True}
    if (repeats := len(spectra) // len(shown)) > 1:
        implied |= {"repeats": repeats, "repeat_order": "whole"}
    # SPAS' older mode counts from 1, so that its patterns are odd and their complements even.
    return _series(path, "a SPAS scan", spectra, wavelengths, shown[0::2] // 2, implied)


def _numbers(text: object) -> np.ndarray:
    """SPAS writes arrays as Python printed them, such as '[np.int32(0), np.int32(1)]'."""
    bare = re.sub(r"np\.\w+", "", str(text))
    return np.array(re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", bare), float)


def _one_pix_file(folder: Path, pattern: str) -> Path:
    found = [path for path in folder.glob(pattern) if not path.name.startswith(".")]
    if len(found) != 1:
        raise ValueError(
            f"{folder} has {len(found)} files named {pattern}; keep each ONE-PIX scan whole, in a "
            "folder of its own."
        )
    return found[0]


def _read_one_pix(path: Path) -> Series:
    def read(pattern: str, reader: Callable[[Path], Any]) -> Any:
        file = _one_pix_file(path.parent, pattern)
        check_file(file, MAX_TABLE_BYTES)
        with reading_as(file, "as ONE-PIX writes it"):
            return reader(file)

    method = read("*cquisition_parameters_*.txt", _one_pix_method)
    if method not in _ONE_PIX_FAMILIES:
        raise _needs_patterns(f"{path.name} is a ONE-PIX {method} scan", "its Split methods")
    family = _ONE_PIX_FAMILIES[method]
    turns = ("posr", "negr", "posim", "negim") if family == "fourier" else ("Hpos", "Hneg")
    places = read("pattern*_order_*.npy", lambda file: _one_pix_places(file, turns))
    side = int(places.max()) + 1
    if family == "fourier":
        order, implied = places - (side // 2, 0), {"split": True}
    else:
        order, implied = places @ (side, 1), {"pairs": True}
    implied = {"patterns": family, "size": (side, side), **implied}
    spectra = np.asarray(arrays.read_variables(path)["array"])
    wavelengths = read("wavelengths_*.npy", lambda file: np.load(file).astype(float).ravel())
    return _series(path, "a ONE-PIX scan", spectra, wavelengths, order, implied)


def _one_pix_method(file: Path) -> str:
    return re.findall(r"(?:Imaging|Acquisition) method *: *(\w+)", decode_file(file))[0]


def _one_pix_places(file: Path, turns: tuple[str, ...]) -> np.ndarray:
    """(a, b) of each group of labels, such as Hpos(a,b) and Hneg(a,b)."""
    labels = np.load(file).astype(str).ravel()
    groups = np.array([re.findall(r"\w+", label) for label in labels]).reshape(-1, len(turns), 3)
    if (groups[..., 0] != turns).any() or (groups[..., 1:] != groups[:, :1, 1:]).any():
        raise ValueError(f"its labels do not come as {', '.join(turns)}")
    return groups[:, 0, 1:].astype(int)


def _needs_patterns(fact: str, known: str) -> ValueError:
    return ValueError(
        f"{fact}, and only {known} are known; copy the file out of its folder, and import its "
        "columns as channels with the file of patterns."
    )


def _series(
    path: Path,
    origin: str,
    spectra: np.ndarray,
    wavelengths: np.ndarray,
    order: np.ndarray,
    implied: dict[str, Any],
) -> Series:
    spectra = spectra.reshape(len(spectra), -1)
    if spectra.shape[1] != len(wavelengths):
        raise ValueError(
            f"{path.name} has spectra of {spectra.shape[1]} values, but the scan lists "
            f"{len(wavelengths)} wavelengths; copy the whole scan again."
        )
    implied = implied | {"order_base": 0, "row_major": True}
    series = Series(path.name, np.empty(0), origin=origin, order=order, implied=implied)
    return series.with_channels(without_overflows(spectra), spectral_channels(wavelengths, ""))
