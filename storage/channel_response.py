"""What a detector does to each channel by that channel's own light: it clips, or it bends.

A total shows neither as it is, since its dim channels are still linear when a bright one is not.
"""

from collections.abc import Sequence

import numpy as np

from ..reconstruction import PatternSet
from ..reconstruction.bench_model.repairs import Repair
from ..reconstruction.bench_model.spoiled import find_clipped
from .channels import summed_rows
from .corrections import as_series
from .exposures import Flag, is_dark

_FEWEST_TIES = 3
_MOST_FITTED = 512
"""Rows, for one number."""


def without_clipped(raw: np.ndarray, patterns: PatternSet) -> np.ndarray:
    """The table with the values that a channel gave at its limit as over range.

    Drivers report that themselves; imported files and plug-ins may only repeat the limit.
    """
    values, table = raw["value"], raw
    if values.ndim == 1 or not len(values):
        return raw
    high, low = np.fmax.reduce(values), np.fmin.reduce(values)
    limit, rest = np.where(high >= -low, (high, low), (low, high))
    ties = np.bincount(np.flatnonzero(values == limit) % len(limit), minlength=len(limit))
    suspects = np.flatnonzero(ties >= _FEWEST_TIES)
    # Without noise, readings repeat at both ends.
    suspects = suspects[ties[suspects] > (values[:, suspects] == rest[suspects]).sum(axis=0)]
    for index in suspects:
        if len(rows := find_clipped(as_series(summed_rows(raw, [index]), patterns, ()))):
            table = raw.copy() if table is raw else table
            table["value"][rows, index] = np.nan
            table["flags"][rows] |= int(Flag.PARTLY_OVER_RANGE)
    return table


def straightened(
    table: np.ndarray, total: np.ndarray, summed: Sequence[int], repairs: Sequence[Repair]
) -> np.ndarray:
    """The table without the nonlinearity that was found on the `total` of the `summed` channels.

    These share one curve, each at its own level. It is as strong as the total's curve demands.
    """
    bent = [repair for repair in repairs if len(repair.response)]
    if not bent:
        return table
    table, taken = table.copy(), list(summed)
    values = table["value"][:, taken]
    rows = np.flatnonzero(np.isfinite(total))
    rows = rows[:: len(rows) // _MOST_FITTED + 1]
    whole = np.isfinite(values[rows]).all(axis=0)
    darks = np.nan_to_num(values[is_dark(table["kind"])])
    zero = np.median(darks, axis=0) if len(darks) else np.zeros(len(taken))
    scale = np.abs(values[rows] - zero)[:, whole].max(initial=0) or 1.0
    for repair in bent:
        light = total[rows] - repair.offset
        bend = ((values - zero) / scale) ** (len(repair.response) - 1)
        terms = np.column_stack([bend[rows][:, whole].sum(axis=1), light / scale])
        strength = np.linalg.lstsq(terms, np.polyval(repair.response[::-1], light))[0][0]
        values += strength * bend
    table["value"][:, taken] = values
    return table
