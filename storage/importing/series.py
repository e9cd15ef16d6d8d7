"""Pick the series of readings out of a file of any kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from . import arrays, workbook
from .arrangement import are_channels, pair_orders
from .cells import Cells
from .columns import (
    find_column,
    is_bookkeeping,
    listing,
    named_columns,
    signal_columns,
    skipped_numbers,
    values_or_none,
)
from .decimal_mark import decimal_mark, doubtful_number
from .options import ImportOptions
from .rows import Rows
from .table import Column, Table, find_table
from .text import read_text
from .values import without_overflows

TEXT_SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".log", ".lvm", ".asc")
SUFFIXES = TEXT_SUFFIXES + workbook.SUFFIXES + arrays.SUFFIXES
# Up to this many columns are likelier to be detectors, or colours, than one wrapped series.
_MOST_DETECTORS = 4


class SeveralCandidates(SettingError):
    """The readings could stand in several places; each of `choices` is the option for one."""

    def __init__(self, fact: str, remedy: str, option: str, values: Sequence[object]) -> None:
        super().__init__(f"{fact}; " + remedy + ".")
        self.fact = fact
        self.choices = [{option: value} for value in values[:8]]


@dataclass(frozen=True)
class Series:
    """A file's readings in their order, and what was noticed about them.

    `origin` says where in the file they stood, and `framed` that they are one of several frames.
    Where a reading may have been lost, `gaps` holds the index of the next one. `width` counts the
    columns that were joined, and `mixes_channels` says that they look like colours or wavelengths.
    `doubtful` is a cell such as 20.236, if all were read as decimals but could be thousands.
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

    def with_gaps(self, choice: str | None) -> "Series":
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
            gaps=self.gaps[:0],
            notes=(*self.notes, f"{'Kept as missing' if len(places) else 'Ignored'} {where}."),
        )


def read_series(path: Path, options: ImportOptions) -> Series:
    """The file's readings, before anything is skipped, cut or paired."""
    if path.suffix.lower() in arrays.SUFFIXES:
        return _from_arrays(path, options)
    rows, note = read_rows(path, options.key, options.decimal)
    series = _from_table(path.name, find_table(rows, options), options)
    return replace(series, notes=(note, *series.notes)) if note else series


def read_rows(path: Path, sheet: str | None, decimal: str | None) -> tuple[Rows, str]:
    if path.suffix.lower() in workbook.SUFFIXES:
        return workbook.read_sheet(path, sheet)
    return read_text(path, decimal), ""


def _from_arrays(path: Path, options: ImportOptions) -> Series:
    variables = arrays.read_variables(path)
    trigger = None
    if options.trigger and len(variables) > 1 and not options.trigger.isdecimal():
        name = arrays.find_variable(path, variables, options.trigger, "trigger")
        trigger = np.ravel(variables.pop(name)).astype(float)
        options = options.replace(trigger=None)
    name, value = _readings_variable(path, variables, options.key)
    if isinstance(value, np.ndarray) and value.ndim > 2:
        raise SettingError(
            f"{arrays.describe({name: value})} in {path.name} looks like patterns, not readings; "
            + Message("give it as {patterns}.")
        )
    frame = ""
    if isinstance(value, list):
        if not options.frame or options.frame > len(value):
            raise SeveralCandidates(
                f"{name} in {path.name} holds {len(value)} frames",
                Message("set {frame:1} to {frames}", frames=len(value)),
                "frame",
                [1],
            )
        frame = f"frame {options.frame} of {len(value)}"
        value, options = value[options.frame - 1], options.replace(frame=None)
    elif options.key and options.key not in variables and "," in options.key:
        options = options.replace(column=options.column or "all")
    series = _from_matrix(path.name, np.atleast_2d(value), options)
    if trigger is not None and len(trigger) != len(series.values):
        raise SettingError(
            f"The trigger in {path.name} is not as long as {name}; " + Message("check {trigger}.")
        )
    named = f"variable {name}" if path.suffix.lower() != ".npy" else ""
    return replace(
        series,
        origin=", ".join(filter(None, [named, frame, series.origin])),
        trigger=series.trigger if trigger is None else trigger,
        framed=bool(frame) or series.framed,
    )


def _from_matrix(file: str, matrix: np.ndarray, options: ImportOptions) -> Series:
    """Readings run along the longer axis; `all` reads the matrix as it is stored."""

    def read(line: np.ndarray, mark: str | None = None) -> tuple[np.ndarray, str]:
        return without_overflows(line.astype(float)), ""

    in_lines = matrix.shape[0] <= matrix.shape[1]
    lines = matrix if in_lines else matrix.T
    parts = [matrix.ravel()] if options.column == "all" else lines
    columns = [Column(number, "", partial(read, part)) for number, part in enumerate(parts, 1)]
    series = _from_table(file, Table(columns, in_lines=in_lines), options)
    if options.column == "all":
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


def _readings_variable(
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
        raise SeveralCandidates(
            f"{path.name} holds {arrays.describe({name: variables[name] for name in found})}",
            Message("choose the readings with {key}, or two as {key:on,off} if they are pairs"),
            "key",
            found,
        )
    return found[0], variables[found[0]]


def _from_table(file: str, table: Table, options: ImportOptions) -> Series:
    trigger = find_column(file, table, options.trigger) if options.trigger else None
    others = replace(table, columns=[column for column in table.columns if column is not trigger])
    frame, takes_all = "", options.column in ("all", "sum")
    if options.column:
        chosen = named_columns(file, others if takes_all else table, options.column)
    else:
        chosen = signal_columns(others.columns)
        if len(chosen) > 1 and options.frame and options.frame <= len(chosen):
            chosen, frame = [chosen[options.frame - 1]], f"frame {options.frame} of {len(chosen)}"
        if len(chosen) != 1:
            raise _which_column(file, others, chosen)
    parts, unit = _read_together(file, table, chosen, options)
    summed = options.column == "sum" and len(chosen) > 1
    in_lines = table.in_lines and options.column == "all"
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
    return Series(
        file,
        values,
        unit,
        origin=", ".join(filter(None, [frame, where])) if len(table.columns) > 1 else "",
        trigger=trigger.read()[0] if trigger else None,
        gaps=np.repeat(gaps * len(parts), len(parts)),
        framed=bool(frame),
        notes=(*table.notes, *left_out),
        width=len(parts),
        mixes_channels=are_channels(parts, [column.name for column in chosen]),
        doubtful="" if options.decimal else doubtful_number(values, chosen[0].cells),
    )


def _which_column(file: str, table: Table, likely: list[Column]) -> SeveralCandidates:
    """The error that asks for a column. It offers to join columns only if their values suit."""
    parts = [part for column in likely if (part := values_or_none(column)) is not None]
    if likely and not parts:
        likely[0].read()  # No column can be read, so let the first name its faulty line.
    listed = likely or [column for column in table.columns if column.numeric]
    choices = [str(column.number) for column in listed]
    remedy = Message("set {column} to one of {names}", names=listing(listed))
    two_alike = len(parts) == 2 and len(parts[0]) == len(parts[1])
    if two_alike and "interleaved" in pair_orders(np.column_stack(parts).ravel()):
        choices.insert(0, ",".join(choices))
        remedy = f"{listing(listed)} add up to a constant, so " + Message(
            "set {column:{both}} {pairs}, with the patterns' column first", both=choices[0]
        )
    elif are_channels(parts, [column.name for column in likely]):
        choices.insert(0, "sum")
        remedy += Message(", or {column:sum} to add them up")
    elif table.in_lines or len(parts) > _MOST_DETECTORS:
        choices.insert(0, "all")
        remedy += Message(", or {column:all} if they are one long series, row by row")
    problem = "several columns that" if likely else "no column that clearly"
    fact = f"{file} has {problem} could be the readings"
    return SeveralCandidates(fact, remedy, "column", choices)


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
