"""What travels on the pipes to and from the window: a line of JSON, then any mosaics it lists."""

import json
from collections.abc import Sequence
from typing import IO, Any

import numpy as np

from ..projectors.mosaic import Mosaic


def send(pipe: IO[bytes], message: dict[str, Any], frames: Sequence[Mosaic] = ()) -> None:
    header = json.dumps(message | {"frames": [frame.cells.shape for frame in frames]})
    arrays = (array.astype(np.uint32, copy=False).tobytes() for frame in frames for array in frame)
    pipe.write(b"".join([header.encode(), b"\n", *arrays]))
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], list[Mosaic]]:
    """The next message. Raises EOFError once the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    message = json.loads(line)
    return message, [_read_mosaic(pipe, *shape) for shape in message.pop("frames")]


def _read_mosaic(pipe: IO[bytes], rows: int, columns: int) -> Mosaic:
    size = 4 * (rows * columns + rows + columns)
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    words = np.frombuffer(data, np.uint32)
    sizes = words[rows * columns :].astype(np.intp)
    return Mosaic(words[: rows * columns].reshape(rows, columns), sizes[:rows], sizes[rows:])
