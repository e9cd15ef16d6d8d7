"""The run file's layout, which docs/run-files.md describes."""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from ..drivers.protocols import Channel
from ..reconstruction import Orientation, PatternSet, restore_patterns
from ..reconstruction.bench_model.repairs import Repair
from .exposures import Kind, from_stored
from .journal import read_journal
from .json_text import to_json
from .run import Run

FORMAT = "ghostbench-run"
VERSION = 3
MAX_ARRAY_BYTES = 16 * 2**30
TABLE = "exposures"
TABLE_CHECKSUM = "crc32"
"""An attribute of a table that grew during a scan, and so cannot carry HDF5's own checksums."""

_TEXT_FIELDS = ("source", "unit", "label", "notes", "object_id", "status")
_JSON_FIELDS = (
    "plan",
    "instruments",
    "events",
    "field",
    "pixel_size",
    "frame_index",
    "virtual",
    "given_noise",
    "orientation",
)
_ARRAY_FIELDS = ("truth", "scene", "flat_field")
_REPAIR_ARRAYS = "missing", "gains", "background", "memory", "response"
_OWN_ITEMS = (TABLE, "patterns", "repairs", *_ARRAY_FIELDS)
# h5py holds the GIL, so large arrays pass through it a slab at a time.
_SLAB_BYTES = 2**20


class _Refusal(ValueError):
    """A complete message, which is not to be reworded as damage."""


def encode_run(run: Run) -> memoryview:
    """The bytes of a run file. Built in memory, since HDF5 does not survive a full disk."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(attributes(run))
        _write_array(file, TABLE, run.raw)
        write_arrays(file, run)
    return buffer.getbuffer()


def attributes(run: Run) -> dict[str, Any]:
    marks = {"format": FORMAT, "format_version": VERSION, "started": run.started.isoformat()}
    channels = {"channels": to_json([channel._asdict() for channel in run.channels])}
    return marks | channels | attribute_texts(run, _TEXT_FIELDS + _JSON_FIELDS)


def attribute_texts(run: Run, names: Iterable[str]) -> dict[str, str]:
    def text(name: str) -> str:
        if name in _JSON_FIELDS:
            return to_json(getattr(run, name))
        # HDF5 strings end at a NUL and hold valid UTF-8 only.
        return getattr(run, name).replace("\0", "").encode(errors="replace").decode()

    return {name: text(name) for name in names}


def write_arrays(file: h5py.File, run: Run) -> None:
    """All but the table of exposures, and what other programs added to the run's earlier file."""
    for name in _ARRAY_FIELDS:
        if getattr(run, name) is not None:
            _write_array(file, name, np.asarray(getattr(run, name)))
    _write_patterns(file.create_group("patterns"), run.planned_patterns)
    repairs = file.create_group("repairs")
    for index, repair in enumerate(run.repairs):
        group = repairs.create_group(str(index))
        group.attrs.update(
            kind=repair.kind, shift=repair.shift, start=repair.start, offset=repair.offset
        )
        if repair.stop is not None:
            group.attrs["stop"] = repair.stop
        for name in _REPAIR_ARRAYS:
            _write_array(group, name, getattr(repair, name))
    if run.path:
        # A file that is gone, or now holds another run, has nothing to hand on.
        with suppress(OSError, ValueError), open_run(run.path) as earlier:
            if earlier.started == run.started:
                earlier.copy_additions(file)


def _write_patterns(group: h5py.Group, patterns: PatternSet) -> None:
    description, arrays = patterns.to_stored()
    group.attrs.update(description=to_json(description), shape=patterns.shape)
    group.attrs.update(family=patterns.family, checksum=patterns.checksum)
    for name, array in arrays.items():
        _write_array(group, name, np.asarray(array))


def _slab_rows(shape: tuple[int, ...], dtype: np.dtype) -> int:
    return max(1, _SLAB_BYTES // (int(np.prod(shape[1:])) * dtype.itemsize))


def _write_array(group: h5py.Group, name: str, array: np.ndarray) -> None:
    if not array.size or not array.ndim:
        group[name] = array
        return
    step = min(len(array), _slab_rows(array.shape, array.dtype))
    step = -(-len(array) // -(-len(array) // step))  # equal slabs, so that the last is not padding
    dataset = group.create_dataset(
        name, array.shape, array.dtype, chunks=(step, *array.shape[1:]), fletcher32=True
    )
    for start in range(0, len(array), step):
        dataset[start : start + step] = array[start : start + step]


def _read_array(dataset: Any) -> np.ndarray:
    if dataset.external or dataset.is_virtual or dataset.dtype.hasobject:
        raise ValueError(f"{dataset.name} is not a plain array")
    if dataset.nbytes > MAX_ARRAY_BYTES:
        raise ValueError(f"{dataset.name} is over the limit of {MAX_ARRAY_BYTES >> 30} GiB")
    if not dataset.size or not dataset.ndim:
        return np.asarray(dataset[()])
    array = np.empty(dataset.shape, dataset.dtype)
    step = dataset.chunks[0] if dataset.chunks else _slab_rows(array.shape, array.dtype)
    for start in range(0, len(array), step):
        array[start : start + step] = dataset[start : start + step]
    return array


def _text(attribute: object) -> str:
    """Other programs often store text at a fixed length, which h5py returns as bytes."""
    return attribute.decode(errors="replace") if isinstance(attribute, bytes) else str(attribute)


class RunReader:
    """The parts of an open run file, read on demand."""

    def __init__(self, stream: BinaryIO, file: Any) -> None:
        self._stream, self._file = stream, file

    @property
    def has_journal(self) -> bool:
        """Whether an earlier release left rows here that other HDF5 programs do not see."""
        return "journal_offset" in self._file.attrs

    @property
    def started(self) -> datetime:
        return datetime.fromisoformat(_text(self._file.attrs["started"]))

    def copy_additions(self, target: h5py.File) -> None:
        """Copy the top-level attributes, datasets and groups that are not part of the format."""
        file = self._file
        for name in set(file.attrs) - {*target.attrs, "journal_offset"}:
            target.attrs.create(name, file.attrs[name], dtype=file.attrs.get_id(name).dtype)
        for name in set(file) - set(_OWN_ITEMS):
            link = file.get(name, getlink=True)
            if isinstance(link, h5py.HardLink):
                file.copy(name, target)
            else:
                target[name] = link

    def record(self) -> dict[str, Any]:
        """The table and the small fields of the Run."""
        attrs = self._file.attrs
        fields: dict[str, Any] = {name: _text(attrs[name]) for name in _TEXT_FIELDS}
        fields |= {name: json.loads(attrs[name]) for name in _JSON_FIELDS if name in attrs}
        fields["started"] = self.started
        fields["channels"] = tuple(
            Channel(str(one["name"]), str(one.get("unit", "")), one.get("wavelength"))
            for one in json.loads(attrs.get("channels", "[]"))
        )
        raw = self._table()
        if self.has_journal:
            journal = read_journal(self._stream, int(attrs["journal_offset"]))
            raw = np.concatenate([raw, from_stored(journal.rows)])
            fields["events"] += journal.events
            fields |= journal.changes
        fields["orientation"] = Orientation(**fields.get("orientation") or {})
        fields["field"] = tuple(fields["field"]) if fields["field"] else None
        shown = raw["pattern"][raw["kind"] == int(Kind.PATTERN)]
        if len(shown) and not 0 <= shown.min() <= shown.max() < self.pattern_outline()[1][0]:
            raise ValueError("its table names patterns that it does not hold")
        return fields | {"raw": raw}

    def _table(self) -> np.ndarray:
        dataset = self._file[TABLE]
        stored, checksum = _read_array(dataset), dataset.attrs.get(TABLE_CHECKSUM)
        if checksum is not None and zlib.crc32(stored.view(np.uint8).data) != checksum:
            raise _Refusal(
                f"{self._stream.name} is damaged: its readings do not match their checksum. Copy "
                f"it again or, if you edited them, delete their attribute {TABLE_CHECKSUM}."
            )
        return from_stored(stored)

    def pattern_outline(self) -> tuple[str, tuple[int, int, int]]:
        """The family and (count, rows, columns), without reading the patterns."""
        attrs = self._file["patterns"].attrs
        count, rows, columns = map(int, attrs["shape"])
        return _text(attrs["family"]), (count, rows, columns)

    def contents(self) -> dict[str, Any]:
        checksum = _text(self._file["patterns"].attrs["checksum"])
        return {"checksum": checksum, "has_truth": "truth" in self._file}

    def patterns(self) -> PatternSet:
        group = self._file["patterns"]
        arrays = {name: _read_array(dataset) for name, dataset in group.items()}
        return restore_patterns(json.loads(group.attrs["description"]), arrays)

    def images(self) -> dict[str, Any]:
        return {name: _read_array(self._file[name]) for name in _ARRAY_FIELDS if name in self._file}

    def repairs(self) -> tuple[Repair, ...]:
        groups = self._file["repairs"]
        return tuple(
            Repair(
                _text(group.attrs["kind"]),
                int(group.attrs["shift"]),
                int(group.attrs["start"]),
                offset=float(group.attrs["offset"]),
                stop=int(group.attrs["stop"]) if "stop" in group.attrs else None,
                **{name: _read_array(group[name]) for name in _REPAIR_ARRAYS if name in group},
            )
            for group in (groups[str(index)] for index in range(len(groups)))
        )


@contextmanager
def open_run(path: Path) -> Iterator[RunReader]:
    """Open a run file; whatever is wrong with it becomes one sentence."""
    foreign = f"{path} is not a ghostbench run; bring other data in with `ghostbench import`."
    if not path.is_file():
        raise FileNotFoundError(f"There is no run file at {path}; check the name.")
    # One handle serves HDF5 and the journal, in case a scan replaces the file meanwhile.
    with path.open("rb") as stream:
        if stream.read(4) != b"\x89HDF":
            raise ValueError(foreign)
        try:
            with h5py.File(stream, "r") as file:
                if _text(file.attrs.get("format")) != FORMAT:
                    raise _Refusal(foreign)
                if (version := int(str(file.attrs["format_version"]))) > VERSION:
                    raise _Refusal(
                        f"{path} has run format {version} and this release reads up to "
                        f"{VERSION}; update ghostbench to open it."
                    )
                yield RunReader(stream, file)
        except _Refusal:
            raise
        except (OSError, ValueError, LookupError, TypeError, RuntimeError, OverflowError) as error:
            raise ValueError(
                f"{path} is damaged or incomplete ({error}); copy it again or restore a backup."
            ) from error
