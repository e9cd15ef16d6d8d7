"""The 0.8 % paper's network: a correlation image, four convolutions and one dense layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .bound import BoundNetwork

WIDTHS = (8, 16, 32, 32)


class CorrelationNetwork(BoundNetwork):
    """With `rank` 0 the dense layer is whole, as published: 52.8 million weights at 54 x 98.
    Otherwise it is factored to that rank, and a sigmoid restores the contrast that this loses."""

    def __init__(self, count: int, shape: Sequence[int], rank: int = 0) -> None:
        super().__init__(count, shape)
        layers = []
        for index, (inputs, width) in enumerate(zip((1, *WIDTHS[:-1]), WIDTHS, strict=True)):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.BatchNorm2d(width), nn.ReLU()]
            layers += [nn.AvgPool2d(2)] if index < 2 else []
        self.convolutions = nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.2))
        features, pixels = WIDTHS[-1] * (shape[0] // 4) * (shape[1] // 4), shape[0] * shape[1]
        self.dense = nn.Linear(rank or features, pixels)
        if rank:
            nn.init.constant_(self.dense.bias, -2)  # Objects are mostly dark.
            reduce = nn.Linear(features, rank, bias=False)
            self.dense = nn.Sequential(reduce, nn.BatchNorm1d(rank), self.dense, nn.Sigmoid())

    def forward(self, readings: Tensor, dark_known: Tensor, patterns: Tensor) -> Tensor:
        with torch.autocast(readings.device.type, enabled=False):
            correlation = (readings - readings.mean(1, keepdim=True)) @ patterns
            low, high = correlation.aminmax(dim=1, keepdim=True)
            correlation = (correlation - low) / (high - low).clamp_min(1e-12)
        images = self.dense(self.convolutions(correlation.view(-1, 1, *self.shape)))
        return images.float().view(-1, 1, *self.shape)
