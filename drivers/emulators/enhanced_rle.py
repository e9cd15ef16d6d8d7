"""Reads the DLPC900's enhanced run-length images, as its programmer's guide defines them."""

import struct

import numpy as np

from ..projectors.mosaic import Mosaic


def decode_image(data: bytes) -> Mosaic:
    """The image's 24-bit words. Raises ValueError for one that the controller would reject."""
    if len(data) < 48 or data[:4] != b"Spld" or data[25] != 2:
        raise ValueError("not an enhanced RLE image")
    width, height, length = struct.unpack_from("<HHI", data, 4)
    if length not in (len(data), len(data) - 48):
        raise ValueError("wrong data length")
    try:
        lines, heights = _read_rows(data, 3 * width)
    except IndexError:
        raise ValueError("no end of image") from None
    if sum(heights) != height:
        raise ValueError("wrong number of rows")
    colours = np.frombuffer(b"".join(lines), np.uint8).reshape(-1, width, 3).astype(np.uint32)
    words = colours[..., 0] << 16 | colours[..., 1] << 8 | colours[..., 2]
    return Mosaic.from_lines(words, np.array(heights))


def _read_rows(data: bytes, row_bytes: int) -> tuple[list[bytes], list[int]]:
    lines: list[bytes] = []
    heights: list[int] = []
    row, at = b"", 48
    while True:
        if data[at]:
            count, at = _read_count(data, at)
            row, at = row + data[at : at + 3] * count, at + 3
        elif data[at + 1] == 0:
            if row:
                raise ValueError("a row ends early")
            at += 2
        elif data[at + 1] == 1:
            count, at = _read_count(data, at + 2)
            if count == 0 and not row:
                return lines, heights
            if not lines or len(row) + 3 * count > row_bytes:
                raise ValueError("nothing to copy from the row above")
            row += lines[-1][len(row) : len(row) + 3 * count]
        else:
            count, at = _read_count(data, at + 1)
            row, at = row + data[at : at + 3 * count], at + 3 * count
        if len(row) > row_bytes:
            raise ValueError("a run crosses the end of a row")
        if len(row) == row_bytes:
            if lines and row == lines[-1]:
                heights[-1] += 1
            else:
                lines.append(row)
                heights.append(1)
            row = b""


def _read_count(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    return data[at] & 0x7F | data[at + 1] << 7, at + 2
