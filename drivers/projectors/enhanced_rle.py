"""The DLPC900's image format: a 48-byte header, then rows in enhanced run-length code."""

import struct

import numpy as np

from .mosaic import Mosaic

# No sub-image, a black background, then 24-bit pixels, enhanced RLE and TI's fixed bytes.
_HEADER_TAIL = b"\xff" * 8 + bytes(4) + bytes.fromhex("010201000001") + bytes(18)
_COPY_FROM_ABOVE = b"\x00\x01"
_END_OF_IMAGE = b"\x00\x01\x00"


def encode_image(image: Mosaic) -> bytes:
    """Encode 24-bit words, bit k being bit position k. A row that repeats costs four bytes."""
    height, width = image.shape
    cells = image.cells.astype(np.uint32, copy=False)
    starts_run = np.ones(cells.shape, bool)
    starts_run[:, 1:] = cells[:, 1:] != cells[:, :-1]
    rows, columns = np.nonzero(starts_run)
    lefts = np.cumsum(image.widths) - image.widths
    lengths = np.diff(rows * width + lefts[columns], append=len(cells) * width)

    codes = np.empty((len(rows), 5), np.uint8)
    codes[:, 1:] = cells[rows, columns].astype(">u4").view(np.uint8).reshape(-1, 4)
    codes[:, 0], codes[:, 1], two_bytes = _count_bytes(lengths)
    used = np.ones(codes.shape, bool)
    used[:, 1] = two_bytes
    runs = codes[used].tobytes()

    low, high, two = _count_bytes(np.array(width))
    repeat_row = _COPY_FROM_ABOVE + bytes([int(low), int(high)][: 1 + int(two)])
    ends = np.cumsum(4 + two_bytes)[np.cumsum(starts_run.sum(axis=1)) - 1].tolist()
    body = b"".join(
        runs[start:end] + repeat_row * (repeats - 1)
        for start, end, repeats in zip([0, *ends], ends, image.heights.tolist(), strict=False)
    )
    body += _END_OF_IMAGE
    body += bytes(-len(body) % 4)
    return b"Spld" + struct.pack("<HHI", width, height, len(body)) + _HEADER_TAIL + body


def _count_bytes(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A count's first byte, its second byte, and whether it needs the second."""
    two_bytes = counts >= 128
    return counts & 0x7F | two_bytes * 0x80, counts >> 7, two_bytes
