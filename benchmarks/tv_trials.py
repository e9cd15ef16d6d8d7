"""Objects and readings for the reconstruction benchmarks. `tv` was tuned on other scenes."""

import numpy as np

from ghostbench.reconstruction import PatternSet
from ghostbench.resources import TARGETS
from ghostbench.storage.images import read_image, resize

OBJECTS = ("nupt", "box", "letter_f", "phantom", "camera", "astronaut")


def target(name: str, side: int = 64) -> np.ndarray:
    return resize(read_image(TARGETS / f"{name}.png"), (side, side))


def measure(patterns: PatternSet, truth: np.ndarray, noise: float, seed: int = 0) -> np.ndarray:
    """`noise` is the standard deviation over the mean reading."""
    ideal = patterns.forward(truth)
    return ideal + noise * ideal.mean() * np.random.default_rng(seed).standard_normal(len(ideal))
