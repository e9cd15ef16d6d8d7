"""The first picture from a large stored set, in units of one float32 `A @ A.T`."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from ghostbench.reconstruction import make_patterns, reconstruct

from .tv_trials import measure, target

SIDE, COUNT, NOISE = 128, 4096, 0.003
GOALS = {"tv": 2, "unrolled": 5}


def seconds(work: Callable[[], object]) -> np.ndarray:
    """On the clock and of the processor, each the least of three runs."""
    marks = [(time.perf_counter(), time.process_time())]
    for _ in range(3):
        work()
        marks.append((time.perf_counter(), time.process_time()))
    return np.diff(marks, axis=0).min(0)


def main() -> None:
    print(f"## {COUNT:,} stored patterns of {SIDE} x {SIDE} from cold\n")
    print("| Patterns | What | Seconds | Target | Products, by the clock | By CPU time |")
    print("|---" * 6 + "|")
    for family in ("white", "pink"):
        patterns = make_patterns(family, (SIDE, SIDE), COUNT)
        readings = measure(patterns, target("camera", SIDE), NOISE)
        # Nothing is kept of a plain array, so every run prepares the set again.
        array = np.asarray(patterns)
        matrix = array.reshape(COUNT, -1).astype(np.float32)
        unit = seconds(partial(np.matmul, matrix, matrix.T))
        print(f"| {family} | `A @ A.T` | {unit[0]:.1f} | | 1 | 1 |")
        for method, goal in GOALS.items():
            taken = seconds(partial(reconstruct, array, readings, method, dark=0.0))
            ratios = " | ".join(f"{ratio:.1f}" for ratio in taken / unit)
            print(f"| {family} | `{method}` | {taken[0]:.1f} | {goal} | {ratios} |", flush=True)
