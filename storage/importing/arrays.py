"""The numeric variables of NPY, NPZ, MAT, HDF5, JSON, TDMS and WAV files. None is unpickled."""

import json
import math
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from .cells import is_missing
from .limits import MAX_ARRAY_BYTES, MAX_TABLE_BYTES, check_bytes, check_file, reading_as

SUFFIXES = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".json", ".tdms", ".wav")
_MOST_SETTINGS = 16  # numbers in a list that also holds text
# A cell array is a list of its cells.
Variable = np.ndarray | list[np.ndarray]


def read_variables(path: Path) -> dict[str, Variable]:
    """Variables by name, with struct fields as `struct.field`. Single numbers are left out."""
    suffix = path.suffix.lower()
    check_file(path, MAX_TABLE_BYTES if suffix == ".json" else MAX_ARRAY_BYTES)
    described = f"a plain {suffix[1:].upper()} file"
    with reading_as(path, described):
        unpacked = _unpacked_size(path, suffix)
    check_bytes(path, unpacked, MAX_ARRAY_BYTES)
    with reading_as(path, described), warnings.catch_warnings(action="ignore"):
        variables = dict(_flatten("", _load(path, suffix)))
    if not variables:
        raise ValueError(
            f"{path.name} holds no array of real numbers; save plain numeric arrays, not objects, "
            "tables or text."
        )
    return variables


def find_variable(path: Path, names: Collection[str], key: str, setting: str) -> str:
    """`key`, given for `setting`, is a whole name or the last part of just one."""
    wanted = key.replace("/", ".").strip(".")
    found = [name for name in names if name == wanted] or [
        name for name in names if f".{name}".casefold().endswith(f".{wanted}".casefold())
    ]
    if len(found) != 1:
        problem = "several variables" if found else "no array named"
        raise SettingError(
            f"{path.name} has {problem} {key!r}; "
            + Message(f"set {{{setting}}} to one of {{names}}.", names=", ".join(found or names))
        )
    return found[0]


def describe(variables: dict[str, Variable]) -> str:
    return ", ".join(
        f"{name} ({len(value)} cells)"
        if isinstance(value, list)
        else f"{name} ({' x '.join(map(str, value.shape))})"
        for name, value in list(variables.items())[:12]
    )


def _unpacked_size(path: Path, suffix: str) -> int:
    if suffix in (".npy", ".json", ".tdms", ".wav"):
        return 0
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    import h5py

    if suffix == ".mat" and not h5py.is_hdf5(path):
        widths = {"double": 8, "single": 4, "int64": 8, "int32": 4, "uint16": 2, "sparse": 8}
        return sum(math.prod(shape) * widths.get(kind, 1) for _, shape, kind in _mat_arrays(path))
    with h5py.File(path) as file:
        return sum(dataset.nbytes for dataset in _datasets(file).values())


def _mat_arrays(path: Path) -> Iterator[tuple[str, tuple[int, ...], str]]:
    """The name, shape and class of each variable but the objects, which have no shape."""
    from scipy.io.matlab import matfile_version, varmats_from_mat, whosmat

    with path.open("rb") as file:
        is_v5 = matfile_version(file)[0] == 1
        for part in [part for _, part in varmats_from_mat(file)] if is_v5 else [file]:
            with suppress(TypeError):
                yield from whosmat(part)


def _plain_names(path: Path) -> list[str]:
    """The variables of a MAT v7.3 file but the objects, which are stored as a few handles."""
    import h5py

    with h5py.File(path) as file:
        names = [name for name in map(str, file) if not name.startswith("#")]
        return [name for name in names if "MATLAB_object_decode" not in file[name].attrs]


def _datasets(file: Any) -> dict[str, Any]:
    """An HDF5 file's arrays, unread, with dots between the names of their groups."""
    names: list[str] = []
    file.visit(names.append)
    return {name.replace("/", "."): file[name] for name in names if hasattr(file[name], "dtype")}


def _load(path: Path, suffix: str) -> dict[str, Any]:
    if suffix == ".npy":
        # Mapping first checks the length that the header promises, before any memory is taken.
        return {"array": np.array(np.lib.format.open_memmap(path, mode="r"))}
    if suffix == ".json":
        loaded = _with_arrays(json.loads(path.read_bytes()))
        return loaded if isinstance(loaded, dict) else {"array": loaded}
    if suffix == ".npz":
        return dict(_plain_members(path))
    if suffix == ".wav":
        from scipy.io import wavfile

        samples = wavfile.read(path)[1]
        # Only 8-bit sound is stored without a sign.
        return {"array": samples - 128.0 if samples.dtype == np.uint8 else samples}
    if suffix == ".tdms":
        from nptdms import TdmsFile

        groups = TdmsFile.read(path).groups()
        return {group.name: {one.name: one[:] for one in group.channels()} for group in groups}
    import h5py

    if suffix == ".mat":
        from pymatreader import read_mat

        names = _plain_names(path) if h5py.is_hdf5(path) else [n for n, *_ in _mat_arrays(path)]
        return {name: value for name, value in read_mat(path, names).items() if name[:2] != "__"}
    with h5py.File(path) as file:
        return {name: data[()] for name, data in _datasets(file).items()}


def _with_arrays(value: Any) -> Any:
    """JSON with its lists of numbers as arrays. A list of records gives an array for each field."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {name: [record.get(name) for record in value] for name in value[0]}
    if isinstance(value, dict):
        return {name: _with_arrays(inner) for name, inner in value.items()}
    if isinstance(value, list):
        value = [None if isinstance(item, str) and is_missing(item) else item for item in value]
    try:
        array = np.array(value, float)
    except ValueError, TypeError:
        # Passing over readings with one spoilt value would leave another list to be taken for them.
        items = value if isinstance(value, list) else []
        if sum(isinstance(item, int | float) for item in items) > _MOST_SETTINGS:
            raise
        return None
    return None if np.isnan(array).all() else array


def _plain_members(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A pickled dict of settings beside the readings is passed over, not a reason to refuse."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        for name in archive.files:
            try:
                yield name, archive[name]
            except ValueError as error:
                if "pickle" not in str(error):
                    raise


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Variable]]:
    """Each numeric array or cell array within `value`, with its dotted name."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.ravel(order="F"))
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _flatten(f"{name}.{field}" if name else field, inner)
    elif isinstance(value, list):
        yield from _flatten_cells(name, value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 1:
        yield name, value.squeeze()


def _flatten_cells(name: str, cells: list[Any]) -> Iterator[tuple[str, Variable]]:
    plain = [np.empty(0) if cell is None else cell for cell in cells]
    numeric = all(isinstance(cell, np.ndarray | np.number | int | float) for cell in plain)
    arrays = [np.asarray(cell).squeeze() for cell in plain] if numeric else []
    if not arrays or any(array.dtype.kind not in "biuf" for array in arrays):
        for number, cell in enumerate(cells, 1):
            yield from _flatten(f"{name}.{number}", cell)
    elif all(array.size <= 1 for array in arrays):
        yield name, np.array([array.item() if array.size else np.nan for array in arrays], float)
    else:
        yield name, arrays
