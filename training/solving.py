"""Reconstructions for HED to learn from. Workers run these, so torch stays out."""

import numpy as np

from ..reconstruction import PatternSet, Reconstructor
from .pattern_choice import PatternMix

_MOST_STORED = 1024


def solve(
    patterns: PatternSet, readings: np.ndarray, dark_known: np.ndarray, as_published: bool = False
) -> np.ndarray:
    """By `tv`, or by the edge paper's form of `tval3`."""
    solver = (
        Reconstructor(patterns, "tval3", isotropic=False, mu=2**12)
        if as_published
        else Reconstructor(patterns, "tv")
    )
    return solver.solve_stack(readings, np.where(dark_known, 0, np.nan)).astype(np.float32)


def scan_and_solve(
    mix: PatternMix,
    families: dict[str, float],
    seed: tuple[int, int],
    objects: np.ndarray,
    noise: np.ndarray,
) -> np.ndarray:
    """Scan the objects with one set from the mix. `noise` is relative to each mean reading."""
    rng = np.random.default_rng(seed)
    patterns = mix.draw(rng, mix.shape, families, _MOST_STORED)
    readings = patterns.forward(objects)
    size = noise[:, None] * np.abs(readings).mean(1, keepdims=True)
    readings += size * rng.standard_normal(readings.shape)
    as_published = mix.plan.published or rng.random() < 0.03
    return solve(patterns, readings, rng.random(len(objects)) < 0.85, as_published)
