"""The unrolled network's view of a measurement, shared by inference and training."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

from ..gaussian import prior_spectrum

# Inner edges of the bands, in cycles per pixel, in which the measurement's response is reported.
_BAND_EDGES = (0.04, 0.08, 0.15, 0.25, 0.4)
_PROBE_SIZE = 30.0
LEAST_RATIO = 2.0**-22


class Estimate(NamedTuple):
    """The Gaussian model's fit to a batch of scans."""

    image: Tensor
    ratio: Tensor
    """For each scan, the noise variance of a row of unit power over a pixel's prior variance."""
    spread: Tensor
    """The prior's standard deviation of a pixel, one for each scan."""
    change: Callable[[Tensor, Tensor], Tensor]
    """From images x and ratios s to `C A' (A C A' + s I)^-1 (y - A x)`."""


class Spectra(NamedTuple):
    down: Tensor
    across: Tensor
    variances: Tensor
    precisions: Tensor
    bands: Tensor
    probe: Tensor

    def of(self, images: Tensor) -> Tensor:
        return self.down @ images @ self.across.T

    def image(self, coefficients: Tensor) -> Tensor:
        return self.down.T @ coefficients @ self.across


class GaussianStep:
    """Works in a unit of its own, `scale`, so that the readings' unit does not matter."""

    def __init__(self, estimate: Estimate) -> None:
        self._estimate = estimate
        image = estimate.image
        self._spectra = spectra(tuple(image.shape[-2:]), image.device)
        mean = image.mean((-2, -1), keepdim=True)
        self.scale = _size(image - mean).hypot(0.1 * mean).clamp_min(1e-20)
        self.start = image / self.scale
        noise = estimate.ratio.log() / 4
        spread = (estimate.spread / self.scale.flatten()).clamp(1e-3, 1e3).log()
        pixels = torch.full_like(noise, math.log(image[0].numel() / 4096) / 2)
        self._facts = torch.cat([torch.stack([noise, spread, pixels], 1), self._response()], 1)

    def correct(self, images: Tensor, caution: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        ratio = self._estimate.ratio * caution.exp()
        smooth = self._estimate.change(images * self.scale, ratio) / self.scale
        # Undoing the prior leaves the plain back-projection of the weighted residual.
        sharp = self._spectra.image(self._spectra.of(smooth) * self._spectra.precisions)
        overlap = (smooth * sharp).mean((-2, -1), keepdim=True).abs()
        # The floors keep rounding errors from passing for a residual.
        sizes = [_size(smooth) + 1e-3, _size(sharp) + 1e-2, overlap + 1e-5]
        logs = torch.cat(sizes, 1).flatten(1).detach().log() / 3 + 0.5
        return smooth, sharp / sizes[1], torch.cat([self._facts, logs, caution[:, None] / 3], 1)

    def _response(self) -> Tensor:
        """How much of an error one step removes, in each band: this describes the pattern set."""
        estimate, spectra, size = self._estimate, self._spectra, _PROBE_SIZE * self.scale
        disturbance = spectra.image(spectra.probe * spectra.variances.sqrt())
        change = estimate.change(estimate.image + size * disturbance, estimate.ratio) / size
        removed = -spectra.of(change) * spectra.probe * spectra.precisions.sqrt()
        return (20 * removed.flatten(1) @ spectra.bands).asinh() / 2


@cache
@torch.inference_mode(False)  # The cache also serves training.
def spectra(shape: tuple[int, int], device: torch.device) -> Spectra:
    """The cosine transform of this size, with the prior's variances. The mean has none."""
    variances = torch.tensor(prior_spectrum(shape))
    precisions = torch.where(variances > 0, 1 / variances, 0)
    down, across = (torch.arange(side) / (2 * side) for side in shape)
    band = torch.bucketize(down[:, None].hypot(across), torch.tensor(_BAND_EDGES)).flatten()
    bands = torch.nn.functional.one_hot(band, len(_BAND_EDGES) + 1).double()
    bands[0] = 0
    probe = torch.randn(shape, generator=torch.Generator().manual_seed(0)).sign()
    bands /= bands.sum(0).clamp_min(1)
    parts = (*map(_cosines, shape), variances, precisions, bands, probe)
    return Spectra(*(part.to(device, torch.float32) for part in parts))


def _cosines(side: int) -> Tensor:
    index = torch.arange(side, dtype=torch.float64)
    waves = (math.pi / side * index[:, None] * (index + 0.5)).cos()
    return waves / waves.norm(dim=1, keepdim=True)


def _size(images: Tensor) -> Tensor:
    return (images.square().mean((-2, -1), keepdim=True) + 1e-24).sqrt()
