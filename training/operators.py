"""The Gaussian model for whole batches on the training device, with gradients.

Each pattern set is first turned into modes: combinations of its readings that the prior makes
independent. A data step is then a division, whatever the noise. Tensors of modes are
(sets, scans, modes), and images are (sets x scans, 1, rows, columns).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..drivers.simulation.scenes import Shape
from ..reconstruction.measurement import operator_for
from ..reconstruction.measurement.dense import LEAST_SMOOTH_RIDGE
from ..reconstruction.measurement.prior import power_law
from ..reconstruction.networks.data_step import LEAST_RATIO, Estimate, spectra
from ..reconstruction.patterns import PatternSet, TransformPatterns
from ..reconstruction.patterns.bases import BASES

_LADDER = (-24, 16)


class Modes(NamedTuple):
    """Each field has one entry per set. Modes are scaled to rows of unit power."""

    rows: Tensor
    """The modes as a matrix; a transform set has one axis' transform here instead."""
    variances: Tensor
    present: Tensor
    level: Tensor
    """A flattened image times this is its mean reading, in the unit of the modes' noise."""
    least_ratio: Tensor


def kind_of(patterns: PatternSet) -> str | int:
    """Sets of one kind can share a batch: the name of their basis, or a bound on their count."""
    if isinstance(patterns, TransformPatterns):
        return next(name for name, basis in BASES.items() if basis is patterns.basis)
    return max(256, 2 ** math.ceil(math.log2(len(patterns))))


class Operators:
    """Pattern sets of one kind and size."""

    def __init__(self, kind: str | int, shape: Shape, modes: Modes) -> None:
        self.kind, self.shape, self.modes = kind, shape, modes
        self._sets = len(modes.rows)
        flat = modes.level.new_ones(self._sets, 1, *shape)
        self._mean_response = self.forward(flat)

    @classmethod
    def of(
        cls, sets: Sequence[PatternSet], dark_known: Sequence[bool], device: torch.device
    ) -> Operators:
        count = max(map(len, sets))
        each = [
            _transform_modes(patterns)
            if isinstance(patterns, TransformPatterns)
            else _dense_modes(patterns, known, count, device)
            for patterns, known in zip(sets, dark_known, strict=True)
        ]
        fields = (torch.stack(field).float().to(device) for field in zip(*each, strict=True))
        return cls(kind_of(sets[0]), sets[0].image_shape, Modes(*fields))

    def __len__(self) -> int:
        return self._sets

    def draw(self, count: int) -> Operators:
        if len(self) == 1:
            return self
        indices = torch.randint(len(self), (count,), device=self.modes.level.device)
        return Operators(self.kind, self.shape, Modes(*(field[indices] for field in self.modes)))

    def forward(self, images: Tensor) -> Tensor:
        if isinstance(self.kind, int):
            return self._by_set(images) @ self.modes.rows.mT
        return self._by_set(self._transform(images)) * self.modes.present

    def mean_reading(self, images: Tensor) -> Tensor:
        return (self._by_set(images) @ self.modes.level.mT).abs()

    def estimate(self, values: Tensor, noise: Tensor | None = None) -> Estimate:
        """As `GaussianModel.fit`. `noise` (sets, scans, 1) is NaN where it is to be estimated."""

        def change(images: Tensor, ratio: Tensor) -> Tensor:
            return self._change(values - self.forward(images), ratio)

        ratio, variance = self._likeliest(values, noise)
        return Estimate(self._change(values, ratio), ratio, variance.sqrt(), change)

    def _change(self, residual: Tensor, ratio: Tensor) -> Tensor:
        ratio = ratio.view(self._sets, -1, 1).maximum(self.modes.least_ratio)
        weights = self.modes.present / (self.modes.variances + ratio)
        mean = self._mean(residual, weights)
        weighted = weights * (residual - mean * self._mean_response)
        if isinstance(self.kind, int):
            cosines = spectra(self.shape, residual.device)
            spectrum = cosines.of((weighted @ self.modes.rows).view(-1, 1, *self.shape))
            images = cosines.image(spectrum * cosines.variances)
        else:
            images = self._transform((weighted * self.modes.variances).view(-1, 1, *self.shape))
        return images + mean.view(-1, 1, 1, 1)

    def _mean(self, values: Tensor, weights: Tensor) -> Tensor:
        weighted = weights * self._mean_response
        power = (weighted * self._mean_response).sum(-1, keepdim=True)
        return (weighted * values).sum(-1, keepdim=True) / power.clamp_min(1e-20)

    def _likeliest(self, values: Tensor, noise: Tensor | None) -> tuple[Tensor, Tensor]:
        """The ratio and pixel variance with the highest restricted likelihood."""
        modes, response = self.modes, self._mean_response
        ladder = torch.arange(*_LADDER, device=values.device).exp2()[:, None]
        ratios = ladder.maximum(modes.least_ratio)
        weights = modes.present / (modes.variances + ratios)
        # Taking out the mean first keeps float32 from cancelling below.
        values = values - self._mean(values, modes.present / (modes.variances + 1)) * response
        of_mean = (response.square() @ weights.mT).clamp_min(1e-20)
        power = values.square() @ weights.mT - (values * response @ weights.mT).square() / of_mean
        freedom = (modes.present.sum(-1, keepdim=True) - 1).clamp_min(1)
        variance = power / freedom
        if noise is not None:
            variance = torch.where(noise.isnan(), variance, noise.square() / ratios.mT)
        variance = variance.clamp_min(1e-20)
        volume = (modes.present * (modes.variances + ratios).log()).sum(-1)[:, None] + of_mean.log()
        best = (volume + freedom * variance.log() + power / variance).argmin(-1, keepdim=True)
        ratio = ratios.mT.expand_as(power).gather(-1, best)
        return ratio.flatten(), variance.gather(-1, best).flatten()

    def _by_set(self, images: Tensor) -> Tensor:
        return images.reshape(self._sets, -1, self.shape[0] * self.shape[1])

    def _transform(self, images: Tensor) -> Tensor:
        """The basis as an orthonormal transform, which is its own inverse."""
        if self.kind == "hartley":
            down, across = (_phases(side, images.device) for side in self.shape)
            images = down.cos() @ images @ (across.cos() + across.sin()) + (
                down.sin() @ images @ (across.cos() - across.sin())
            )
            return images / math.sqrt(math.prod(self.shape))
        if self.kind == "hadamard":
            (rows, columns), matrix = self.shape, self.modes.rows[0]
            images = matrix[:rows, :rows] @ images @ matrix[:columns, :columns]
            return images / math.sqrt(rows * columns)
        return images


def _phases(side: int, device: torch.device) -> Tensor:
    index = torch.arange(side, device=device)
    return index[:, None] * index % side * (2 * math.pi / side)


def _dense_modes(patterns: PatternSet, dark_known: bool, count: int, device: torch.device) -> Modes:
    device = device if device.type == "cuda" else torch.device("cpu")  # MPS has no float64.
    matrix = torch.from_numpy(np.asarray(patterns)).to(device).double().flatten(1)
    matrix /= (matrix.var(1, correction=0).mean() * matrix.shape[1]).sqrt()
    cosines = spectra(patterns.image_shape, device)
    coloured = cosines.of(matrix.float().view(-1, *patterns.image_shape)) * cosines.variances.sqrt()
    coloured = coloured.double().flatten(1)
    level, typical = matrix.mean(0, keepdim=True), coloured.square().sum(1).mean()
    if not dark_known:
        matrix, coloured = matrix - level, coloured - coloured.mean(0)
    variances, combinations = torch.linalg.eigh(coloured @ coloured.T)
    present = torch.ones_like(variances)
    present[0] = float(dark_known)  # Centring leaves one mode empty.
    padding = count - len(patterns)
    return Modes(
        functional.pad(present[:, None] * combinations.T @ matrix, (0, 0, 0, padding)).float(),
        functional.pad(variances.clamp_min(0), (0, padding))[None],
        functional.pad(present, (0, padding))[None],
        level,
        (LEAST_SMOOTH_RIDGE * typical).view(1, 1),
    )


def _transform_modes(patterns: TransformPatterns) -> Modes:
    shape, frequencies = patterns.image_shape, patterns.basis.frequencies
    variances = power_law(*map(frequencies, shape)) if frequencies else np.ones(shape)
    present = np.zeros(variances.size)
    present[patterns.order] = 1
    side = 2 ** math.ceil(math.log2(max(shape)))
    hadamard = BASES["hadamard"].transform(np.eye(side)[:, None])[:, 0]
    noise_gain = math.sqrt((1 + patterns.pairs) / operator_for(patterns).row_power)
    level = patterns.adjoint(np.full(len(patterns), noise_gain / len(patterns)))
    flat = (np.reshape(field, (1, -1)) for field in (variances, present, level, LEAST_RATIO))
    return Modes(*map(torch.from_numpy, (hadamard, *flat)))
