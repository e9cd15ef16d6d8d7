"""An export as a torch Dataset."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from .reader import open_dataset


class GhostDataset(Dataset[dict[str, Any]]):
    """Samples are dicts of float32 tensors, flags and text. Safe with several loader workers.

    `path` names an export in any format, and `split` is train, validation, test or None for all.

        loader = DataLoader(GhostDataset("set.h5", "train"), batch_size=64, num_workers=4)
    """

    def __init__(self, path: str | Path, split: str | None = None) -> None:
        self._samples = open_dataset(path, split)
        self.patterns = self._samples.patterns

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {
            name: torch.as_tensor(value, dtype=torch.float32)
            if isinstance(value, np.ndarray | float)
            else value
            for name, value in self._samples[index].items()
        }
