"""Where a training runs: the device, and its place among torchrun's processes."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import distributed


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    rank: int = 0
    processes: int = 1

    @property
    def name(self) -> str:
        if self.device.type == "cuda":
            return torch.cuda.get_device_name(self.device)
        return f"{self.device.type} ({platform.machine()})"

    @property
    def has_bfloat16(self) -> bool:
        """Whether the device itself computes in bfloat16; emulating it is slower than float32."""
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()

    def agreed(self, value: float) -> float:
        """The first process's `value`, given to all, so that they agree on the time spent."""
        if self.processes == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()


@contextmanager
def open_hardware(choice: str) -> Iterator[Hardware]:
    processes = int(os.environ.get("WORLD_SIZE", 1))
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available() and processes == 1,
        "cpu": True,
    }
    kind = next(filter(present.get, present)) if choice == "auto" else choice
    if not present[kind]:
        raise ValueError(f"torch finds no {kind} device here; set the device to auto or cpu.")
    device = torch.device(kind)
    if kind == "cuda":
        device = torch.device(kind, int(os.environ.get("LOCAL_RANK", 0)))
        if device.index >= (gpus := torch.cuda.device_count()):
            raise ValueError(f"Each process needs a GPU of its own; set --nproc-per-node {gpus}.")
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if processes == 1:
        yield Hardware(device)
        return
    distributed.init_process_group("nccl" if kind == "cuda" and os.name != "nt" else "gloo")
    try:
        yield Hardware(device, distributed.get_rank(), processes)
    finally:
        distributed.destroy_process_group()
