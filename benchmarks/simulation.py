"""What the simulated optics and the emulated DAQ cost, with no scan loop around them."""

import time
from collections.abc import Callable

import numpy as np

from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.drivers.simulation import simulate_readings

RNG = np.random.default_rng(0)
PATTERNS = RNG.integers(0, 2, (512, 64, 64)).astype(np.float32)
SCENES = RNG.random((500, 64, 64))


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def step(bench: Bench) -> None:
    for pattern in PATTERNS:
        bench.projector.show(pattern)
        bench.detector.read()


def play(bench: Bench) -> None:
    projector, detector = bench.instruments["projector"], bench.instruments["detector"]
    detector.arm(*projector.load(PATTERNS, 50e-6))
    projector.play()
    detector.collect()


def per_pattern(detector: Choice, work: Callable[[Bench], None]) -> float:
    with Bench(BenchConfig(emulated=True, detector=detector), SCENES[0]) as bench:
        bench.set_light(True)
        return best_time(lambda: work(bench)) / len(PATTERNS)


def main() -> None:
    print("## Simulation, 64 x 64\n\n| What | Target | Measured |\n|---|---|---|")
    for name in "simulated", "thorlabs-pm", "nidaq", "scpi", "serial":
        seconds = per_pattern(Choice(driver=name), step)
        print(f"| Show and read, `{name}` | well under 1 ms | {1e6 * seconds:.0f} µs |")
    seconds = per_pattern(Choice(driver="nidaq", trigger_channel="Dev1/ai1"), play)
    print(f"| Triggered `nidaq`, 50 µs patterns | over 20,000 /s | {1 / seconds:,.0f} /s |")
    seconds = best_time(lambda: simulate_readings(PATTERNS, SCENES)) * 10_000 / len(SCENES)
    print(f"| 10,000 objects, 512 patterns each | | {seconds:.1f} s |")
