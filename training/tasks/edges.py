"""Training of HED on images that the program's own solvers made from simulated scans."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...models.hed import Hed, standardize
from .. import variation
from ..pattern_choice import SPECKLE, TRANSFORMS, PatternMix
from ..solving import scan_and_solve, solve
from ..workers import JOB_SIZE, run_jobs
from .task import PICTURES, Materials, Task, edge_labels, random_rows, step_labels

_FAMILIES = SPECKLE | {name: 0.25 * odds for name, odds in TRANSFORMS.items()}


class EdgeTask(Task):
    """Class-balanced cross-entropy on each side output and on their fusion."""

    def __init__(self, network: Hed, materials: Materials) -> None:
        super().__init__()
        self.network = network
        self._labels = step_labels if network.local else edge_labels
        self._varies_contrast = network.local and materials.plan.realistic
        plan, measured = materials.plan, materials.measured
        self.realistic = plan.realistic and not measured
        self.batch = plan.batch or materials.by_device(8, 64)
        self.learning_rate = 1e-3
        if measured:
            self.data_summary = measured.summary
            jobs = [
                (measured.patterns, readings, known)
                for readings, known in zip(
                    *(_split(column) for column in (measured.readings, measured.dark_known)),
                    strict=True,
                )
            ]
            images, truth = run_jobs(solve, jobs, materials.progress), measured.truth
            validating = measured.validating
        else:
            images, truth, validating = self._simulate(materials)
        pairs = torch.from_numpy(np.stack([images, truth], 1)).to(materials.device)
        held_out = torch.from_numpy(validating).to(materials.device)
        self.pairs, self.held_out = pairs[~held_out], pairs[held_out].float()

    def forward(self, variant: int) -> Tensor:
        (pairs,) = random_rows(self.batch, self.pairs)
        if not self.realistic:
            return self._loss(*pairs.float().split(1, 1))
        pairs = variation.mirror(pairs.float(), 0.3)
        loss = self._varied_loss(*pairs.split(1, 1), picture_odds=0.2)
        if not self._varies_contrast:
            return loss
        # In a small image the deep stages always see its border. They must also do without it.
        wide = variation.widen(pairs[: max(1, self.batch // 8)])
        return loss + self._varied_loss(*wide.split(1, 1), picture_odds=0, mask_odds=0.6)

    def _varied_loss(
        self, images: Tensor, truth: Tensor, picture_odds: float, mask_odds: float = 0.0
    ) -> Tensor:
        """Users also hand it pictures, so some solved images give way to their truth or a mask."""
        is_mask = variation.sometimes(truth, mask_odds)
        if mask_odds:
            truth = torch.where(is_mask, variation.magnified_mask(truth), truth)
        is_empty = variation.sometimes(truth, 0.08 if self._varies_contrast else 0)
        truth = torch.where(is_empty, 1.0, truth)
        picture = variation.defocus(variation.illuminate(truth, 0.5), 1.2).float()
        grain = variation.defocus(torch.randn_like(truth), 2.0).float()
        is_clean = is_mask & ~is_empty & variation.sometimes(truth, 0.3)
        picture = picture + 0.35 * variation.uniform(truth) ** 3 * grain * ~is_clean
        is_picture = variation.sometimes(truth, picture_odds) | is_empty | is_mask
        images = torch.where(is_picture, picture, images)
        return self._loss(torch.where(variation.sometimes(truth, 0.05), -images, images), truth)

    def validate(self) -> tuple[float, Tensor]:
        losses = [len(part) * self._loss(*part.split(1, 1)) for part in self.held_out.split(16)]
        images, truth = self.held_out[:PICTURES].split(1, 1)
        pictures = torch.cat([self._labels(truth), self.network(images)], 1)
        return float(sum(losses)) / len(self.held_out), pictures

    def _loss(self, images: Tensor, truth: Tensor) -> Tensor:
        assert isinstance(self.network, Hed)
        labels, logits = self._labels(truth), self.network.logits(images)
        share = labels.mean((-2, -1), keepdim=True).clamp_min(0.01)
        balance = torch.where(labels > 0, 1 - share, share)
        entropy = functional.binary_cross_entropy_with_logits
        sides = (balance * entropy(logits, labels.expand_as(logits), reduction="none")).mean()
        if not self.network.sharp:
            return 6 * sides
        return sides + entropy(self.network.averaged_logit(logits), labels)

    def _simulate(self, materials: Materials) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        plan, mix = materials.plan, PatternMix(materials.plan, materials.patterns)
        count = plan.objects or materials.by_device(2000, 20_000)
        sampler, summary = materials.sampler(mix.shape, count)
        self.data_summary = f"TV and TVAL3 images of simulated scans of {summary}"
        rows = torch.randperm(len(sampler.pool), device=materials.device)[:count]
        held_out = sampler.validation[: max(4, count // 20)]
        batches = [*held_out.split(JOB_SIZE // 4), *map(sampler.take, rows.split(JOB_SIZE))]
        if self._varies_contrast:
            batches = list(map(variation.vary_contrast, batches))
        jobs = []
        for number, seen in enumerate(batches):
            if plan.realistic:
                seen = variation.defocus(variation.illuminate(seen, 0.5), 1.0)
            level = torch.ones(len(seen), 1)
            noise = variation.add_noise(torch.zeros(len(seen), 64), level, plan.noise).std(1)
            scans = seen[:, 0].half().cpu().numpy(), noise.numpy()
            jobs.append((mix, _FAMILIES, (materials.seed, number), *scans))
        solved = torch.from_numpy(run_jobs(scan_and_solve, jobs, materials.progress))
        truth = torch.cat(batches)[:, 0].half().cpu().numpy()
        return standardize(solved).half().numpy(), truth, np.arange(len(truth)) < len(held_out)


def _split(column: np.ndarray) -> list[np.ndarray]:
    return np.split(column, range(JOB_SIZE, len(column), JOB_SIZE))
