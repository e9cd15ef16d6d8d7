"""How good the shipped networks are, with 1 % noise and on the default simulated bench.

MNIST's test split is read from the folder `mnist` under GHOSTBENCH_TEST_DATA.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from ghostbench import resources
from ghostbench.drivers.simulation import simulate_readings
from ghostbench.drivers.simulation.scenes import generate_scene
from ghostbench.reconstruction import PatternSet, Reconstructor, make_patterns, reconstruct_edges
from ghostbench.reconstruction.scores import edge_f1, edge_snr, mse, psnr, true_edges
from ghostbench.storage.images import read_image, resize
from ghostbench.storage.mnist import load_mnist

SQUARE, DIGIT = (64, 64), (54, 98)
DRAWS = 5
SCENES = 40
TEST_DIGITS = 10_000
SMOOTHINGS = 2.0 ** np.arange(-6, 10)
# For each object: its readings, its dark level, and the light to divide its image by.
Scans = list[tuple[np.ndarray, float, np.ndarray | float]]
Bench = Callable[[PatternSet, np.ndarray], Scans]


def noisy(patterns: PatternSet, objects: np.ndarray) -> Scans:
    readings = patterns.forward(objects)
    noise = np.random.default_rng(0).standard_normal(readings.shape)
    return [(scan, 0.0, 1.0) for scan in readings + 0.01 * readings.mean(1, keepdims=True) * noise]


def simulated(patterns: PatternSet, objects: np.ndarray) -> Scans:
    scans = simulate_readings(patterns, objects)
    return [(*scan, scans.response) for scan in zip(scans.readings, scans.dark, strict=True)]


BENCHES = {"1 % noise": noisy, "Simulated bench": simulated}
patterns_of = cache(make_patterns)


def target(name: str, shape: tuple[int, int] = SQUARE) -> np.ndarray:
    return resize(read_image(Path(resources.__file__).parent / "targets" / f"{name}.png"), shape)


def table(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns, *BENCHES)
    row(*["---"] * (len(columns) + len(BENCHES)))


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def edge_scores(method: str, patterns: PatternSet, name: str, bench: Bench) -> str:
    truth = target(name)
    scans = bench(patterns, np.array([truth] * DRAWS))
    maps = [reconstruct_edges(patterns, readings, method, dark) for readings, dark, _ in scans]
    snr, f1 = (
        np.mean([of(edges, true_edges(truth)) for edges in maps]) for of in (edge_snr, edge_f1)
    )
    return f"{snr:.2f} ({f1:.3f})"


def edges() -> None:
    table(f"Edge SNR (F1), mean of {DRAWS} noise draws", "Method", "Patterns", "Object", "Target")
    for method, family, count, goal in (
        ("sobel", "white", 512, ""),
        ("hed", "white", 512, "{paper:.2f} (above `sobel`)"),
        ("unrolled", "white", 512, "{twice:.2f} (0.95)"),
        ("unrolled", "pink", 256, "{twice:.2f} (0.95)"),
        ("unrolled", "pink", 128, "(0.90)"),
    ):
        patterns = patterns_of(family, SQUARE, count)
        for name, paper in (("nupt", 3.9072), ("box", 4.4957)):
            scores = (edge_scores(method, patterns, name, bench) for bench in BENCHES.values())
            wanted = goal.format(paper=paper, twice=2 * paper)
            row(f"`{method}`", f"{count} {family}", name, wanted, *scores)


def gain_over_tv(patterns: PatternSet, name: str, bench: Bench) -> str:
    truth = target(name, patterns.image_shape)
    scans = bench(patterns, np.array([truth] * 3))

    def quality(method: str, smoothing: float = 1.0) -> float:
        solver = Reconstructor(patterns, method)
        images = [solver.solve(y, dark, smoothing=smoothing) / light for y, dark, light in scans]
        return float(np.mean([psnr(image, truth) for image in images]))

    unrolled, tv = quality("unrolled"), max(quality("tv", smoothing) for smoothing in SMOOTHINGS)
    return f"{unrolled - tv:+.1f} ({unrolled:.1f} against {tv:.1f})"


def images() -> None:
    title = "PSNR of `unrolled` over `tv` at its best weight, in dB, mean of 3 noise draws"
    table(title, "Patterns", "Object", "Target")
    goals = {"nupt": "+6", "box": "+6", "phantom": "", "camera": "+1", "astronaut": "+1"}
    for family, count in (("white", 512), ("pink", 256), ("pink", 128)):
        patterns = patterns_of(family, SQUARE, count)
        for name, goal in goals.items():
            gains = (gain_over_tv(patterns, name, bench) for bench in BENCHES.values())
            row(f"{count} {family}", name, goal, *gains)


def other_sets() -> None:
    table("The same, with other sizes and families", "Patterns", "Object")
    for family, side, count in (
        ("pink", 32, 256),
        ("zigzag", 64, 1024),
        ("fourier", 64, 1024),
        ("hadamard", 64, 4096),
        ("pink", 128, 1024),
        ("zigzag", 256, 16_384),
    ):
        patterns = patterns_of(family, (side, side), count)
        for name in ("nupt", "camera"):
            gains = (gain_over_tv(patterns, name, bench) for bench in BENCHES.values())
            row(f"{count} {family}, {side} x {side}", name, *gains)


def best_patterns() -> None:
    table(
        f"PSNR of `unrolled` in dB from 1024 readings, mean of {SCENES} generated scenes",
        "Patterns",
    )
    rng = np.random.default_rng(0)
    scenes = np.array([generate_scene(SQUARE, rng) for _ in range(SCENES)])

    def quality(patterns: PatternSet, bench: Bench) -> str:
        solver = Reconstructor(patterns, "unrolled")
        images = [solver.solve(y, dark) / light for y, dark, light in bench(patterns, scenes)]
        return f"{np.mean(list(map(psnr, images, scenes, strict=True))):.1f}"

    for family in (
        "multiscale",
        "white",
        "pink",
        "zigzag",
        "cake-cutting",
        "russian-doll",
        "fourier",
    ):
        patterns = patterns_of(family, SQUARE, 1024)
        row(family, *(quality(patterns, bench) for bench in BENCHES.values()))


def digit_error(solver: Reconstructor, objects: np.ndarray, bench: Bench) -> float:
    errors = []
    for part in np.array_split(objects, -(-len(objects) // 500)):
        for (readings, dark, light), truth in zip(bench(solver.patterns, part), part, strict=True):
            errors.append(mse(solver.solve(readings, dark) / light, truth))
    return float(np.mean(errors))


def mnist_folder() -> Path:
    if "GHOSTBENCH_TEST_DATA" not in os.environ:
        raise SystemExit("Set GHOSTBENCH_TEST_DATA to a folder that holds MNIST in `mnist`.")
    return Path(os.environ["GHOSTBENCH_TEST_DATA"], "mnist")


def unseen_digits(count: int) -> np.ndarray:
    digits = load_mnist(mnist_folder(), "test")[0][:count]
    return np.array([resize(digit / 255, DIGIT) for digit in digits], np.float32)


def digits() -> None:
    table("Mean squared error on digits", "Method", "Patterns", "Objects", "Target")
    blocks = np.array([target(f"block_{digit}", DIGIT) for digit in range(1, 10)] * DRAWS)
    objects = {"MNIST's test split": unseen_digits(TEST_DIGITS), "Block digits": blocks}
    for method, family, count, goals in (
        ("dnn", "pink", 42, ("0.015", "")),
        ("decoder", "pink", 42, ("0.0045, and half of `dnn`'s", "0.011, and half of `dnn`'s")),
        ("decoder", "learned", 21, ("0.005", "0.011")),
    ):
        solver = Reconstructor(patterns_of(family, DIGIT, count), method)
        for (name, stack), goal in zip(objects.items(), goals, strict=True):
            errors = (f"{digit_error(solver, stack, bench):.4f}" for bench in BENCHES.values())
            row(f"`{method}`", f"{count} {family}", name, goal, *errors)


def main() -> None:
    print("## Networks")
    edges()
    images()
    other_sets()
    best_patterns()
    digits()
