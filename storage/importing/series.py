"""Pick the series of readings out of a file of any kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...drivers.protocols import Channel
from ..channels import checked_channels, scan_table_type, summed_rows
from ..exposures import Kind, make_rows
from . import arrays, frames, workbook
from .arrangement import are_channels, pair_orders
from .cells import Cells
from .channel_names import channels_named
from .columns import (
    find_column,
    is_bookkeeping,
    listing,
    lists_patterns,
    named_columns,
    signal_columns,
    skipped_numbers,
    values_or_none,
)
from .decimal_mark import decimal_mark, doubtful_number
from .options import ImportOptions
from .rows import WIDE, Rows
from .table import Column, Table, find_table
from .text import read_text
from .trace import Cuts, cut_trace
from .values import without_overflows

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".log", ".lvm", ".asc")
SUFFIXES = TEXT_SUFFIXES + workbook.SUFFIXES + arrays.SUFFIXES
# Up to this many columns are likelier to be detectors, or colours, than one wrapped series.
_MOST_DETECTORS = 4


class SeveralCandidates(SettingError):
    """The readings could stand in several places; each of `choices` is the options for one."""

    def __init__(self, fact: str, remedy: str, choices: Sequence[dict[str, Any]]) -> None:
        super().__init__(f"{fact}; " + remedy + ".")
        self.fact = fact
        self.choices = choices[:8]


@dataclass(frozen=True)
class Series:
    """A file's readings in their order, and what was noticed about them.

    `origin` says where in the file they stood, and `framed` that they are one of several frames.
    Where a reading may have been lost, `gaps` holds the index of the next one. `width` counts the
    columns that were joined, and `mixes_channels` says that they look like colours or wavelengths.
    `doubtful` is a cell such as 20.236, if all were read as decimals but could be thousands.

    With several `channels`, `spectra` is (readings, channels) and `values` is their total. Files
    that say what was shown give its `order`, the options that are `implied`, and each channel's
    `dark` level. `order_column` names a column that may list the patterns.
    """

    file: str
    values: np.ndarray
    unit: str = ""
    origin: str = ""
    trigger: np.ndarray | None = None
    gaps: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    framed: bool = False
    notes: tuple[str, ...] = ()
    width: int = 1
    mixes_channels: bool = False
    doubtful: str = ""
    channels: tuple[Channel, ...] = ()
    spectra: np.ndarray | None = None
    order: np.ndarray | None = None
    implied: dict[str, Any] = field(default_factory=dict)
    dark: list[float] = field(default_factory=list)
    order_column: str = ""
    pixel_size: float | None = None
    _cuts: dict[tuple[object, ...], list[Cuts] | SettingError] = field(default_factory=dict)

    def cut(self, options: ImportOptions, count: int | None) -> list[Cuts]:
        """The ways to cut this trace. The last are remembered, since each family asks for them."""
        key = (
            count,
            options.skip,
            options.gaps,
            options.trigger_edge,
            options.period,
            options.window,
        )
        if (ways := self._cuts.get(key)) is None:
            try:
                ways = cut_trace(self.values, self.trigger, options, count)
            except SettingError as refusal:
                ways = refusal
            self._cuts.clear()
            self._cuts[key] = ways
        if isinstance(ways, SettingError):
            raise ways
        return ways

    def with_channels(self, spectra: np.ndarray, channels: Sequence[Channel]) -> Series:
        channels = checked_channels(channels, spectra.shape[1], self.unit)
        spectra = spectra.astype(scan_table_type(len(channels))["value"].base, copy=False)
        total = summed_rows(make_rows(Kind.PATTERN, spectra), range(len(channels)))["value"]
        if len(channels) == 1:
            return replace(self, values=total)
        return replace(self, values=total, spectra=spectra, channels=channels)

    def with_gaps(self, choice: str | None) -> Series:
        """With NaN in each gap if `choice` is "missing", or closed up if it is "ignore"."""
        gaps = len(self.gaps)
        if not gaps:
            return self
        where = f"{gaps} blank or skipped row(s), the first after reading {self.gaps[0]}"
        if choice is None:
            raise SettingError(
                f"{self.file} has {where}; "
                + Message("set {gaps:missing} if readings were lost there, or {gaps:ignore}.")
            )
        places = self.gaps if choice == "missing" else self.gaps[:0]
        return replace(
            self,
            values=np.insert(self.values, places, np.nan),
            trigger=None if self.trigger is None else np.insert(self.trigger, places, np.nan),
            spectra=None if self.spectra is None else np.insert(self.spectra, places, np.nan, 0),
            gaps=self.gaps[:0],
            notes=(*self.notes, f"{'Kept as missing' if len(places) else 'Ignored'} {where}."),
        )


def read_series(path: Path, options: ImportOptions) -> Series:
    """The file's readings, before anything is skipped, cut or paired."""
    if path.is_dir() or path.suffix.lower() in frames.TIFF_SUFFIXES:
        return _from_frames(path.name, frames.frame_sums(path), options)
    if path.suffix.lower() in arrays.SUFFIXES:
        return _from_arrays(path, options)
    rows, note = read_rows(path, options.key, options.decimal)
    series = _from_table(path.name, find_table(rows, options), options)
    return replace(series, notes=(note, *series.notes)) if note else series


def read_rows(path: Path, sheet: str | None, decimal: str | None) -> tuple[Rows, str]:
    if path.suffix.lower() in workbook.SUFFIXES:
        return workbook.read_sheet(path, sheet)
    return read_text(path, decimal), ""


def _from_frames(file: str, sums: np.ndarray, options: ImportOptions) -> Series:
    is_colour = sums.shape[1] == 3
    if is_colour and (options.channels or options.column):
        series = _from_matrix(file, sums, options, ["red", "green", "blue"])
    else:
        series = Series(file, sums.sum(axis=1))
    note = f"Added up each of {len(sums)} frames to one reading."
    return replace(series, notes=(note, *series.notes))


def _from_arrays(path: Path, options: ImportOptions) -> Series:
    variables = arrays.read_variables(path)
    trigger = None
    if options.trigger and len(variables) > 1 and not options.trigger.isdecimal():
        name = arrays.find_variable(path, variables, options.trigger, "trigger")
        trigger = np.ravel(variables.pop(name)).astype(float)
        options = options.replace(trigger=None)
    name, value = readings_variable(path, variables, options.key)
    if isinstance(value, np.ndarray) and value.ndim > 2:
        if value.ndim > 3 or np.isin(value, [value.min(), value.max()]).all():
            raise SettingError(
                f"{arrays.describe({name: value})} in {path.name} looks like patterns, not "
                "readings; " + Message("give it as {patterns}.")
            )
        sums = frames.array_sums(value, from_matlab=path.suffix.lower() == ".mat")
        return _from_frames(path.name, sums[:, None], options)
    frame = ""
    if isinstance(value, list):
        if not options.frame or options.frame > len(value):
            raise SeveralCandidates(
                f"{name} in {path.name} holds {len(value)} frames",
                Message("set {frame:1} to {frames}", frames=len(value)),
                [{"frame": 1}],
            )
        frame = f"frame {options.frame} of {len(value)}"
        value, options = value[options.frame - 1], options.replace(frame=None)
    elif options.key and options.key not in variables and "," in options.key:
        options = options.replace(column=options.column or "all")
    series = _from_matrix(path.name, np.atleast_2d(value), options, name.split(", "))
    if trigger is not None and len(trigger) != len(series.values):
        raise SettingError(
            f"The trigger in {path.name} is not as long as {name}; " + Message("check {trigger}.")
        )
    named = f"variable {name}" if path.suffix.lower() not in (".npy", ".wav") else ""
    return replace(
        series,
        origin=", ".join(filter(None, [named, frame, series.origin])),
        trigger=series.trigger if trigger is None else trigger,
        framed=bool(frame) or series.framed,
    )


def _from_matrix(file: str, matrix: np.ndarray, options: ImportOptions, names: list[str]) -> Series:
    """Readings run along the longer axis, or down the columns of spectra.

    `all` reads the matrix as it is stored. The `names` are used if there is one for each column.
    """

    def read(line: np.ndarray, mark: str | None = None) -> tuple[np.ndarray, str]:
        return without_overflows(line.astype(float)), ""

    has_spectra = options.channels and len(matrix) >= WIDE
    in_lines = matrix.shape[0] <= matrix.shape[1] and not has_spectra
    lines = matrix if in_lines else matrix.T
    is_one_series = options.column == "all" and not options.channels
    parts = [matrix.ravel()] if is_one_series else lines
    names = names if len(names) == len(parts) > 1 else [""] * len(parts)
    columns = [Column(k + 1, names[k], partial(read, part)) for k, part in enumerate(parts)]
    series = _from_table(file, Table(columns, in_lines=in_lines), options)
    if is_one_series:
        return replace(series, width=len(lines), mixes_channels=are_channels(list(lines)))
    return series


def _named_variable(
    path: Path, variables: dict[str, arrays.Variable], key: str
) -> tuple[str, arrays.Variable]:
    """Several vectors, such as the patterns' readings and the complements', become columns."""
    keys = [key] if key in variables else key.split(",")
    names = [arrays.find_variable(path, variables, one.strip(), "key") for one in keys]
    chosen = {name: variables[name] for name in names}
    if len(chosen) == 1:
        return chosen.popitem()
    vectors = [v for v in chosen.values() if isinstance(v, np.ndarray) and v.ndim == 1]
    if len(vectors) < len(chosen) or len(set(map(len, vectors))) > 1:
        raise ValueError(
            f"{arrays.describe(chosen)} in {path.name} are not vectors of one length; choose one."
        )
    return ", ".join(chosen), np.column_stack(vectors)


def readings_variable(
    path: Path, variables: dict[str, arrays.Variable], key: str | None
) -> tuple[str, arrays.Variable]:
    if key:
        return _named_variable(path, variables, key)

    def could_be_readings(name: str, value: arrays.Variable) -> bool:
        array = value[0] if isinstance(value, list) else value
        # A table of readings is far longer than wide, unlike a picture or a matrix of patterns.
        slim = array.ndim == 1 or (array.ndim == 2 and min(array.shape) ** 2 <= max(array.shape))
        return slim and not is_bookkeeping(name.rpartition(".")[2], array)

    sizes = {n: np.size(v[0] if isinstance(v, list) else v) for n, v in variables.items()}
    found = [name for name, value in variables.items() if could_be_readings(name, value)]
    # Short vectors beside the readings are settings, such as an image size.
    found = [name for name in found if sizes[name] > 4] or found or list(variables)
    if len(found) > 1:
        choices: list[dict[str, Any]] = [{"key": name} for name in found]
        remedy = Message("choose the readings with {key}, or two as {key:on,off} if they are pairs")
        vectors = [
            v for name in found if isinstance(v := variables[name], np.ndarray) and v.ndim == 1
        ]
        if len(vectors) == len(found) and are_channels(vectors, found):
            choices.insert(0, {"key": ",".join(found), "channels": True})
            remedy = Message("set {key} to one, or {key:{all}} {channels}", all=",".join(found))
        fact = f"{path.name} holds {arrays.describe({name: variables[name] for name in found})}"
        raise SeveralCandidates(fact, remedy, choices)
    return found[0], variables[found[0]]


def _from_table(file: str, table: Table, options: ImportOptions) -> Series:
    trigger = find_column(file, table, options.trigger) if options.trigger else None
    others = replace(table, columns=[column for column in table.columns if column is not trigger])
    asked = options.column or ("all" if options.channels else None)
    frame, takes_all = "", asked in ("all", "sum")
    if asked:
        chosen = named_columns(file, others if takes_all else table, asked)
    else:
        chosen = signal_columns(others.columns)
        chosen = [column for column in chosen if not lists_patterns(column)] or chosen
        if len(chosen) > 1 and options.frame and options.frame <= len(chosen):
            chosen, frame = [chosen[options.frame - 1]], f"frame {options.frame} of {len(chosen)}"
        if len(chosen) != 1:
            raise _which_column(file, others, chosen)
    parts, unit = _read_together(file, table, chosen, options)
    summed = options.column == "sum" and len(chosen) > 1
    in_lines = table.in_lines and options.column == "all" and not options.channels
    if not in_lines and len({len(part) for part in parts}) > 1:
        raise ValueError(f"Columns {listing(chosen)} of {file} differ in length; choose one.")
    parts = [np.sum(parts, axis=0)] if summed else parts
    values = np.concatenate(parts) if in_lines else np.column_stack(parts).ravel()
    if np.isnan(values).all():
        raise SettingError(
            f"Column {chosen[0]} of {file} holds no numbers; " + Message("check {column}.")
        )
    numbers = {column.number for column in chosen}
    rest = [column for column in table.columns if column.numeric and column.number not in numbers]
    gaps = np.array(table.blanks, int) if table.blanks else skipped_numbers(file, rest)
    where = f"{'the sum of ' * summed}column{'s' * (len(chosen) > 1)} {listing(chosen)}"
    left_out = [f"Left out column {listing(rest)}."] if rest and takes_all else []
    width = 1 if options.channels else len(parts)
    names = [column.name for column in chosen]
    series = Series(
        file,
        values,
        unit,
        origin=", ".join(filter(None, [frame, where])) if len(table.columns) > 1 else "",
        trigger=trigger.read()[0] if trigger else None,
        gaps=np.repeat(gaps * width, width),
        framed=bool(frame),
        notes=(*table.notes, *left_out),
        width=width,
        order_column=next((column.name for column in rest if lists_patterns(column)), ""),
        mixes_channels=are_channels(parts, names),
        doubtful="" if options.decimal else doubtful_number(values, chosen[0].cells),
    )
    if options.channels:
        return series.with_channels(values.reshape(-1, len(parts)), channels_named(names, unit))
    return series


def _which_column(file: str, table: Table, likely: list[Column]) -> SeveralCandidates:
    """The error that asks for a column. It offers to join columns only if their values suit."""
    parts = [part for column in likely if (part := values_or_none(column)) is not None]
    if likely and not parts:
        likely[0].read()  # No column can be read, so let the first name its faulty line.
    listed = likely or [column for column in table.columns if column.numeric]
    numbers = [str(column.number) for column in listed]
    choices: list[dict[str, Any]] = [{"column": number} for number in numbers]
    remedy = Message("set {column} to one of {names}", names=listing(listed))
    two_alike = len(parts) == 2 and len(parts[0]) == len(parts[1])
    if two_alike and "interleaved" in pair_orders(np.column_stack(parts).ravel()):
        choices.insert(0, {"column": ",".join(numbers)})
        remedy = f"{listing(listed)} add up to a constant, so " + Message(
            "set {column:{both}} {pairs}, with the patterns' column first", both=",".join(numbers)
        )
    elif are_channels(parts, [column.name for column in likely]):
        choices = [{"channels": True}]
        remedy = Message("set {channels} for a picture from each, {column:sum} to add them up, or ")
        remedy += Message("{column} to one of them ({names})", names=listing(listed))
    elif table.in_lines or len(parts) > _MOST_DETECTORS:
        choices = [{"column": "all"}, {"channels": True}, *choices]
        remedy += Message(", or {column:all} if they are one long series, row by row")
    problem = "several columns that" if likely else "no column that clearly"
    fact = f"{file} has {problem} could be the readings"
    return SeveralCandidates(fact, remedy, choices)


def _read_together(
    file: str, table: Table, columns: list[Column], options: ImportOptions
) -> tuple[Sequence[np.ndarray], str]:
    """Each column's values, and the unit that they share."""
    if len(columns) == 1:
        values, unit = columns[0].read()
        return [values], unit
    # One decimal mark for all the columns, so that 1.234 means the same in each.
    cells = Cells([cell for column in columns for cell in column.cells()], lambda _: file)
    mark = options.decimal or decimal_mark(cells, table.commas)
    parts, units = zip(*(column.read(mark=mark) for column in columns), strict=True)
    if len(named := sorted(set(units) - {""})) > 1:
        raise ValueError(
            f"Columns {listing(columns)} of {file} are in {' and '.join(named)}; save them in one "
            "unit."
        )
    return parts, "".join(named)
