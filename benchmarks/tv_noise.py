"""`tv` with nothing given, against the plain inverse and against being told the noise."""

from itertools import product

import numpy as np

from ghostbench.reconstruction import make_patterns, reconstruct

from .random_scans import HELD_OUT, draw_scan

SCANS = 3000
PERFECT = 45
BASES = ("hadamard", "zigzag", "fourier", "raster")


def complete_and_clean() -> None:
    print("### Complete scans with noise of 1e-4 or less\n")
    print("Scans that are neither within 3 dB of `inverse` nor above 45 dB.\n")
    print("| Side | Scans | `tv` | `tval3` | `linear` |\n|---|---|---|---|---|")
    for side, repeats in ((8, 4), (16, 4), (32, 4), (64, 4), (128, 2), (256, 1), (512, 1)):
        rng, misses = np.random.default_rng(side), []
        for family, draw, noise in product(BASES * repeats, HELD_OUT.values(), (0, 1e-5, 1e-4)):
            truth, pairs = draw((side, side), rng), family == "fourier"
            patterns = make_patterns(family, truth.shape, truth.size * (1 + pairs))
            readings = patterns.forward(truth)
            readings += noise * readings.mean() * rng.standard_normal(len(readings))
            dark = 0.0 if rng.random() < 0.5 else None
            errors = [
                reconstruct(patterns, readings, method, dark) - truth
                for method in ("inverse", "tv", "tval3", "linear")
            ]
            powers = [error.var() if dark is None else np.mean(error**2) for error in errors]
            plain, *scores = -10 * np.log10(np.add(powers, 1e-20))
            misses.append(np.less(scores, min(plain - 3, PERFECT)))
        counts = " | ".join(map(str, np.sum(misses, axis=0)))
        print(f"| {side} | {len(misses)} | {counts} |", flush=True)


def unknown_noise() -> None:
    losses, readings = [], []
    for scan in map(draw_scan, range(SCANS)):
        if scan.noise_share >= 1e-3:
            blind, told = (
                scan.score(reconstruct(scan.patterns, scan.readings, dark=scan.dark, noise=noise))
                for noise in (None, scan.noise)
            )
            losses.append(min(told, PERFECT) - min(blind, PERFECT))
            readings.append(len(scan.readings))
    print("\n### Noise of 0.1 to 30 %, in dB below being told its level\n")
    print("| Readings | Scans | Mean | Within 3 dB | Worst |\n|---|---|---|---|---|")
    for name, low, high in (
        ("Under 256", 0, 256),
        ("256 to 1,023", 256, 1024),
        ("More", 1024, 1e9),
    ):
        loss = np.array(losses)[np.less_equal(low, readings) & np.less(readings, high)]
        within = np.mean(loss <= 3)
        print(f"| {name} | {len(loss)} | {loss.mean():.2f} | {within:.1%} | {loss.max():.1f} |")


def main() -> None:
    print("## tv with nothing given\n")
    complete_and_clean()
    unknown_noise()
