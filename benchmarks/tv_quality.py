"""`tv` at its defaults against TV with the best weight, and recovery from clean readings."""

from itertools import product

import numpy as np

from ghostbench.reconstruction import PatternSet, make_patterns, reconstruct
from ghostbench.reconstruction.gaussian import GaussianModel
from ghostbench.reconstruction.methods.tv import TvSolver
from ghostbench.reconstruction.scores import psnr

from .tv_trials import OBJECTS, measure, target

NOISES = (0.002, 0.005, 0.01, 0.03)
# Family, side, readings, pairs.
SETS = (
    ("white", 64, 512, False),
    ("pink", 64, 512, False),
    ("zigzag", 64, 512, True),
    ("white", 48, 400, False),
    ("pink", 48, 200, False),
)


def loss(patterns: PatternSet, truth: np.ndarray, readings: np.ndarray) -> float:
    """Decibels below the best of converged solves whose weights are a factor of √2 apart."""
    solver = TvSolver(GaussianModel(patterns).system(readings, 0.0))
    default, weight = psnr(solver.solve(), truth), solver.weight
    scores: dict[int, float] = {}
    best = 0
    # Wide steps first, so that a flat stretch does not end the search.
    for stride in (4, 2, 1):
        while fresh := {best - stride, best, best + stride} - set(scores) & set(range(-16, 21)):
            scores |= {k: psnr(solver.minimise(weight * 2 ** (k / 2)), truth) for k in fresh}
            best = max(scores, key=scores.__getitem__)
    return scores[best] - default


def main() -> None:
    print("## tv at its defaults, in dB below TV with the best weight\n")
    print("Target: 0.7 on average, and 2 in 95 % of runs.\n")
    print("| Patterns | Runs | Mean | Within 2 dB | Worst |\n|---|---|---|---|---|")
    groups = {}
    for family, side, count, pairs in SETS:
        patterns = make_patterns(family, (side, side), count, seed=11, pairs=pairs)
        trials = product((target(name, side) for name in OBJECTS), NOISES)
        groups[f"{count} {family}, {side} x {side}"] = [
            loss(patterns, truth, measure(patterns, truth, noise, seed))
            for seed, (truth, noise) in enumerate(trials)
        ]
    for name, losses in (groups | {"All": np.concatenate(list(groups.values()))}).items():
        within = np.mean(np.less_equal(losses, 2))
        print(
            f"| {name} | {len(losses)} | {np.mean(losses):.2f} | {within:.0%} | {max(losses):.1f} |"
        )

    print("\n## Clean readings of white patterns\n\n| What | Target | Measured |\n|---|---|---|")
    for method, name, count, goal in (("tv", "box", 512, 40), ("tval3", "nupt", 1024, 35)):
        patterns, truth = make_patterns("white", (64, 64), count), target(name)
        score = psnr(reconstruct(patterns, patterns.forward(truth), method, 0.0), truth)
        print(f"| `{method}`, {name}, {count} readings | over {goal} dB | {score:.1f} dB |")
