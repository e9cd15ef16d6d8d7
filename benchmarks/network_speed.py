"""What a frame of each network costs on the CPU, once it is loaded."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from ghostbench.drivers.simulation.scenes import generate_scene
from ghostbench.reconstruction import (
    PatternSet,
    Reconstructor,
    edges_of_image,
    make_patterns,
    reconstruct_edges,
)

from .networks import row

SOLVES = (
    ("unrolled", "white", (64, 64), 512, "30 ms"),
    ("unrolled", "pink", (64, 64), 256, "30 ms"),
    ("unrolled", "zigzag", (64, 64), 1024, "30 ms"),
    ("unrolled", "zigzag", (256, 256), 16_384, ""),
    ("dnn", "pink", (54, 98), 42, ""),
    ("decoder", "pink", (54, 98), 42, ""),
)


def milliseconds(work: Callable[[], object], threads: int) -> str:
    torch.set_num_threads(threads)
    times = []
    for _ in range(41):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{1e3 * np.median(times):.1f} ms"


def _readings(patterns: PatternSet, rng: np.random.Generator) -> np.ndarray:
    readings = patterns.forward(generate_scene(patterns.image_shape, rng))
    return readings + 0.01 * readings.mean() * rng.standard_normal(len(readings))


def main() -> None:
    print("## Speed of the networks, median of 41 frames\n")
    row("What", "Target", "One thread", "Two threads")
    row(*["---"] * 4)
    rng = np.random.default_rng(0)
    work = partial(edges_of_image, generate_scene((64, 64), rng), "hed")
    row("`hed`, 64 x 64", "15 ms", milliseconds(work, 1), milliseconds(work, 2))
    patterns = make_patterns("white", (64, 64), 512)
    work = partial(reconstruct_edges, patterns, _readings(patterns, rng), dark=0.0)
    row("`tv` and `hed`, 512 white, 64 x 64", "", milliseconds(work, 1), milliseconds(work, 2))
    for method, family, shape, count, goal in SOLVES:
        patterns = make_patterns(family, shape, count)
        work = partial(Reconstructor(patterns, method).solve, _readings(patterns, rng), 0.0)
        what = f"`{method}`, {count} {family}, {shape[0]} x {shape[1]}"
        row(what, goal, milliseconds(work, 1), milliseconds(work, 2))
