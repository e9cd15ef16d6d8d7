"""Networks stay loaded between frames, until their file changes."""

from functools import lru_cache
from pathlib import Path

from torch import nn

from ...models.weights import channels_last, load_network


def loaded(path: Path) -> nn.Module:
    status = path.stat()
    return _load(path.resolve(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=6)
def _load(path: Path, changed: int, size: int) -> nn.Module:
    return channels_last(load_network(path).requires_grad_(False))
