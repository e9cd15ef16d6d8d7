"""What the two networks that serve one fixed pattern set have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn


class BoundNetwork(nn.Module, ABC):
    """Maps readings (batch, count), in any unit, to images (batch, 1, rows, columns) in 0..1."""

    moments: Tensor

    def __init__(self, count: int, shape: Sequence[int]) -> None:
        super().__init__()
        self.shape = (shape[0], shape[1])
        self.register_buffer("moments", torch.zeros(count, count))

    @abstractmethod
    def forward(self, readings: Tensor, dark_known: Tensor, patterns: Tensor) -> Tensor:
        """`dark_known` is 1 where the dark level has been subtracted, and 0 where any offset may
        remain. `patterns` has one flattened pattern a row."""

    def remember(self, readings: Tensor) -> None:
        """Keep the second moments of typical readings, for `strangeness` and `fill_gaps`."""
        self.moments.copy_(readings.T @ readings / len(readings))

    def strangeness(self, readings: Tensor, noise: float, dark_known: bool) -> float:
        """How unlike the training's readings one scan is: about 1 for a typical object.

        It is the squared Mahalanobis distance for each reading, for a scan whose mean light is 1.
        """
        seen = ~readings.isnan()
        moments = self.moments.double()[seen][:, seen]
        moments = moments / moments.mean() + (0 if dark_known else 100)
        moments += (noise**2 + 1e-8) * torch.eye(len(moments))
        scan = readings[seen].double() - (0 if dark_known else readings[seen].mean() - 1)
        return float(scan @ torch.linalg.solve(moments, scan)) / len(scan)

    def fill_gaps(self, readings: Tensor, dark_known: bool) -> Tensor:
        """One scan with each NaN replaced by its best linear prediction from the other readings."""
        seen = ~readings.isnan()
        moments = self.moments.double()
        typical = moments.diagonal().mean()
        offset = 0.0 if dark_known else readings[seen].mean()
        moments = moments + (0.0 if dark_known else 100 * typical)
        among_seen = moments[seen][:, seen] + 1e-5 * typical * torch.eye(int(seen.sum()))
        weights = torch.linalg.solve(among_seen, (readings[seen] - offset).double())
        return torch.where(seen, readings, (moments[:, seen] @ weights + offset).to(readings.dtype))
