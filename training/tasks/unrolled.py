"""Training of the unrolled network across pattern sets, sizes and noise levels."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...reconstruction.gaussian import GaussianModel
from ...reconstruction.networks.data_step import Estimate, GaussianStep
from .. import variation
from ..measured import Measured
from ..operators import Operators, kind_of
from ..pattern_choice import SPECKLE, TRANSFORMS, PatternMix
from .task import (
    PICTURES,
    Materials,
    Task,
    around_faint_steps,
    edge_labels,
    full_precision,
    random_rows,
)

_FAMILIES = SPECKLE | {name: 0.4 * odds for name, odds in TRANSFORMS.items()}
# Given a free hand, it also trains on other sizes: these shares of objects and of sets.
_OTHER_SHAPES = {(32, 32): 0.08, (54, 98): 0.06, (128, 128): 0.1}
_LARGEST_MATRIX = 2**25
_SETS_IN_A_BATCH = 8
# Edge maps are cut at 0.5, but F1 is best with a cut at a probability of half of F1. Log-odds
# learned this much too high put the cut at a probability of 0.43.
_EDGE_LEAD = 0.3
# A squared error of 38 dB below full scale; much smaller ones hardly count.
_SMALL_ERROR = 1.6e-4
# At a defect, a squared error under this hardly counts. Faint steps are defects while they cover
# less than about this share of an object, and texture beyond it.
_SMALL_DEFECT_ERROR, _DEFECT_SHARE = 1e-3, 0.1


class UnrolledTask(Task):
    """The loss is the logarithm of each image's error, so that a decibel counts alike on easy and
    hard scans. Earlier rounds and the edges' cross-entropy count in the same way, for less."""

    def __init__(self, network: nn.Module, materials: Materials) -> None:
        super().__init__()
        self.network, self.plan = network, materials.plan
        self.batch = self.plan.batch or materials.by_device(8, 64)
        self.on_cpu = materials.device.type == "cpu"
        self.preconditioned = self.on_cpu
        self.learning_rate = 3e-3 if self.on_cpu else 1e-3
        self.samplers: dict[tuple[int, int], variation.ObjectSampler] = {}
        if materials.measured:
            self._take_measured(materials, materials.measured)
        else:
            self._simulate(materials)
        turns = [index for index, bank in enumerate(self.banks) for _ in range(len(bank))]
        self.variants = np.random.default_rng(materials.seed).permutation(turns).tolist()

    def forward(self, variant: int) -> Tensor:
        bank = self.banks[variant]
        with full_precision(bank.modes.level):
            scans = self.batch * math.prod(self.shape) / max(math.prod(bank.shape), 2048)
            scans = max(1, round(scans)) if bank.shape != self.shape else self.batch
            operators = bank.draw(min(_SETS_IN_A_BATCH, scans))
            estimate, lit, truth = self._draw(operators, scans - scans % len(operators))
            step = GaussianStep(estimate)
        return self._loss(step, lit, truth)[0]

    def validate(self) -> tuple[float, Tensor]:
        losses, pictures = [], []
        for operators, values, truth in self.held_out:
            step = GaussianStep(operators.estimate(values))
            loss, images = self._loss(step, truth, truth)
            losses.append(loss)
            pictures.append(torch.cat([truth, images], 1)[: -(-PICTURES // len(self.held_out))])
        return torch.stack(losses).mean().item(), torch.cat(pictures)[:PICTURES]

    def _draw(self, operators: Operators, count: int) -> tuple[Estimate, Tensor, Tensor]:
        """A fit to some scans, the lit objects that the network should give, and the bare ones."""
        if not self.samplers:
            seen, truth = random_rows(count, *self.scans)
            return operators.estimate(operators.forward(seen)), truth, truth
        seen = lit = truth = self.samplers[operators.shape].draw(count)
        if self.plan.realistic:
            lit = variation.illuminate(variation.soften(truth), 0.5)
            seen = variation.defocus(lit, 0.8)
        ideal, present = operators.forward(seen), operators.modes.present
        level = operators.mean_reading(seen)
        errors = variation.add_noise(torch.zeros_like(ideal), level, self.plan.noise)
        if self.plan.realistic:
            errors = variation.bench_errors(ideal, errors)
        # Some runs come with a noise level, which may be somewhat off.
        noise = errors.std(-1, keepdim=True) * (0.3 * torch.randn_like(level)).exp()
        noise = torch.where(torch.rand_like(level) < 0.4, noise, math.nan)
        estimate = operators.estimate(ideal + errors * present, noise)

        def rounded(images: Tensor, ratio: Tensor) -> Tensor:
            # The solver rounds each ratio to a power of two, to reuse its factorisations.
            return estimate.change(images, ratio * variation.uniform(ratio, -0.5, 0.5).exp2())

        return estimate._replace(change=rounded), lit, truth

    def _loss(self, step: GaussianStep, lit: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        rounds, logits, uncertainty = self.network(step)
        images = torch.cat(rounds, 1) * step.scale
        errors = torch.log1p((images - lit).square().mean((-2, -1)) / _SMALL_ERROR)
        entropy = functional.binary_cross_entropy_with_logits(
            logits - _EDGE_LEAD, edge_labels(truth), reduction="none"
        )
        edges = torch.log1p(entropy.mean((1, 2, 3)) / 0.02)
        loss = errors[:, -1] + 0.1 * errors[:, :-1].mean(1) + 0.5 * edges
        loss = loss + 1.5 * _defect_loss(images[:, -1:] - lit, truth)
        if uncertainty is not None:
            error = images[:, -1:].detach() - lit
            loss = loss + 0.2 * _uncertainty_loss(uncertainty * step.scale, error)
        return loss.mean(), images[:, -1:]

    def _simulate(self, materials: Materials) -> None:
        plan, mix = self.plan, PatternMix(self.plan, materials.patterns)
        self.shape = mix.shape
        objects = plan.objects or materials.by_device(4000, 50_000)
        sets = 1 if mix.fixed else min(220, 1 + objects // 250)
        shares = {mix.shape: 1.0}
        if not plan.names_patterns:
            shares |= _OTHER_SHAPES
        rng, kinds = np.random.default_rng(materials.seed), defaultdict(list)
        for shape, share in reversed(shares.items()):
            sampler, self.data_summary = materials.sampler(shape, math.ceil(share * objects))
            self.samplers[shape] = sampler
            most = min(materials.by_device(1024, 4096), _LARGEST_MATRIX // math.prod(shape))
            for _ in range(math.ceil(share * sets)):
                patterns = mix.draw(rng, shape, _FAMILIES, min(most, math.prod(shape)))
                # On a CPU, copying sets out of a shared bank would take a tenth of each step.
                kinds[len(kinds) if self.on_cpu else (shape, kind_of(patterns))].append(patterns)
        if len(shares) > 1:
            self.data_summary += ", and a quarter as many at three other sizes"
        self.banks = []
        for group in kinds.values():
            dark_known = [rng.random() < 0.75 for _ in group]
            self.banks.append(Operators.of(group, dark_known, materials.device))
            materials.progress(len(self.banks), len(kinds))

        rng, self.held_out = np.random.default_rng(0), []
        validation = self.samplers[mix.shape].validation
        for truth in validation[: materials.by_device(48, 512)].split(materials.by_device(8, 32)):
            patterns = mix.draw(rng, mix.shape, _FAMILIES, 1024)
            operators = Operators.of([patterns], [True], materials.device)
            noise = plan.noise * operators.mean_reading(truth) * operators.modes.present
            values = variation.fixed_noise(operators.forward(truth), noise)
            self.held_out.append((operators, values, truth))

    def _take_measured(self, materials: Materials, measured: Measured) -> None:
        """A scan is kept as the image that gives exactly its readings, noise and all."""
        self.data_summary, self.shape = measured.summary, measured.patterns.image_shape
        model = GaussianModel(measured.patterns)
        seen = np.array([model.fit(scan, dark=0.0, noise=0.0).image for scan in measured.readings])
        operators = Operators.of([measured.patterns], [all(measured.dark_known)], materials.device)
        self.banks = [operators]
        columns = seen[:, None], measured.truth[:, None]
        self.scans = [materials.tensor(column[~measured.validating]) for column in columns]
        parts = (materials.tensor(column[measured.validating]).split(16) for column in columns)
        self.held_out = [
            (operators, operators.forward(images), truth)
            for images, truth in zip(*parts, strict=True)
        ]


def _defect_loss(error: Tensor, truth: Tensor) -> Tensor:
    """A faint defect adds little to an image's error, but is often what a lab is looking for."""
    around = around_faint_steps(truth)
    share = around.mean((1, 2, 3))
    there = (around * error.square()).mean((1, 2, 3)) / share.clamp_min(1e-3)
    return torch.log1p(there / _SMALL_DEFECT_ERROR) / (1 + (share / _DEFECT_SHARE) ** 4)


def _uncertainty_loss(predicted: Tensor, error: Tensor) -> Tensor:
    """Least where `predicted` is the root-mean-square error of the 3 x 3 pixels around each one.

    Its gradient is the Gaussian likelihood's times the predicted error, so that one wrong pixel in
    a clean mask does not swamp the batch (the beta-NLL of Seitzer et al., 2022, with beta = 1/2).
    """
    local = functional.avg_pool2d(error.square(), 3, 1, 1, count_include_pad=False) + 1e-6
    return (predicted + local / predicted).mean((1, 2, 3)).log()
