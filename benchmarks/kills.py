"""Scans that are killed at random moments, then opened for writing by plain h5py, then resumed."""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

from ghostbench.acquisition import Scan
from ghostbench.acquisition.scanning import bench_of
from ghostbench.drivers.bench import Bench
from ghostbench.storage import load_run
from ghostbench.storage.exposures import Kind

KILLS = 100
"""Only those that leave rows in the file count."""
_SCAN = [sys.executable, "-m", "ghostbench.app", "scan"]
_RATE = 1000


def main() -> None:
    chance, tally = random.Random(0), Counter[str]()
    while tally["with rows"] < KILLS:
        with tempfile.TemporaryDirectory() as folder:
            _kill_and_resume(Path(folder, "run.h5"), chance, tally)
    kills, stuck = tally["kills"], f"{tally['stuck']} of {tally['runs']}"
    print("## Killed scans\n\n| What | Target | Measured |\n|---|---|---|")
    print(f"| Kills at random moments | | {kills}, {tally['resumes']} in a resume |")
    print(f"| Of those, after the first rows were written | {KILLS} | {tally['with rows']} |")
    print(f"| Further kills, before the run file existed | | {tally['too early']} |")
    print(f"| Kills after which h5py in `r+` missed or lost a row | 0 | {tally['harmed']} |")
    print(f"| Runs that did not resume and hold each pattern once | 0 | {stuck} |")


def _kill_and_resume(path: Path, chance: random.Random, tally: Counter[str]) -> None:
    before = _kill(["--out", path, "--sim", f"rate={_RATE}"], path, chance)
    if before is None:
        return
    if not path.exists():
        tally["too early"] += 1
        return
    while before is not None:
        tally["kills"] += 1
        tally["harmed"] += not _survives_h5py(path, before)
        tally["with rows"] += bool(len(load_run(path).raw))
        again = tally["with rows"] < KILLS and chance.random() < 0.5
        before = _kill(["--resume", path], path, chance) if again else None
        tally["resumes"] += before is not None
    tally["runs"] += 1
    tally["stuck"] += not _resumes_whole(path)


def _kill(arguments: list, path: Path, chance: random.Random) -> bytes | None:
    """Kills the scan some time after it first touches the disk.

    Returns the rows that a reader saw just before, or None if the scan had ended by then.
    """
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    untouched = path.parent.stat().st_mtime_ns
    with subprocess.Popen([*_SCAN, *arguments], **quiet) as process:
        while path.parent.stat().st_mtime_ns == untouched and process.poll() is None:
            time.sleep(0.001)
        # A third of the kills aim at the moment when the file is being made.
        time.sleep(chance.uniform(0, 0.04 if chance.random() < 1 / 3 else 700 / _RATE))
        seen = load_run(path) if path.exists() else None
        process.kill()
    if seen and seen.status == "complete":
        return None
    return seen.raw.tobytes() if seen else b""


def _survives_h5py(path: Path, before: bytes) -> bool:
    killed = load_run(path).raw.tobytes()
    with h5py.File(path, "r+") as file:
        plain = np.asarray(file["exposures"]).tobytes()
    return killed.startswith(before) and killed == plain == load_run(path).raw.tobytes()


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
