"""Colour and spectra: quality against each channel alone, speed, and recording.

Photographs come from the folder that GHOSTBENCH_PHOTOGRAPHS names, such as scikit-image's data.
Nothing was fitted to them, or to cubes like these. The window needs a desktop, or `xvfb-run`.
"""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.drivers.bench import Bench, BenchConfig, Choice
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.reconstruction import PatternSet, Reconstructor, make_patterns
from ghostbench.reconstruction.channels import Cube, solve_channels
from ghostbench.storage import Run, load_run
from ghostbench.storage.exposures import Kind
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

SHAPE = 64, 64
PHOTOGRAPHS = "astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png"
SCANS = {
    "8,192 Walsh in pairs": ("zigzag", 8192, True),
    "1,024 multiscale": ("multiscale", 1024, False),
    "1,024 Walsh": ("zigzag", 1024, False),
    "1,024 pink": ("pink", 1024, False),
}
_SPECTRA = "channels=2048,rate=1000"


def photographs() -> list[np.ndarray]:
    folder = os.environ.get("GHOSTBENCH_PHOTOGRAPHS")
    names = [Path(folder, name) for name in PHOTOGRAPHS] if folder else ["colour"]
    return [np.array([resize(plane, SHAPE) for plane in load_object(name, 3)]) for name in names]


def printed(photograph: np.ndarray, channels: int) -> np.ndarray:
    """The cube of a slide with three dyes under a lamp. Beer's law gives it many spectra."""
    nm = np.linspace(400, 700, channels)
    dyes = np.exp(-0.5 * ((nm[:, None] - [640, 545, 450]) / [50, 38, 35]) ** 2)
    lamp = 0.4 + 0.6 * np.exp(-0.5 * ((nm - 590) / 90) ** 2)
    density = -np.log(photograph.clip(0.02))
    return lamp[:, None, None] * np.exp(-0.8 * np.tensordot(dyes, density, 1))


def readings_of(patterns: PatternSet, cube: np.ndarray, noise: float) -> np.ndarray:
    light = patterns.forward(cube).T
    return light + np.random.default_rng(0).normal(0, noise * light.mean(), light.shape)


def decibels(better: np.ndarray, worse: np.ndarray) -> float:
    """Of two errors."""
    return float(10 * np.log10(np.mean(worse**2) / np.mean(better**2)))


def summary(values: list[float], form: str = "+.1f") -> str:
    return f"{np.mean(values):{form}} (least {min(values):{form}})"


def quality() -> None:
    pictures = photographs()
    print(f"Against `tv` on each channel, over {len(pictures)} pictures.\n")
    print("| What | Patterns | Noise | Target | Measured |\n|---|---|---|---|---|")
    for name, (family, count, pairs) in SCANS.items():
        patterns = make_patterns(family, SHAPE, count, pairs=pairs)
        tv = Reconstructor(patterns)
        for noise in 0.02, 0.2:
            gains = [_cube_gain(tv, printed(picture, 200), noise) for picture in pictures]
            print(f"| Cube of 200 channels, dB | {name} | {noise:.0%} | 5 | {summary(gains)} |")
        for noise in 0.003, 0.01, 0.03:
            gains, fringes = zip(*(_colour_gains(tv, one, noise) for one in pictures), strict=True)
            print(f"| Colour, dB | {name} | {noise:.1%} | 1 | {summary(list(gains))} |")
            print(f"| Its false colour at edges, dB less | | | 0 | {summary(list(fringes))} |")
        alone, ours = np.transpose([h for p in pictures for h in _line_heights(tv, p)])
        shown = alone > 0.5
        print(
            f"| Height of the {shown.sum()} of {len(shown)} lines that `tv` shows at over half | "
            f"{name} | 1% | 80% | {summary(list(ours[shown]), '.0%')}; `tv` alone "
            f"{summary(list(alone[shown]), '.0%')} |"
        )


def _cube_gain(tv: Reconstructor, truth: np.ndarray, noise: float) -> float:
    readings, some = readings_of(tv.patterns, truth, noise), slice(4, None, 12)
    cube = np.asarray(solve_channels(tv.patterns, readings, tv.solve, 0.0))
    return decibels((cube - truth)[some], tv.solve_stack(readings.T[some], 0.0) - truth[some])


def _colour_gains(tv: Reconstructor, truth: np.ndarray, noise: float) -> tuple[float, float]:
    """Overall, and in the colour that the steepest fifth of the picture has beyond its grey."""
    readings = readings_of(tv.patterns, truth, noise)
    ours = np.asarray(solve_channels(tv.patterns, readings, tv.solve, 0.0)) - truth
    alone = tv.solve_stack(readings.T, 0.0) - truth
    slope = np.hypot(*np.gradient(truth.mean(axis=0)))
    edges = slope > np.quantile(slope, 0.8)
    fringes = ((error - error.mean(axis=0))[:, edges] for error in (ours, alone))
    return decibels(ours, alone), decibels(*fringes)


def _line_heights(tv: Reconstructor, picture: np.ndarray) -> list[tuple[float, float]]:
    """Alone and together, over the true height, for lines in a patch of 4 x 4 pixels."""
    ground, patch, heights = printed(picture, 200), np.s_[37:41, 21:25], []
    without = readings_of(tv.patterns, ground, 0.01)
    for width, height in (0.3, 0.3), (0.3, 0.8), (2, 0.3), (2, 0.8):
        line = np.zeros_like(ground)
        line[:, *patch] = (
            height * np.exp(-0.5 * ((np.arange(200) - 126) / width) ** 2)[:, None, None]
        )
        readings = without + tv.patterns.forward(line).T
        cube = np.asarray(solve_channels(tv.patterns, readings, tv.solve, 0.0))
        images = tv.solve(readings[:, 126], 0.0), cube[126]
        heights.append(tuple((image - ground[126])[patch].mean() / height for image in images))
    return heights


def speed(clock: Callable[[], float] = time.perf_counter) -> None:
    print("\n| 64 x 64, 8,192 readings, 2,048 channels | Target | Measured |\n|---|---|---|")
    patterns = make_patterns("zigzag", SHAPE, 8192, pairs=True)
    readings = readings_of(patterns, printed(photographs()[0], 2048), 0.02).astype(np.float32)
    recorded = Run.from_readings(patterns, readings, 0.0, channels=2048)
    tv = Reconstructor(patterns)

    def solve(count: int = 8192, start: Cube | None = None) -> Cube:
        run = replace(recorded)
        return solve_channels(patterns, run.readings[:count], tv.solve, run.dark, run.noise, start)

    solve()
    began = clock()
    np.asarray(solve())
    whole = clock() - began
    tv.solve_stack(readings.T[::32], 0.0)
    alone = 32 * (clock() - began - whole)
    tracemalloc.start()
    np.asarray(solve())
    peak = tracemalloc.get_traced_memory()[1] + recorded.raw.nbytes
    tracemalloc.stop()
    print(f"| From the run's table to the whole cube | 1 s | {whole:.2f} s |")
    print(f"| Its memory, with the table | 1 GB | {peak / 1e9:.2f} GB |")
    print(f"| Faster than each channel alone (one in 32 timed) | 20 | {alone / whole:.0f} times |")
    cube, began = solve(6800), clock()
    for count in range(6900, 8200, 100):
        cube = solve(count, cube)
    print(f"| Live cubes a second, near the end of the scan | 10 | {13 / (clock() - began):.1f} |")


def recording(folder: Path, seconds: int = 60) -> None:
    print("\n| Recording 2,048 channels | Target | Measured |\n|---|---|---|")
    plan = ScanPlan(patterns="zigzag", size=(32, 32), count=1000, repeats=seconds)
    for mode in "stepped", "triggered":
        detector = Choice.model_validate({"driver": "simulated", "trigger": mode == "triggered"})
        config = BenchConfig(detector=detector, simulation=parse_simulation(_SPECTRA))
        with Bench(config, load_object("spectra", 2048)) as bench:
            began, worked = time.perf_counter(), time.process_time()
            rows = len(Scan(plan, folder / "run.h5", force=True).run(bench).raw)
        took, worked = time.perf_counter() - began, time.process_time() - worked
        print(f"| Spectra a second, {mode}, with start and end | 1,000 | {rows / took:,.0f} |")
        print(f"| Processor time for each, with the simulation | | {1e3 * worked / rows:.2f} ms |")
        lost = 1000 * seconds - _whole_readings(folder / "run.h5")
        print(f"| Lost of {1000 * seconds:,} | 0 | {lost} |")
    print(f"| Lost or changed by a kill, of those written before it | 0 | {_killed(folder)} |")


def _whole_readings(path: Path) -> int:
    with h5py.File(path) as file:
        table = np.asarray(file["exposures"])
    return int(np.isfinite(table["value"][table["kind"] == Kind.PATTERN]).all(axis=1).sum())


def _killed(folder: Path) -> str:
    path = folder / "killed.h5"
    options = f"--preset spectra --size 32 --count 1000 --repeats 60 --sim {_SPECTRA}".split()
    command = [sys.executable, "-m", "ghostbench.app", "scan", "--out", path, *options]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (path.exists() and len(load_run(path).raw) > 3000):
            time.sleep(0.37)
        before = load_run(path).raw
        process.kill()
    with h5py.File(path, "r+") as file:
        after = np.asarray(file["exposures"])
    kept = sum(old.tobytes() == new.tobytes() for old, new in zip(before, after, strict=False))
    return f"{len(before) - kept} of {len(before):,}"


def main() -> None:
    print("## Many channels\n")
    quality()
    speed()
    with TemporaryDirectory() as folder:
        recording(Path(folder))
    from .window import in_the_window, spectral_cube

    print("\n| In the window | Target | Measured |\n|---|---|---|", flush=True)
    in_the_window(spectral_cube)
