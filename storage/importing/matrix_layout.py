"""What an array of patterns leaves open: which axis counts them, and how their pixels run.

Both ways are tried. The readings decide where they can, and otherwise the usual way is named.
"""

from collections.abc import Collection

from ...common.errors import SettingError
from ...common.messages import Message
from ...reconstruction.catalog import WHOLE_SET_FAMILIES
from .fit import fits_better
from .imported import Attempt, Imported
from .pattern_files import PatternFile

# Other programs make these as a matrix, and reshape its rows in their own way.
_RESHAPED_FAMILIES = ("hadamard", "raster", *WHOLE_SET_FAMILIES)


def settle_axis(
    usual: Imported, attempt: Attempt, file: PatternFile, counts: Collection[int]
) -> Imported:
    options = usual.options
    axes = [] if options.pattern_axis else file.open_axes(options.size, options.transpose, counts)
    if not axes:
        return usual
    try:
        other = attempt(options.replace(pattern_axis=axes[1]))
    except ValueError:
        return usual  # That way the patterns do not match the readings in number.
    better = fits_better(other.run, usual.run)
    if better is None:
        return usual.with_warning(
            f"The {axes[0]} axis of {file.name} was taken to count the patterns; "
            + Message("set {pattern_axis:{other}} if the picture is noise.", other=axes[1])
        )
    remark = f"Counted the patterns along the {axes[1]} axis, since that fits better."
    return other.with_remarks(remark) if better else usual


def settle_pixel_order(
    by_rows: Imported, attempt: Attempt, file: PatternFile | None, readings_from_matlab: bool
) -> Imported:
    options = by_rows.options
    rows, columns = by_rows.run.planned_patterns.image_shape
    is_matrix = file.values.ndim == 2 if file else options.patterns in _RESHAPED_FAMILIES
    if options.transpose or options.row_major or 1 in (rows, columns) or not is_matrix:
        return by_rows
    if rows == columns:
        # The wrong way only transposes the picture, which fits the readings just as well.
        if not (file or readings_from_matlab):
            return by_rows
        return by_rows.with_warning(
            Message(
                "Each pattern was read row by row, but MATLAB's reshape goes column by column, and "
                "the readings cannot tell; set {transpose} if the picture is transposed, or "
                "{row_major} if it is right."
            )
        )
    by_columns = attempt(options.replace(transpose=True))
    # Transposing walsh-rows also changes its order, and the wrong way often fits better.
    fit_can_tell = options.patterns != "walsh-rows"
    better = fits_better(by_columns.run, by_rows.run) if fit_can_tell else None
    if better is None and file and file.is_matlab:
        raise SettingError(
            f"The readings do not show whether {file.name} holds each {rows} x {columns} pattern "
            "column by column or row by row, and the wrong way scrambles the picture; "
            + Message("set {transpose} for MATLAB's columns, or {row_major}.")
        )
    if better is None:
        return by_rows.with_warning(
            Message("Read the patterns row by row; set {transpose} if the picture is scrambled.")
        )
    remark = "Read the patterns column by column, as MATLAB stores them, since that fits better."
    return by_columns.with_remarks(remark) if better else by_rows
