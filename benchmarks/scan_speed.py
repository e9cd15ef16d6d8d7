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
from ghostbench.app.workflows.live import LiveView, Request
from ghostbench.app.workflows.pictures import Recipe
from ghostbench.app.workflows.scanning import load_object
from ghostbench.drivers.bench import BenchConfig, Choice
from ghostbench.storage import Run, load_run
from ghostbench.storage.exposures import Kind

RATE = 20_000
SOAK_SECONDS = 60
TRIGGERED = BenchConfig(
    emulated=True,
    projector=Choice(driver="alp"),
    detector=Choice(driver="nidaq", trigger_channel="Dev1/ai1"),
)


class Watched(NamedTuple):
    run: Run
    rate: float
    """Pattern readings a second, from the first to the last."""
    images: int
    memory_growth: float | None
    """Bytes by which the peak grew after the first quarter."""


def main() -> None:
    print("## The scan loop, with the live view on\n\n| What | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        for family, side, count in (("white", 64, 2048), ("zigzag", 256, 2048)):
            plan = ScanPlan(patterns=family, size=(side, side), count=count, repeats=3)
            stepped = watch(plan, BenchConfig(), path)
            print(
                f"| Stepped, {family} {side} x {side}: time per pattern, simulated optics included "
                f"| under 1 ms | {1000 / stepped.rate:.2f} ms |"
            )
        soak(path)


def soak(path: Path) -> None:
    """Unpaced: the emulators' waits cost nothing, so this is the most the program keeps up with."""
    plan = ScanPlan(patterns="zigzag", count=4096, integration=1 / RATE)
    trial = watch(plan.replace(repeats=10), TRIGGERED, path)
    plan = plan.replace(repeats=int(1.05 * SOAK_SECONDS * max(trial.rate, RATE) / 4096))
    watched = watch(plan, TRIGGERED, path)
    raw = load_run(path).raw
    kept = np.isfinite(raw["value"][raw["kind"] == Kind.PATTERN]).sum()
    seconds = plan.total_readings / watched.rate
    print(
        f"| Triggered, emulated ALP and NI-DAQ, 64 x 64, emulators' work included "
        f"| {RATE:,} readings a second for {SOAK_SECONDS} s "
        f"| {watched.rate:,.0f} for {seconds:.0f} s, with {watched.images} live images |"
    )
    print(f"| Readings lost | 0 | {plan.total_readings - kept} of {plan.total_readings:,} |")
    if watched.memory_growth is not None:
        print(
            f"| Growth of peak memory after the first quarter | flat but for the data "
            f"| {watched.memory_growth / 1e6:.0f} MB, for a table of {raw.nbytes / 1e6:.0f} MB |"
        )


def watch(plan: ScanPlan, config: BenchConfig, path: Path) -> Watched:
    """Polls the scan and feeds the live view as the window does."""
    scan, images, samples = Scan(plan, path, force=True), set(), []
    with Station(config, load_object("nupt")) as station, closing(LiveView()) as view:
        future = station.submit(scan.run)
        while not wait([future], timeout=0.02).done:
            done = scan.progress.done
            if 0 < done < plan.total_readings:
                samples.append((time.perf_counter(), done, _peak_memory()))
                view.show(Request(scan.snapshot(), Recipe(), live=True))
                images.add(view.image and view.image.request.made)
    run = future.result()
    (start, first, _), (end, last, peak) = samples[0], samples[-1]
    growth = peak and peak - samples[len(samples) // 4][2]
    return Watched(run, (last - first) / (end - start), len(images - {None}), growth)


def _peak_memory() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak
