"""Patterns from an array file, a table, a TIFF stack or a folder of images."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from ...common.progress import Progress
from ...reconstruction.catalog import FAMILIES
from ...reconstruction.patterns import PatternSet
from ...reconstruction.picture_warning import warn_of
from ..files import PathLike
from ..image_folder import ImageFolder
from . import arrays, frames, series
from .layout import as_shown, within_mirror_range
from .options import ImportOptions
from .own_exports import with_export_layout
from .resolution import reduce_patterns
from .rows import has_number
from .table import read_line

Size = tuple[int, int]
_JUDGED_PATTERNS, _CLEARLY_SMOOTHER = 256, 0.9


@dataclass(frozen=True)
class PatternFile:
    """The values as stored. `pictures` says that they are known to be (count, rows, columns)."""

    name: str
    values: np.ndarray
    pictures: bool = False

    @property
    def is_matlab(self) -> bool:
        return self.name.lower().endswith(".mat")

    def stack(
        self,
        size: Size | None = None,
        transpose: bool = False,
        axis: str | None = None,
        counts: Collection[int] = (),
    ) -> np.ndarray:
        """The patterns as (count, rows, columns), with `size` as it is after any transposing.

        `axis` counts the patterns. Without it, one whose length is among `counts` is preferred.
        """
        size = _before_transposing(size, transpose)
        values = self.values
        if not self.pictures:
            if (axis or self._likeliest_axes(size, counts)[0]) == "last":
                values = np.moveaxis(values, -1, 0)
            if values.ndim == 2:
                values = values.reshape(len(values), *self._shape_of(values.shape[1], size))
            elif values.shape[1:] != size:
                values = reduce_patterns(self.name, values, size)
        values = _as_transmission(values)
        return values.swapaxes(1, 2) if transpose else values

    def open_axes(self, size: Size | None, transpose: bool, counts: Collection[int]) -> list[str]:
        """The usual axis and then the other, if either could count the patterns; else none."""
        axes = self._likeliest_axes(_before_transposing(size, transpose), counts)
        if self.pictures or len(axes) == 1:
            return []
        # A Hadamard matrix is the same either way.
        return [] if np.array_equal(self.values, np.moveaxis(self.values, -1, 0)) else axes

    def _likeliest_axes(self, size: Size | None, counts: Collection[int]) -> list[str]:
        shape = self.values.shape
        layouts = {"first": (shape[0], shape[1:]), "last": (shape[-1], shape[:-1])}
        # MATLAB users stack pictures along the last axis, and put flattened ones in rows.
        axes = ["last", "first"] if len(shape) == 3 and self.is_matlab else ["first", "last"]

        def merit(axis: str) -> tuple[bool, ...]:
            count, rest = layouts[axis]
            flat = len(rest) == 1
            sized = size is not None and size[0] * size[1] == math.prod(rest)
            square = math.isqrt(rest[0]) ** 2 == rest[0] if flat else rest[0] == rest[1]
            return sized, count in counts, square

        return [axis for axis in axes if merit(axis) == max(map(merit, axes))]

    def _shape_of(self, pixels: int, size: Size | None) -> Size:
        rows, columns = size or (math.isqrt(pixels),) * 2
        if rows * columns != pixels:
            raise SettingError(
                f"{self.name} holds patterns of {pixels} pixels, which is not {rows} x {columns}; "
                + Message("set {size:ROWSxCOLUMNS}.")
            )
        return rows, columns


class PatternsToShow(NamedTuple):
    """`warnings` say what had to be assumed about the file."""

    patterns: PatternSet
    warnings: tuple[str, ...]


def read_patterns(
    path: PathLike, size: Size | None = None, pairs: bool = False, progress: Progress | None = None
) -> PatternSet:
    """The patterns in a file or folder as a projector shows them, from 0 to 1.

    They are at their real resolution unless `size` says otherwise. `pairs` adds the complements
    where the file lacks them. What has to be assumed is given as a `PictureWarning`.
    `progress(done, total)` counts the images of a folder or a TIFF stack.

        patterns = read_patterns("patterns.tif", size=(32, 32), pairs=True)
    """
    patterns, warnings = patterns_to_show(Path(path), size, pairs, progress)
    warn_of(warnings)
    return patterns


def patterns_to_show(
    path: Path, size: Size | None, pairs: bool, progress: Progress | None = None
) -> PatternsToShow:
    options = with_export_layout(ImportOptions(patterns=str(path.absolute()), size=size))
    size, transpose, axis = options.size, options.transpose, options.pattern_axis
    file = open_patterns(path, options.patterns_key, size, transpose, progress)
    stack, assumed = file.stack(size, transpose, axis), []
    if not axis and (axes := file.open_axes(size, transpose, ())):
        assumed.append(f"its {axes[0]} axis was taken to count the patterns")
    if file.values.ndim == 2 and not transpose and 1 not in stack.shape[1:]:
        stack, order = _likelier_pixel_order(stack, file.stack(size, True, axis), file.is_matlab)
        assumed.append(f"each pattern was read {order}")
    if stack.min() < 0 or stack.max() > 1:
        stack = within_mirror_range(stack)
    patterns = as_shown(stack, ImportOptions(pairs=pairs), one_sign=True)
    warning = (
        f"{file.name} does not show its layout, so {' and '.join(assumed)}. If that is wrong, "
        "save the patterns as a TIFF stack, or as a cell array of pictures."
    )
    return PatternsToShow(patterns, (warning,) if assumed else ())


def _likelier_pixel_order(
    by_rows: np.ndarray, by_columns: np.ndarray, from_matlab: bool
) -> tuple[np.ndarray, str]:
    """The clearly smoother stack, or else the usual one, and how to tell the user.

    Either is a guess: the first rows of a Hadamard matrix can be smoother in the wrong order.
    """

    def roughness(stack: np.ndarray) -> float:
        sample = stack[:: 1 + len(stack) // _JUDGED_PATTERNS].astype(np.float32)
        return sum(float(np.square(np.diff(sample, axis=axis)).sum()) for axis in (1, 2))

    ways = {"row by row": by_rows, "column by column": by_columns}
    smoother, rougher = sorted(ways, key=lambda way: roughness(ways[way]))
    if roughness(ways[smoother]) < _CLEARLY_SMOOTHER * roughness(ways[rougher]):
        return ways[smoother], f"{smoother}, which makes it smoother"
    # As on import, so that a scan and an import of one square matrix have the same patterns.
    if not from_matlab or by_rows.shape[1] == by_rows.shape[2]:
        return by_rows, "row by row" + " (MATLAB's reshape goes by columns)" * from_matlab
    return by_columns, "column by column"


def open_patterns(
    path: Path,
    key: str | None,
    size: Size | None,
    transpose: bool,
    progress: Progress | None = None,
) -> PatternFile:
    if not path.exists():
        raise ValueError(
            f"{path} is neither a file nor a pattern family; check the path, or choose from "
            f"{', '.join(FAMILIES)}."
        )
    suffix = path.suffix.lower()
    if path.is_dir():
        images = ImageFolder(path, recursive=False)
        pictures = (
            images[index].astype(np.float32) for index in frames.counted(len(images), progress)
        )
    elif suffix in frames.TIFF_SUFFIXES:
        pictures = (planes.max(axis=0) for planes in frames.pages(path, progress))
    elif suffix == ".safetensors":
        from ...models import cards

        return PatternFile(path.name, cards.read_patterns(path), pictures=True)
    elif suffix not in arrays.SUFFIXES:
        return PatternFile(path.name, _matrix_in_table(path, key))
    else:
        pictures = _patterns_variable(path, arrays.read_variables(path), key)
        if isinstance(pictures, list) and len({cell.shape for cell in pictures}) > 1:
            raise ValueError(f"The cells of {path.name} differ in size; give them all one size.")
        if isinstance(pictures, np.ndarray) or pictures[0].ndim == 1:
            return PatternFile(path.name, np.asarray(pictures))
    stack = reduce_patterns(path.name, pictures, _before_transposing(size, transpose))
    return PatternFile(path.name, stack, pictures=True)


def _before_transposing(size: Size | None, transpose: bool) -> Size | None:
    return (size[1], size[0]) if size and transpose else size


def _patterns_variable(
    path: Path, variables: dict[str, arrays.Variable], key: str | None
) -> arrays.Variable:
    if key:
        name = arrays.find_variable(path, variables, key, "patterns_key")
        variables = {name: variables[name]}
    sizes = {
        name: sum(map(np.size, value)) if isinstance(value, list) else value.size
        for name, value in variables.items()
        if (value[0].ndim + 1 if isinstance(value, list) else value.ndim) in (2, 3)
    }
    if not sizes:
        raise ValueError(
            f"{path.name} holds {arrays.describe(variables)}, but no patterns; they are an array "
            "(count, rows, columns), or a matrix with a pattern in each row."
        )
    # An image or a table of readings beside the patterns is far smaller than they are.
    large = {name: variables[name] for name in sizes if 8 * sizes[name] > max(sizes.values())}
    first, *others = large.values()
    if not all(np.array_equal(first, other) for other in others):
        raise SettingError(
            f"{path.name} holds {arrays.describe(large)}; "
            + Message("choose the patterns with {patterns_key}.")
        )
    return first


def _matrix_in_table(path: Path, sheet: str | None) -> np.ndarray:
    if path.suffix.lower() not in series.SUFFIXES:
        raise ValueError(
            f"Cannot read patterns from {path.name}; give an NPY, NPZ, MAT, HDF5, CSV or TIFF "
            "file, or the folder that holds the images."
        )
    rows, _ = series.read_rows(path, sheet, None)
    matrix = [
        read_line(rows, line, row if row[-1].strip() else row[:-1])[0]
        for line, row in enumerate(rows.between(), 1)
        if has_number(row)
    ]
    if len({len(row) for row in matrix}) != 1 or min(len(matrix), len(matrix[0])) < 2:
        raise ValueError(f"{path.name} is not a matrix; put one whole pattern on each line.")
    return _without_numbering(_without_numbering(np.array(matrix)).T).T


def _without_numbering(matrix: np.ndarray) -> np.ndarray:
    """Spreadsheets and pandas number the columns, in a row that is no pattern."""
    steps = np.diff(matrix[0, 1:])
    return matrix[1:] if len(steps) > 1 and (steps == 1).all() else matrix


def _as_transmission(values: np.ndarray) -> np.ndarray:
    """On and off become 1 and 0 however they were stored, and integer greys are scaled to 0..1."""
    low, high = float(values.min()), float(values.max())
    if high in (0, 1) or low < 0:
        return values
    if low == 0 and np.count_nonzero(values) == np.count_nonzero(values == high):
        return values > 0
    if values.dtype.kind == "f":
        return values
    return values / np.float32(255 if 127 < high <= 255 else high)
