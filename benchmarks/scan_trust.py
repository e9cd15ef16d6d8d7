"""Scans that are killed at random moments, and scans on a drifting source."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.app.workflows.scanning import bench_of, load_object
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import SimulationSettings
from ghostbench.reconstruction import reconstruct
from ghostbench.reconstruction.scores import psnr
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Kind

KILLS = 100
OBJECTS = ("nupt", "box", "phantom", "camera", "astronaut")
_SCAN = [sys.executable, "-m", "ghostbench.app", "scan"]
_RATE = 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_drift(Path(folder, "drift.h5"))
        print_kills(Path(folder))


def print_drift(path: Path) -> None:
    print("## A default scan with 20 % drift\n")
    print("PSNR lost against the same scan with no drift, at the scan's mean light level.")
    print(f"Mean / worst over {len(OBJECTS)} objects, with the light rising and falling.\n")
    print("| Patterns | Noise | Target | With references (default) | Without |")
    print("|---|---|---|---|---|")
    for family in ("white", "pink", "zigzag"):
        for noise in (0.002, 0.01):
            lost = [
                _lost(family, name, SimulationSettings(noise=noise, drift=drift, seed=seed), path)
                for seed, name in enumerate(OBJECTS)
                for drift in (0.2, -0.2)
            ]
            cells = (
                f"{column.mean():.2f} / {column.max():.2f} dB" for column in np.transpose(lost)
            )
            print(f"| {family} | {noise:.1%} | 1 dB | {' | '.join(cells)} |")


def _lost(family: str, name: str, drifting: SimulationSettings, path: Path) -> list[float]:
    plan = ScanPlan(patterns=family)
    # The simulated noise is relative to the light at the start, not to the scan's mean light.
    steady = drifting.replace(drift=0, noise=drifting.noise / (1 + drifting.drift / 2))
    best = _psnr(plan, name, steady, path)
    return [best - _psnr(plan.replace(references=on), name, drifting, path) for on in (True, False)]


def _psnr(plan: ScanPlan, name: str, simulation: SimulationSettings, path: Path) -> float:
    with Bench(BenchConfig(simulation=simulation), load_object(name)) as bench:
        run = Scan(plan, path, force=True).run(bench)
        response = bench.response(plan.size) * (1 + simulation.drift / 2)
    image = reconstruct(run.patterns, run.readings, dark=run.dark, noise=run.noise)
    return psnr(image / response, run.truth)


def print_kills(folder: Path) -> None:
    chance = random.Random(0)
    kills = resumes_killed = before_the_file = runs = failures = 0
    while kills < KILLS:
        place = Path(tempfile.mkdtemp(dir=folder))
        path = place / "run.h5"
        if not _kill(["--out", path, "--sim", f"rate={_RATE}"], place, chance):
            continue
        kills += 1
        if not path.exists():
            before_the_file += 1
            continue
        runs += 1
        if kills < KILLS and chance.random() < 0.5 and _kill(["--resume", path], place, chance):
            kills += 1
            resumes_killed += 1
        failures += not _resumes_whole(path)
    print("\n## Killed scans\n\n| What | Target | Measured |\n|---|---|---|")
    print(f"| Kills at random moments | {KILLS} | {kills}, {resumes_killed} of them in a resume |")
    print(f"| Kills before the run file existed | | {before_the_file} |")
    print(
        f"| Runs that did not open, resume and hold each pattern once | 0 | {failures} of {runs} |"
    )


def _kill(arguments: list, place: Path, chance: random.Random) -> bool:
    """Kills the scan some time after it first touches the disk. False if it had ended by then."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    untouched = place.stat().st_mtime_ns
    with subprocess.Popen([*_SCAN, *arguments], **quiet) as process:
        while place.stat().st_mtime_ns == untouched and process.poll() is None:
            time.sleep(0.001)
        # A third of the kills aim at the moment when the file is being written whole.
        time.sleep(chance.uniform(0, 0.04 if chance.random() < 1 / 3 else 700 / _RATE))
        running = process.poll() is None
        process.kill()
    return running


def _resumes_whole(path: Path) -> bool:
    try:
        killed = load_run(path)
        config = bench_of(killed)
        unpaced = config.replace(simulation=config.simulation.replace(rate=None))
        with Bench(unpaced, killed.scene) as bench:
            Scan.resume_from(path).run(bench)
        run = load_run(path)
    except (ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return False
    shown = run.raw["pattern"][run.raw["kind"] == Kind.PATTERN]
    kept = run.raw[: len(killed.raw)].tobytes() == killed.raw.tobytes()
    return kept and run.status == "complete" and shown.tolist() == list(range(512))
