"""What recording, correcting, opening and diagnosing a run cost."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ghostbench.analysis.diagnosis import diagnose
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run, load_run
from ghostbench.storage.exposures import Kind, make_rows


def milliseconds(work: Callable[[], object], tries: int = 3) -> str:
    times = []
    for _ in range(tries):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{1000 * min(times):,.{2 if min(times) < 0.001 else 0}f} ms"


def longest_stall(work: Callable[[], object]) -> str:
    """The longest that another Python thread had to wait while `work` ran."""
    worker = threading.Thread(target=work)
    longest, last = 0.0, time.perf_counter()
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return f"{1000 * longest:.0f} ms"


def readings_of(family: str, side: int, count: int) -> Run:
    patterns = make_patterns(family, (side, side), count)
    scene = np.hypot(*np.mgrid[-1 : 1 : side * 1j, -0.7 : 1.3 : side * 1j]) < 0.6
    light = patterns.forward(scene)
    noise = 0.003 * light.mean() * np.random.default_rng(0).standard_normal(count)
    return Run.from_readings(patterns, light + noise, dark=0.0)


def report(what: str, measured: str, target: str = "") -> None:
    print(f"| {what} | {target} | {measured} |")


def main() -> None:
    print("## Recording\n\n| What | Target | Measured |\n|---|---|---|")
    ordinary = readings_of("white", 64, 512)
    with TemporaryDirectory() as folder:
        recorder = Recorder.create(Path(folder, "ordinary.h5"), ordinary)
        report(
            "Longest stall while a 512-pattern run closes", longest_stall(recorder.close), "50 ms"
        )
        report("Opening it", milliseconds(lambda: load_run(recorder.path)))
        report(
            "Starting and ending its file",
            milliseconds(lambda: Recorder.create(recorder.path, ordinary, force=True).close()),
        )

        video = Recorder.create(Path(folder, "video.h5"), Run(ordinary.planned_patterns))
        start = time.perf_counter()
        for row in range(40 * 512):
            video.append(make_rows(Kind.PATTERN, 1.0, pattern=row % 512, frame=row // 512))
        report(
            "Rows a second, one at a time",
            f"{40 * 512 / (time.perf_counter() - start):,.0f}",
            "20,000",
        )
        for frame in range(40, 2000):
            rows = make_rows(Kind.PATTERN, ordinary.readings, pattern=range(512), frame=frame)
            video.append(rows)
        report("Snapshot at a million rows", milliseconds(video.snapshot))
        report("Its corrected readings", milliseconds(lambda: video.snapshot().readings), "33 ms")
        report("Longest stall while it closes", longest_stall(video.close))
        report("Opening it", milliseconds(lambda: load_run(video.path)))
    for family, side, count in (
        ("white", 64, 512),
        ("zigzag", 64, 512),
        ("white", 128, 8192),
        ("zigzag", 1024, 2**20),
    ):
        run = readings_of(family, side, count)
        took = milliseconds(lambda run=run: diagnose(run), tries=1 if count > 512 else 3)
        report(f"Diagnosis of {count:,} {family} readings at {side} x {side}", took)
