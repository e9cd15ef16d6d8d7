"""What a frame of each network costs on the CPU, once it is loaded."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from ghostbench.reconstruction import Reconstructor, edges_of_image, make_patterns
from ghostbench.training.scenes import generate_scene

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
    with threadpool_limits(1, "blas"):
        for _ in range(11):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return f"{1e3 * np.median(times):.1f} ms"


def main() -> None:
    print("## Speed of the networks, median of 11 frames\n")
    row("What", "Target", "One thread", "Two threads")
    row(*["---"] * 4)
    rng = np.random.default_rng(0)
    work = partial(edges_of_image, generate_scene((64, 64), rng), "hed")
    row("`hed`, 64 x 64", "15 ms", milliseconds(work, 1), milliseconds(work, 2))
    for method, family, shape, count, goal in SOLVES:
        patterns = make_patterns(family, shape, count)
        readings = patterns.forward(generate_scene(shape, rng))
        readings += 0.01 * readings.mean() * rng.standard_normal(count)
        work = partial(Reconstructor(patterns, method).solve, readings, 0.0)
        what = f"`{method}`, {count} {family}, {shape[0]} x {shape[1]}"
        row(what, goal, milliseconds(work, 1), milliseconds(work, 2))
