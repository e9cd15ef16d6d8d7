"""Reduce patterns that were saved at the mirrors' size to their real resolution."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...common.errors import SettingError
from ...common.messages import Message
from .limits import MAX_PATTERN_VALUES

# A picture with a longer side than this is a whole projector frame: it may have a border, and
# its pixels need not be square.
_LARGEST_BARE = 256


class _Blocks(NamedTuple):
    """A picture as rectangles of one value each, which begin at these rows and columns."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        down = self.rows.searchsorted(rows, "right") - 1
        across = self.columns.searchsorted(columns, "right") - 1
        return self.values[np.ix_(down, across)]


def reduce_patterns(
    name: str, pictures: Iterable[np.ndarray], size: tuple[int, int] | None
) -> np.ndarray:
    """The stack with one value for each block of mirrors that always switches together.

    Only one picture is held at full size at a time.
    """
    small: list[_Blocks] = []
    shape, held = (0, 0), 0
    for picture in pictures:
        if small and picture.shape != shape:
            raise ValueError(
                f"Pattern {len(small) + 1} in {name} has shape {picture.shape} and the first "
                f"{shape}; remove what is not a pattern."
            )
        shape = picture.shape
        rows, columns = _starts(picture), _starts(picture.T)
        small.append(_Blocks(rows, columns, picture[np.ix_(rows, columns)]))
        held += len(rows) * len(columns)
        _check_size(name, held)

    def sample(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        _check_size(name, len(small) * len(rows) * len(columns))
        return np.stack([blocks.at(rows, columns) for blocks in small])

    edges = [np.unique(np.concatenate([item[axis] for item in small])) for axis in (0, 1)]
    cells = sample(*edges)
    varying = (cells != cells[0]).any(axis=0)
    # The blocks' edges along each axis: all of them, and those inside a border that never changes.
    whole = [np.append(starts, side) for starts, side in zip(edges, shape, strict=True)]
    inner = [_without_border(whole[axis], varying.any(axis=1 - axis)) for axis in (0, 1)]
    rows, columns = (
        _to_size(name, whole, inner, size) if size else _to_real_resolution(whole, inner)
    )
    same = np.array_equal(rows, edges[0]) and np.array_equal(columns, edges[1])
    return cells if same else sample(rows, columns)


def _check_size(name: str, values: int) -> None:
    if values > MAX_PATTERN_VALUES:
        raise ValueError(
            f"The patterns in {name} have over {MAX_PATTERN_VALUES:,} pixels in all, which is the "
            "limit; save them at their real resolution, and not as JPEG."
        )


def _starts(picture: np.ndarray) -> np.ndarray:
    """The rows that differ from the row above."""
    return np.flatnonzero(np.append(True, (picture[1:] != picture[:-1]).any(axis=1)))


def _without_border(edges: np.ndarray, varying: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(varying)
    return edges[used[0] : used[-1] + 2] if len(used) else edges


def _to_size(
    name: str, whole: list[np.ndarray], inner: list[np.ndarray], size: tuple[int, int]
) -> list[np.ndarray]:
    def centres(axis: int) -> np.ndarray | None:
        for edges in (whole[axis], inner[axis]):
            pitch = (edges[-1] - edges[0]) / size[axis]
            places = (edges - edges[0]) / pitch
            if pitch >= 1 and (np.abs(places - places.round()) * pitch < 1 - 1e-9).all():
                return (edges[0] + (np.arange(size[axis]) + 0.5) * pitch).astype(int)
        return None

    rows, columns = centres(0), centres(1)
    if rows is None or columns is None:
        real = " x ".join(str(len(side)) for side in _to_real_resolution(whole, inner))
        raise SettingError(
            f"The patterns in {name} have a resolution of {real}, not {size[0]} x {size[1]}; "
            + Message("leave out {size}.")
        )
    return [rows, columns]


def _to_real_resolution(whole: list[np.ndarray], inner: list[np.ndarray]) -> list[np.ndarray]:
    widths = [np.diff(edges) for edges in inner]
    pitches = [int(np.gcd.reduce(side)) for side in widths]
    if max(edges[-1] for edges in whole) <= _LARGEST_BARE:
        pitch = math.gcd(*pitches)
        return [np.arange(edges[0], edges[-1], pitch) for edges in (inner if pitch > 1 else whole)]
    return [
        # 64 pixels stretched over 1080 mirrors are 16 or 17 wide.
        edges[:-1]
        if side.min() > 1 and np.ptp(side) == 1
        else np.arange(edges[0], edges[-1], pitch)
        for edges, side, pitch in zip(inner, widths, pitches, strict=True)
    ]
