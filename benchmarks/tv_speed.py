"""The time of `tv` at its defaults, against pyproximal run to the same PSNR."""

import itertools
from functools import partial

import numpy as np

from ghostbench.reconstruction import Reconstructor, make_patterns, reconstruct
from ghostbench.reconstruction.gaussian import GaussianModel
from ghostbench.reconstruction.methods.tv import TvSolver
from ghostbench.reconstruction.scores import psnr

from .tv_peer import HadamardPeer, Peer, best_times
from .tv_trials import measure, target

OBJECTS = ("nupt", "box", "phantom", "camera", "astronaut")
NOISES = (0, 0.002, 0.01)
PATTERNS = make_patterns("white", (64, 64), 512)


def race(truth: np.ndarray, noise: float, seed: int) -> tuple[float, list[float] | None]:
    """The PSNR, and milliseconds for tv and the peer when prepared, then for both from cold."""
    array = np.asarray(PATTERNS)
    solver, peer = Reconstructor(PATTERNS), Peer(array)
    solver.solve(measure(PATTERNS, truth.T, noise, seed + 100), 0.0)
    readings = measure(PATTERNS, truth, noise, seed)
    probe = TvSolver(GaussianModel(PATTERNS).system(readings, 0.0))
    score = psnr(probe.solve(), truth)
    settings = peer.tune(readings, truth, probe.weight, min(score, 40))
    if settings is None:
        return score, None
    return score, best_times(
        lambda: solver.solve(readings, 0.0),
        lambda: peer.solve(readings, *settings),
        lambda: reconstruct(array, readings, dark=0.0),
        lambda: Peer(array).solve(readings, *settings),
    )


def race_by_transform() -> None:
    patterns = make_patterns("zigzag", (256, 256), 2**14)
    solver, peer, faster = Reconstructor(patterns), HadamardPeer(patterns), []
    print("\n## The same, 256 x 256 Hadamard at 25 %\n")
    print("| Object | Noise | PSNR, dB | tv, ms | Told the noise | Peer, ms |\n" + "|---" * 6 + "|")
    for seed, (noise, name) in enumerate(itertools.product((0.0005, 0.003), OBJECTS)):
        truth = target(name, 256)
        readings = measure(patterns, truth, noise, seed)
        probe = TvSolver(GaussianModel(patterns).system(readings, 0.0))
        probe.solve()
        score = psnr(solver.solve(readings, 0.0), truth)
        if settings := peer.tune(readings, truth, probe.weight, min(score, 40)):
            times = best_times(
                partial(solver.solve, readings, 0.0),
                partial(solver.solve, readings, 0.0, noise=noise * readings.mean()),
                partial(peer.solve, readings, *settings),
            )
            faster.append(times[2] / np.array(times[:2]))
            cells = " | ".join(f"{time:.0f}" for time in times)
            print(f"| {name} | {noise:.2%} | {score:.1f} | {cells} |", flush=True)
    print(
        "\nTimes faster, median: {:.1f}; told the noise, {:.1f}".format(*np.median(faster, axis=0))
    )


def main() -> None:
    print("## tv against pyproximal, 512 white patterns of 64 x 64\n")
    print("| Object | Noise | PSNR, dB | tv, ms | Peer, ms | Faster by | Cold tv | Cold peer |")
    print("|---|---|---|---|---|---|---|---|")
    results = []
    for seed, (noise, name) in enumerate((noise, name) for noise in NOISES for name in OBJECTS):
        score, times = race(target(name), noise, seed)
        cells = "| the peer never got there | | | |"
        if times:
            results.append(times)
            cells = "{:.1f} | {:.1f} | {ratio:.1f} | {:.0f} | {:.0f} |".format(
                *times, ratio=times[1] / times[0]
            )
        print(f"| {name} | {noise:.1%} | {score:.1f} | {cells}", flush=True)
    ours, peer, ours_cold, peer_cold = np.transpose(results)
    print("\n| What | Target | Median | Worst |\n|---|---|---|---|")
    faster, slower = peer / ours, ours_cold / peer_cold
    print(f"| Prepared, times faster | 5 or more | {np.median(faster):.1f} | {faster.min():.1f} |")
    print(f"| Cold, times the peer's | 2 or less | {np.median(slower):.2f} | {slower.max():.2f} |")
    race_by_transform()
