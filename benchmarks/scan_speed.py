"""The scan loop's own time, stepped and triggered, with the live view on."""

import sys
import tempfile
import time
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan, Station
from ghostbench.analysis.pictures import Recipe
from ghostbench.app.workflows.live import LiveView, Request
from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Kind
from ghostbench.storage.targets import load_object

RATE = 20_000
SOAK_SECONDS = 60
SOAK = ScanPlan(patterns="zigzag", count=4096, repeats=4000, integration=1 / RATE)
TRIGGERED = BenchConfig(
    emulated=True,
    projector=Choice(driver="alp"),
    detector=Choice(driver="nidaq", trigger_channel="Dev1/ai1"),
)


class Watched(NamedTuple):
    done: int
    rate: float
    """Pattern readings a second, from the first to the last."""
    processor_time: float
    """Of the scan's thread, per pattern. Unlike `rate`, a busy machine hardly changes it."""
    images: int
    memory_growth: float | None
    """Bytes by which the peak grew after the first quarter."""


def main() -> None:
    print("## The scan loop, with the live view on\n")
    print("Simulated waits cost nothing; the work of the optics and emulators is included.\n")
    print("| What | Target | Measured | Processor time of the scan's thread |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        soak("every batch uploaded", SOAK, path)
        # Without references each batch is the same, so it stays in the board's memory.
        soak("one batch replayed", SOAK.replace(references=False), path)
        for family, side in (("white", 64), ("zigzag", 256)):
            plan = ScanPlan(patterns=family, size=(side, side), count=1024, repeats=100)
            stepped = watch(plan, BenchConfig(), path, seconds=4)
            print(
                f"| Stepped, {family} {side} x {side} | under 1 ms a pattern "
                f"| {1000 / stepped.rate:.2f} ms | {1000 * stepped.processor_time:.2f} ms |"
            )


def soak(name: str, plan: ScanPlan, path: Path) -> None:
    watched = watch(plan, TRIGGERED, path, SOAK_SECONDS)
    raw = load_run(path).raw
    kept = np.isfinite(raw["value"][raw["kind"] == Kind.PATTERN]).sum()
    print(
        f"| Triggered for {SOAK_SECONDS} s, emulated ALP and NI-DAQ, {name}, 64 x 64 "
        f"| {RATE:,} readings a second | {watched.rate:,.0f}, with {watched.images} live images "
        f"| {1e6 * watched.processor_time:.0f} µs a reading |"
    )
    print(f"| Readings lost | 0 | {watched.done - kept} of {watched.done:,} | |")
    if watched.memory_growth is not None:
        print(
            f"| Growth of peak memory after the first quarter | flat but for the data "
            f"| {watched.memory_growth / 1e6:.0f} MB, for a table of {raw.nbytes / 1e6:.0f} MB | |"
        )


def watch(plan: ScanPlan, config: BenchConfig, path: Path, seconds: float) -> Watched:
    """Polls the scan and feeds the live view as the window does, then stops it."""
    scan, images, samples = Scan(plan, path, force=True), set(), []

    def timed(bench: Bench) -> float:
        start = time.thread_time()
        scan.run(bench)
        return time.thread_time() - start

    with Station(config, load_object("nupt")) as station, closing(LiveView()) as view:
        future = station.submit(timed, scan.stop)
        while not wait([future], timeout=0.02).done:
            done = scan.progress.done
            if done > (samples[-1][1] if samples else 0):
                samples.append((time.perf_counter(), done, _peak_memory()))
                view.show(Request(scan.snapshot(), Recipe(), live=True))
                images.add((answer := view.image.answer) and answer.request.made)
                if samples[-1][0] - samples[0][0] > seconds:
                    scan.stop()
    done, processor_time = scan.progress.done, future.result()
    (start, first, _), (end, last, peak) = samples[0], samples[-1]
    growth = peak and peak - samples[len(samples) // 4][2]
    rate = (last - first) / (end - start)
    return Watched(done, rate, processor_time / done, len(images - {None}), growth)


def _peak_memory() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
