"""The unrolled network of version 1 weight files, whose stages each have their own weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .unrolled import SUMMARY, Block, DataStep, Output, cropped, padded

_MEMORY = 48
_PLANES = 3


class UnrolledV1(nn.Module):
    """Returns each stage's image, and the last stage's edge logits."""

    def __init__(self, stages: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.width = widths[0]
        self.stages = nn.ModuleList(_Stage(*widths) for _ in range(stages))
        self.finish = nn.Conv2d(self.width, 4 * 6, 3, padding=1)
        self.head = nn.Sequential(
            nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(inplace=True), nn.Conv2d(16, 2, 3, padding=1)
        )

    def forward(self, data: DataStep) -> Output:
        image = data.start
        level = image.mean((-2, -1), keepdim=True)
        size = padded([image]).shape[-2:]
        features = image.new_zeros(len(image), self.width, *(n // 2 for n in size))
        memory = image.new_zeros(len(image), _MEMORY)
        images = []
        for stage in self.stages:
            assert isinstance(stage, _Stage)
            with torch.autocast(image.device.type, enabled=False):
                seen = features.mean((-2, -1), dtype=torch.float32)
                known = torch.cat([level.flatten(1).asinh(), seen, memory], 1)
                caution = 9 * (0.1 * stage.caution(known)[:, 0]).tanh()
                smooth, sharp, summary = data.correct(image, caution)
                memory = memory + stage.think(torch.cat([summary, known], 1))
            image = image + smooth
            change, features = stage(padded([image - level, 2 * smooth, sharp]), features, memory)
            image = image + cropped(change, image)
            images.append(image)
        detail = functional.pixel_shuffle(self.finish(features), 2)
        planes = padded([image - level, image - data.start]).to(detail.dtype)
        output = self.head(padded([detail, planes]))
        change, edges = cropped(output, image).float().split(1, 1)
        return Output([*images, image + 0.1 * change], 4 * edges - 2, None)


class _Stage(nn.Module):
    """A U-Net that works at a half, a quarter and an eighth of the image's size."""

    def __init__(self, fine: int, middle: int, coarse: int) -> None:
        super().__init__()
        # The noise level is only ever estimated, so each stage decides how far to trust the data.
        self.caution = nn.Linear(1 + fine + _MEMORY, 1)
        self.think = nn.Sequential(
            nn.Linear(SUMMARY + 1 + fine + _MEMORY, 96), nn.SiLU(), nn.Linear(96, _MEMORY)
        )
        self.advise = nn.Linear(_MEMORY, fine + middle)
        self.widths = [fine, middle]
        self.entry = nn.Conv2d(_PLANES, fine, 4, stride=2, padding=1)
        self.fine_in, self.fine_out = Block(fine), Block(fine)
        self.to_middle = nn.Conv2d(fine, middle, 2, stride=2)
        self.middle = Block(middle)
        self.to_coarse = nn.Conv2d(middle, coarse, 2, stride=2)
        self.coarse = Block(coarse)
        self.from_coarse = nn.ConvTranspose2d(coarse, middle, 2, stride=2)
        self.from_middle = nn.ConvTranspose2d(middle, fine, 2, stride=2)
        self.exit = nn.Conv2d(fine, 4, 1)
        nn.init.zeros_(self.exit.weight)

    def forward(self, planes: Tensor, features: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        fine_advice, middle_advice = self.advise(memory)[..., None, None].split(self.widths, 1)
        entered = self.entry(planes)
        fine = self.fine_in(torch.add(entered + fine_advice, features.to(entered.dtype), alpha=0.7))
        middle = self.to_middle(fine) + middle_advice
        middle = self.middle(middle + self.from_coarse(self.coarse(self.to_coarse(middle))))
        fine = self.fine_out(fine + self.from_middle(middle))
        return functional.pixel_shuffle(self.exit(fine).float(), 2), fine
