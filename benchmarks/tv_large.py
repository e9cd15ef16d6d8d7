"""Time and memory of `tv` on large images, each in a process of its own."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil

from ghostbench.reconstruction import Reconstructor, make_patterns
from ghostbench.reconstruction.scores import psnr

from .tv_trials import measure, target

# Family, side, ratio, live frames, target.
JOBS = (
    ("zigzag", 256, 0.25, 20, "10 images a second live, under 1 GB"),
    ("zigzag", 1024, 0.05, 1, "under 2 GB"),
    ("white", 128, 0.25, 1, "under 2 GB"),
)


def follow(family: str, side: int, ratio: float, frames: int) -> str:
    """Solve growing prefixes as the live view does. Memory is sampled at every progress report."""
    count = round(ratio * side**2)
    patterns = make_patterns(family, (side, side), count, pairs=family == "zigzag")
    truth = target("camera", side)
    readings, process, memory = measure(patterns, truth, 0.0005), psutil.Process(), []

    def sample(done: int, total: int) -> None:
        memory.append(process.memory_info().rss)

    began = time.perf_counter()
    solver, image = Reconstructor(patterns), None
    for length in np.linspace(0, count, frames + 1, dtype=int)[1:]:
        image = solver.solve(readings[:length], 0.0, start=image, progress=sample)
    seconds = time.perf_counter() - began
    assert image is not None
    speed = f"{frames / seconds:.0f} images a second" if frames > 1 else f"{seconds:.1f} s"
    return f"{speed}, {max(memory) / 1e9:.2f} GB, {psnr(image, truth):.1f} dB"


def main() -> None:
    print("## tv on large images\n\n| What | Target | Measured |\n|---|---|---|")
    for family, side, ratio, frames, goal in JOBS:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            measured = pool.submit(follow, family, side, ratio, frames).result()
        print(f"| {side} x {side} {family} at {ratio:.0%} | {goal} | {measured} |", flush=True)
