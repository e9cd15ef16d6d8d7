"""Networks stay loaded between frames, until their file changes."""

from functools import lru_cache
from pathlib import Path

import torch
from torch import nn

from ...models.weights import channels_last, load_network

CPU = torch.device("cpu")
# A CPU takes a few tenths of a second for this many; starting a GPU takes longer.
_PIXELS_FOR_A_GPU = 256 * 256


def device_for(pixels: int) -> torch.device:
    """CUDA or Apple's MPS for a large picture, where there is one, and else the CPU."""
    if pixels >= _PIXELS_FOR_A_GPU:
        if torch.cuda.is_available():
            return torch.device("cuda")
        if torch.backends.mps.is_available():
            return torch.device("mps")
    return CPU


def loaded(path: Path, device: torch.device = CPU) -> nn.Module:
    """The network in a file, ready for inference on this device."""
    status = path.stat()
    return _load(path.resolve(), device, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=6)
def _load(path: Path, device: torch.device, changed: int, size: int) -> nn.Module:
    return channels_last(load_network(path).requires_grad_(False).to(device))
