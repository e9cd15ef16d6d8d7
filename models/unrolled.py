"""The unrolled network: data steps alternate with a learned prior, for any pattern set and size."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

SUMMARY = 13
_STRIDE = 8
_MEMORY = 64


class DataStep(Protocol):
    """The measurement, as the network sees it. Images are (batch, 1, rows, columns)."""

    @property
    def start(self) -> Tensor:
        """A linear estimate, with a spread near 1."""
        ...

    def correct(self, images: Tensor, caution: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A smooth and a sharp correction toward the readings, and SUMMARY numbers about them and
        the patterns. `caution` (batch,) is the logarithm of a factor on the noise variance."""
        ...


class Output(NamedTuple):
    """What the network gives for a batch, in the data step's unit."""

    images: list[Tensor]
    """After each round, and last after the head."""
    edge_logits: Tensor
    uncertainty: Tensor | None
    """The expected root-mean-square error around each pixel, if the network has learned it."""


class _Features(NamedTuple):
    """At a half, a quarter and an eighth of the image's size."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


class Unrolled(nn.Module):
    """Each round hands its image, features and memory to the next.

    Unless the prior is `shared`, each round has its own: more weights for the same arithmetic.
    An `uncertain` network also predicts its own error.
    """

    def __init__(
        self, rounds: int, widths: Sequence[int], shared: bool = True, uncertain: bool = False
    ) -> None:
        super().__init__()
        self.rounds = rounds
        known = 2 + widths[0] + widths[-1] + _MEMORY
        # The noise level is only ever estimated, so each round decides how far to trust the data.
        self.caution = nn.Linear(known, 1)
        self.think = nn.Sequential(
            nn.Linear(SUMMARY + known, 128), nn.SiLU(), nn.Linear(128, _MEMORY)
        )
        self.level_gains = nn.Linear(_MEMORY, 2, bias=False)
        nn.init.zeros_(self.level_gains.weight)
        early = 0 if shared else rounds - 1
        self.early_priors = nn.ModuleList(_UNet(*widths) for _ in range(early))
        self.prior = _UNet(*widths)
        self.head = _Head(widths[0])
        self.error_head = _ErrorHead(*widths[:2]) if uncertain else None

    def forward(self, data: DataStep) -> Output:
        image, images = data.start, []
        level = image.mean((-2, -1), keepdim=True)
        features, memory = self.prior.blank(image), image.new_zeros(len(image), _MEMORY)
        for index in range(self.rounds):
            image, features, memory = self._round(data, index, level, image, features, memory)
            images.append(image)
        finished, edges = self.head(features.fine, image, data.start)
        images.append(finished)
        if self.error_head is None:
            return Output(images, edges, None)
        return Output(images, edges, self.error_head(features, memory, [data.start, *images]))

    def _round(
        self,
        data: DataStep,
        index: int,
        level: Tensor,
        image: Tensor,
        features: _Features,
        memory: Tensor,
    ) -> tuple[Tensor, _Features, Tensor]:
        with torch.autocast(image.device.type, enabled=False):
            seen = (f.mean((-2, -1), dtype=torch.float32) for f in (features.fine, features.coarse))
            earliness = memory.new_full((len(image), 1), 1 / (index + 1))
            known = torch.cat([level.flatten(1).asinh(), earliness, *seen, memory], 1)
            caution = 9 * (0.1 * self.caution(known)[:, 0]).tanh()
            smooth, sharp, summary = data.correct(image, caution)
            memory = torch.add(self.think(torch.cat([summary, known], 1)), memory, alpha=0.5)
            level_gains = 1 + 0.1 * self.level_gains(memory)[..., None, None]
        image = image + smooth
        contrast = image - level
        planes = padded([contrast, 2 * smooth, sharp, (2 * image).tanh()])
        prior = self.early_priors[index] if index < len(self.early_priors) else self.prior
        output, features = prior(planes, features, memory)
        change, of_sharp, of_smooth, dark, bright = cropped(output, image).split(1, 1)
        # The residual belongs where the image is in doubt, which only the prior knows.
        image = image.addcmul(of_sharp, sharp, value=0.3).addcmul(of_smooth, smooth)
        odds = torch.cat([4 * dark - contrast, 4 * bright + contrast], 1) - 2
        return _toward_two_levels(image, odds, level_gains) + change, features, memory


def _toward_two_levels(image: Tensor, odds: Tensor, gains: Tensor) -> Tensor:
    """Move each pixel toward the mean of all dark or all bright ones, by its log-odds of being one.

    A mask has two levels in an unknown unit, which convolutions are slow to learn.
    """
    shares = functional.pad(odds, (0, 0, 0, 0, 1, 0)).softmax(1)[:, 1:]
    weights = shares.square()
    total = weights.sum((-2, -1), keepdim=True) + 0.01
    levels = gains * (weights * image).sum((-2, -1), keepdim=True) / total
    return image + (shares * (levels - image)).sum(1, keepdim=True)


class _UNet(nn.Module):
    def __init__(self, fine: int, middle: int, coarse: int) -> None:
        super().__init__()
        self.widths = [fine, middle, coarse]
        self.advise = nn.Linear(_MEMORY, fine + middle + coarse)
        self.entry = nn.Conv2d(4, fine, 4, stride=2, padding=1)
        self.fine_in, self.fine_out = Block(fine), Block(fine)
        self.to_middle = nn.Conv2d(fine, middle, 2, stride=2)
        self.middle = _NormalisedBlock(middle)
        self.to_coarse = nn.Conv2d(middle, coarse, 2, stride=2)
        self.coarse = _NormalisedBlock(coarse)
        self.from_coarse = nn.ConvTranspose2d(coarse, middle, 2, stride=2)
        self.from_middle = nn.ConvTranspose2d(middle, fine, 2, stride=2)
        self.exit = nn.Conv2d(fine, 4 * 5, 1, bias=False)
        nn.init.zeros_(self.exit.weight)

    def blank(self, image: Tensor) -> _Features:
        rows, columns = padded([image]).shape[-2:]
        return _Features(
            *(
                image.new_zeros(len(image), rows // n, columns // n, width).movedim(-1, 1)
                for n, width in zip((2, 4, 8), self.widths, strict=True)
            )
        )

    def forward(self, planes: Tensor, last: _Features, memory: Tensor) -> tuple[Tensor, _Features]:
        advice = _Features(*self.advise(memory)[..., None, None].split(self.widths, 1))
        fine = self.fine_in(_merged(self.entry(planes), advice.fine, last.fine))
        middle = _merged(self.to_middle(fine), advice.middle, last.middle)
        coarse = self.coarse(_merged(self.to_coarse(middle), advice.coarse, last.coarse))
        middle = self.middle(middle + self.from_coarse(coarse))
        fine = self.fine_out(fine + self.from_middle(middle))
        output = functional.pixel_shuffle(self.exit(fine).float().contiguous(), 2)
        return output, _Features(*map(_bounded, (fine, middle, coarse)))


def _merged(fresh: Tensor, advice: Tensor, last: Tensor) -> Tensor:
    return fresh.add_(advice).add_(last.to(fresh.dtype), alpha=0.5)


def _bounded(features: Tensor) -> Tensor:
    """Keeps features from growing round after round."""
    size = torch.linalg.vector_norm(features, dim=(1, 2, 3), keepdim=True)
    return features * (size.square() / features[0].numel() + 1).rsqrt()


class _Head(nn.Module):
    """The last touch to the image, and the edges' logits, at full size."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.detail = nn.Conv2d(width, 4 * 6, 3, padding=1)
        self.first, self.second = nn.Conv2d(8, 16, 3, padding=1), nn.Conv2d(16, 2, 3, padding=1)

    def forward(self, features: Tensor, image: Tensor, start: Tensor) -> tuple[Tensor, Tensor]:
        detail = functional.pixel_shuffle(self.detail(features), 2)
        planes = padded([image - start.mean((-2, -1), keepdim=True), image - start])
        output = self.second(self.first(padded([detail, planes.to(detail.dtype)])).relu_())
        change, edges = cropped(output, image).float().split(1, 1)
        return image + 0.1 * change, 4 * edges - 2


class _ErrorHead(nn.Module):
    """Predicts the error from the features, the image's slopes and how far it moved of late.

    Its inputs are detached, so that learning the error never changes the image.
    """

    def __init__(self, fine: int, middle: int) -> None:
        super().__init__()
        self.of_memory = nn.Linear(_MEMORY, 16)
        self.of_middle = nn.ConvTranspose2d(middle, 16, 2, stride=2)
        self.of_fine = nn.Conv2d(fine, 16, 1)
        self.of_planes = nn.Conv2d(6, 16, 4, stride=2, padding=1)
        self.mix, self.exit = Block(16), nn.Conv2d(16, 4, 1)

    def forward(self, features: _Features, memory: Tensor, images: list[Tensor]) -> Tensor:
        start, halfway, before, image = (images[i].detach() for i in (0, len(images) // 2, -3, -1))
        slopes = [image.diff(dim=d, prepend=image.narrow(d, 0, 1)) for d in (-2, -1)]
        planes = [*slopes, image - start, image - halfway, image - before, image]
        hidden = self.of_planes((20 * padded(planes).abs()).log1p())
        hidden = hidden + self.of_fine(features.fine.detach())
        hidden = hidden + self.of_middle(features.middle.detach())
        hidden = hidden + self.of_memory(memory.detach())[..., None, None]
        logs = functional.pixel_shuffle(self.exit(self.mix(hidden.relu())).float(), 2)
        return (cropped(logs, image) - 2).clamp(-8, 3).exp()


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features).relu_()).add_(features)


class _NormalisedBlock(Block):
    """The deeper levels are of no use early in a training, which would switch their units off."""

    def forward(self, features: Tensor) -> Tensor:
        hidden = functional.layer_norm(self.first(features).movedim(1, -1), features.shape[1:2])
        return self.second(hidden.movedim(-1, 1).relu()).add_(features)


def padded(planes: list[Tensor]) -> Tensor:
    """One stack whose sides the U-Net can halve, laid out as convolutions run fastest."""
    stack = torch.cat(planes, 1)
    padding = (0, -stack.shape[-1] % _STRIDE, 0, -stack.shape[-2] % _STRIDE)
    if any(padding):
        stack = functional.pad(stack, padding, mode="replicate")
    return stack.contiguous(memory_format=torch.channels_last)


def cropped(planes: Tensor, like: Tensor) -> Tensor:
    return planes[..., : like.shape[-2], : like.shape[-1]]
