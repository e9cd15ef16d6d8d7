"""The pattern sets that a training simulates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..drivers.simulation.scenes import Shape
from ..models.cards import BOUND_NETWORKS, read_patterns
from ..reconstruction.catalog import HADAMARD_FAMILIES
from ..reconstruction.patterns import PatternSet, as_pattern_set, make_patterns
from ..reconstruction.sampling import count_at_ratio
from ..storage.files import RUN_SUFFIXES
from ..storage.run_file import load_run
from .plan import TrainingPlan

SPECKLE = {"white": 0.5, "pink": 0.5}
TRANSFORMS = {
    "multiscale": 1.5,
    "zigzag": 0.3,
    "fourier": 0.25,
    "walsh": 0.12,
    "cake-cutting": 0.15,
    "russian-doll": 0.08,
    "hadamard": 0.05,
    "raster": 0.05,
}
_PAPER_RATIO = 42 / (54 * 98)


def fixed_patterns(plan: TrainingPlan) -> PatternSet | None:
    """The one set that the plan trains for, or None if it trains for many."""
    if plan.patterns_from:
        return _read(plan)
    if plan.network not in BOUND_NETWORKS:
        return None
    if plan.start_from and not plan.names_patterns:
        return as_pattern_set(read_patterns(plan.start_from))
    shape = plan.size or (54, 98)
    count = plan.count or max(2, count_at_ratio(plan.ratio or _PAPER_RATIO, shape, plan.pairs))
    if plan.learns_patterns and plan.pairs:
        raise ValueError("Learned patterns do not come in pairs; turn pairs off.")
    family = "pink" if plan.learns_patterns else plan.patterns or "pink"
    return make_patterns(family, shape, count, plan.seed, plan.pairs)


def _read(plan: TrainingPlan) -> PatternSet:
    import h5py

    from ..storage.datasets import open_dataset
    from ..storage.datasets.formats import is_dataset
    from ..storage.importing import read_patterns as read_pattern_file

    path = Path(plan.patterns_from or "")
    if path.suffix.lower() not in RUN_SUFFIXES or not h5py.is_hdf5(path):
        patterns = read_pattern_file(path, plan.size, plan.pairs)
    elif is_dataset(path):
        with open_dataset(path) as dataset:
            patterns = dataset.patterns
    else:
        patterns = load_run(path).planned_patterns
    if plan.size and plan.size != patterns.image_shape:
        raise ValueError(f"{path} holds {patterns}, of another size; leave the size automatic.")
    if plan.ratio:
        return patterns[: count_at_ratio(plan.ratio, patterns.image_shape, patterns.pairs)]
    return patterns[: plan.count]


@dataclass(frozen=True)
class PatternMix:
    """Draws sets of any family and count that the plan leaves open."""

    plan: TrainingPlan
    fixed: PatternSet | None

    @property
    def shape(self) -> Shape:
        return self.fixed.image_shape if self.fixed else self.plan.size or (64, 64)

    def draw(
        self, rng: np.random.Generator, shape: Shape, families: dict[str, float], most: int
    ) -> PatternSet:
        """A set that is held as a matrix has at most `most` patterns, unless the plan asks."""
        if self.fixed:
            return self.fixed
        plan, pixels = self.plan, shape[0] * shape[1]
        has_hadamard = not any(side & (side - 1) for side in shape)
        if not has_hadamard:
            families = {name: p for name, p in families.items() if name not in HADAMARD_FAMILIES}
        odds = np.array(list(families.values()))
        family = plan.patterns or str(rng.choice(list(families), p=odds / odds.sum()))
        if family in SPECKLE:
            ratio = 0.085 * np.exp(rng.normal(0, 0.8 if rng.random() < 0.75 else 1.8))
            count = min(ratio * pixels, most)
        else:
            complete = rng.random() < (0.8 if family in ("hadamard", "raster") else 0.1)
            ratio = 1 if complete else min(1, 0.13 * np.exp(rng.normal(0, 0.95)))
            count = pixels * (1 + (family == "fourier")) * ratio
            if family == "multiscale" and not has_hadamard:
                count = min(count, most)
        asked = plan.ratio and count_at_ratio(plan.ratio, shape, plan.pairs)
        count = plan.count or asked or max(count, 8)
        exponent = rng.uniform(0.5, 1.8) if not plan.patterns and rng.random() < 0.25 else 1.0
        seed = int(rng.integers(1000, 2**31))
        return make_patterns(
            family, shape, max(2, round(count)), seed, plan.pairs, exponent=exponent
        )
