"""Pick the series of readings out of a file of any kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from . import arrays, workbook
from .cells import without_overflows
from .columns import (
    find_column,
    is_bookkeeping,
    listing,
    named_columns,
    signal_columns,
    skipped_numbers,
    values_or_none,
)
from .grid import Grid
from .options import ImportOptions
from .table import Column, Table, find_table
from .text import read_text

SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".log", ".lvm", ".asc")
SUFFIXES += workbook.SUFFIXES + arrays.SUFFIXES


class SeveralCandidates(ValueError):
    """The readings could stand in several places; each of `choices` is the option for one."""

    def __init__(self, message: str, option: str, values: Sequence[object]) -> None:
        super().__init__(message)
        self.choices = [{option: value} for value in values[:8]]


@dataclass(frozen=True)
class Series:
    """`gaps` holds the index before which each possibly missing reading would stand."""

    file: str
    values: np.ndarray
    unit: str = ""
    origin: str = ""
    trigger: np.ndarray | None = None
    gaps: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    framed: bool = False
    notes: tuple[str, ...] = ()

    def with_gaps(self, choice: str | None) -> "Series":
        gaps = len(self.gaps)
        if not gaps:
            return self
        where = f"{gaps} blank or skipped row(s), the first after reading {self.gaps[0]}"
        if choice is None:
            raise ValueError(
                f"{self.file} has {where}; give --gaps missing if readings were lost there, or "
                "--gaps ignore."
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
    grid = read_grid(path, options.key, options.decimal)
    return _from_table(path.name, find_table(path.name, grid, options), options)


def read_grid(path: Path, sheet: str | None, decimal: str | None) -> Grid:
    if path.suffix.lower() in workbook.SUFFIXES:
        return workbook.read_sheet(path, sheet)
    return read_text(path, decimal)


def _from_arrays(path: Path, options: ImportOptions) -> Series:
    variables = arrays.read_variables(path)
    trigger = None
    if options.trigger and len(variables) > 1 and not options.trigger.isdecimal():
        name = arrays.find_variable(path, variables, options.trigger, "--trigger")
        trigger = np.ravel(variables.pop(name)).astype(float)
        options = options.replace(trigger=None)
    name, value = _readings_variable(path, variables, options.key)
    if isinstance(value, np.ndarray) and value.ndim > 2:
        raise ValueError(
            f"{arrays.describe({name: value})} in {path.name} looks like patterns, not readings; "
            "give it as --patterns."
        )
    framed = isinstance(value, list)
    if isinstance(value, list):
        if not 1 <= (options.frame or 0) <= len(value):
            raise SeveralCandidates(
                f"{name} in {path.name} holds {len(value)} frames; give --frame 1 to {len(value)}.",
                "frame",
                [1],
            )
        value = value[(options.frame or 1) - 1]
        options = options.replace(frame=None)
    # Readings run along the longer axis; a square array is read as it is stored.
    matrix = np.atleast_2d(value)
    lines = matrix if matrix.shape[0] <= matrix.shape[1] else matrix.T
    if options.column == "all":
        lines = matrix.reshape(1, -1)
    columns = [
        Column(number, "", lambda *_, line=line: (without_overflows(line.astype(float)), ""))
        for number, line in enumerate(lines, 1)
    ]
    series = _from_table(path.name, Table(columns), options)
    if trigger is not None and len(trigger) != len(series.values):
        raise ValueError(f"The trigger in {path.name} is not as long as {name}; check --trigger.")
    named = f"variable {name}" if path.suffix.lower() != ".npy" else ""
    return replace(
        series,
        origin=", ".join(filter(None, [named, series.origin])),
        trigger=series.trigger if trigger is None else trigger,
        framed=framed or series.framed,
    )


def _named_variable(
    path: Path, variables: dict[str, arrays.Variable], key: str
) -> tuple[str, arrays.Variable]:
    """Several vectors, such as the patterns' readings and the complements', take turns."""
    keys = [key] if key in variables else key.split(",")
    names = [arrays.find_variable(path, variables, one.strip(), "--key") for one in keys]
    chosen = {name: variables[name] for name in names}
    if len(chosen) == 1:
        return chosen.popitem()
    vectors = [v for v in chosen.values() if isinstance(v, np.ndarray) and v.ndim == 1]
    if len(vectors) < len(chosen) or len(set(map(len, vectors))) > 1:
        raise ValueError(
            f"{arrays.describe(chosen)} in {path.name} are not vectors of one length; choose one."
        )
    return ", ".join(chosen), np.column_stack(vectors).ravel()


def _readings_variable(
    path: Path, variables: dict[str, arrays.Variable], key: str | None
) -> tuple[str, arrays.Variable]:
    if key:
        return _named_variable(path, variables, key)

    def plausible(name: str, value: arrays.Variable) -> bool:
        array = value[0] if isinstance(value, list) else value
        slim = array.ndim == 1 or (array.ndim == 2 and min(array.shape) ** 2 <= max(array.shape))
        return slim and not is_bookkeeping(name.rpartition(".")[2], array)

    sizes = {n: np.size(v[0] if isinstance(v, list) else v) for n, v in variables.items()}
    found = [name for name, value in variables.items() if plausible(name, value)]
    # Short vectors beside the readings are settings, such as an image size.
    found = [name for name in found if sizes[name] > 4] or found or list(variables)
    if len(found) > 1:
        raise SeveralCandidates(
            f"{path.name} holds {arrays.describe({name: variables[name] for name in found})}; "
            "choose the readings with --key, or two as --key on,off if they are pairs.",
            "key",
            found,
        )
    return found[0], variables[found[0]]


def _from_table(file: str, table: Table, options: ImportOptions) -> Series:
    trigger = find_column(file, table, options.trigger) if options.trigger else None
    others = [column for column in table.columns if column is not trigger]
    framed = False
    if options.column:
        chosen = named_columns(file, table, options.column)
    else:
        chosen = signal_columns(others)
        if len(chosen) > 1 and options.frame and options.frame <= len(chosen):
            chosen, framed = [chosen[options.frame - 1]], True
        if len(chosen) != 1:
            if chosen and all(values_or_none(column) is None for column in chosen):
                chosen[0].read()  # A spoilt line hides which is the index; this names that line.
            listed = chosen or [column for column in others if column.numeric]
            problem = "several columns that" if chosen else "no column that clearly"
            raise SeveralCandidates(
                f"{file} has {problem} could be the readings; give --column one of "
                f"{listing(listed)}, or --column all to read them all.",
                "column",
                [str(column.number) for column in listed],
            )
    parts, unit = _read_together(file, table, chosen, options)
    in_lines = table.in_lines and options.column == "all"
    if not in_lines and len({len(part) for part in parts}) > 1:
        raise ValueError(f"Columns {listing(chosen)} of {file} differ in length; choose one.")
    values = np.concatenate(parts) if in_lines else np.column_stack(parts).ravel()
    if np.isnan(values).all():
        raise ValueError(f"Column {chosen[0]} of {file} holds no numbers; check --column.")
    rest = [column for column in table.columns if column not in chosen and column.numeric]
    gaps = np.array(table.blanks, int) if table.blanks else skipped_numbers(file, rest)
    return Series(
        file,
        values,
        unit,
        origin=f"column {listing(chosen)}" if len(table.columns) > 1 else "",
        trigger=trigger.read()[0] if trigger else None,
        gaps=np.repeat(gaps * len(chosen), len(chosen)),
        framed=framed,
        notes=tuple(table.notes),
    )


def _read_together(
    file: str, table: Table, columns: list[Column], options: ImportOptions
) -> tuple[Sequence[np.ndarray], str]:
    """Each column's values, and the unit that they share."""
    if len(columns) == 1:
        values, unit = columns[0].read()
        return [values], unit
    mark = options.decimal or table.shared_mark(file, columns)
    parts, units = zip(*(column.read(mark) for column in columns), strict=True)
    if len(named := sorted(set(units) - {""})) > 1:
        raise ValueError(
            f"Columns {listing(columns)} of {file} are in {' and '.join(named)}; save them in one "
            "unit."
        )
    return parts, "".join(named)
