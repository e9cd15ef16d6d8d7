"""Holistically-nested edge detection (Xie and Tu): five VGG stages, each with a side output."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

CONVOLUTIONS = (2, 2, 3, 3, 3)
STRIDE = 16


class Hed(nn.Module):
    """Images (batch, 1, rows, columns), in any unit, to edge probabilities.

    As published, the image is enlarged to `enlarge` pixels a side, side outputs are upsampled
    bilinearly, and the six probabilities are averaged. A `sharp` network works at the image's own
    size instead. It learns the upsampling, and averages log-odds with a learned gain and offset,
    which undoes the thickening that a class-balanced loss leaves. A `local` network also sees the
    image at its local contrast, so that a faint step shows beside a bright one.
    """

    def __init__(
        self, widths: Sequence[int], sharp: bool = True, enlarge: int = 0, local: bool = False
    ) -> None:
        super().__init__()
        self.sharp, self.enlarge, self.local = sharp, enlarge, local
        channels = [3 if local else 1, *widths[:-1]]
        self.stages = nn.ModuleList(
            _stage(inputs, width, depth)
            for inputs, width, depth in zip(channels, widths, CONVOLUTIONS, strict=True)
        )
        self.sides = nn.ModuleList(
            nn.Conv2d(width, 4**level if sharp else 1, 1) for level, width in enumerate(widths)
        )
        self.fusion = nn.Parameter(torch.full((len(widths), 1, 1), 0.2))
        self.gain = nn.Parameter(torch.ones(()), requires_grad=sharp)
        self.offset = nn.Parameter(torch.zeros(()), requires_grad=sharp)

    def forward(self, images: Tensor) -> Tensor:
        logits = self.logits(images)
        if self.sharp:
            return self.averaged_logit(logits).sigmoid()
        return logits.sigmoid().mean(1, keepdim=True)

    def averaged_logit(self, logits: Tensor) -> Tensor:
        return self.gain * logits.mean(1, keepdim=True) + self.offset

    def logits(self, images: Tensor) -> Tensor:
        """The five side outputs and their fusion, as six channels of the image's size."""
        rows, columns = images.shape[-2:]
        features = standardize(images)
        if self.local:
            features = at_local_contrast(features)
        if self.enlarge:
            features = functional.interpolate(features, (self.enlarge,) * 2, mode="bilinear")
        else:
            padding = (0, -columns % STRIDE, 0, -rows % STRIDE)
            features = functional.pad(features, padding, mode="replicate")
        size = (rows, columns) if self.enlarge else features.shape[-2:]
        sides = []
        for level, (stage, side) in enumerate(zip(self.stages, self.sides, strict=True)):
            features = stage(functional.max_pool2d(features, 2) if level else features)
            logit = side(features).float()
            if self.sharp:
                logit = functional.pixel_shuffle(logit, 2**level)
            if logit.shape[-2:] != size:
                # MPS has no gradient for this.
                logit = logit.cpu() if logit.is_mps else logit
                logit = functional.interpolate(logit, size, mode="bilinear", antialias=True)
                logit = logit.to(images.device)
            sides.append(logit[..., :rows, :columns])
        stack = torch.cat(sides, 1)
        return torch.cat([stack, (self.fusion * stack).sum(1, keepdim=True)], 1)


def standardize(images: Tensor) -> Tensor:
    centred = images - images.mean((-2, -1), keepdim=True)
    return centred / centred.square().mean((-2, -1), keepdim=True).sqrt().clamp_min(1e-6)


def at_local_contrast(images: Tensor) -> Tensor:
    """Three planes from standardized images: the image, with any glint compressed; its detail over
    the local contrast; and the logarithm of that contrast over the image's typical one."""
    detail = images - _local_mean(images)
    contrast = _local_mean(detail.square()).clamp_min(0).sqrt()
    # A mean of roots, since a few bright edges must not set it; in a noisy image it is the noise.
    typical = contrast.sqrt().mean((-2, -1), keepdim=True).square().clamp_min(1e-3)
    contrast = contrast + 0.5 * typical
    return torch.cat([3 * (images / 3).asinh(), detail / contrast, (contrast / typical).log()], 1)


def _local_mean(images: Tensor) -> Tensor:
    return functional.avg_pool2d(functional.pad(images, (2,) * 4, "replicate"), 5, 1)


def _stage(inputs: int, width: int, depth: int) -> nn.Sequential:
    layers = []
    for index in range(depth):
        convolution = nn.Conv2d(width if index else inputs, width, 3, padding=1)
        nn.init.kaiming_uniform_(convolution.weight, nonlinearity="relu")
        layers += [convolution, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
