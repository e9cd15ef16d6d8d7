"""How long `ghostbench import` takes, from starting Python to the saved run or the advice."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ghostbench.reconstruction import make_patterns
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

ROWS = 1_000_000
HADAMARD = "--patterns zigzag --size 1024"


def write_files(folder: Path) -> None:
    rng = np.random.default_rng(0)
    powers = rng.normal(1e-3, 1e-5, ROWS)
    cells = [f"{power:.4E}" for power in powers]
    cells[500::50_000] = ["∞"] * len(cells[500::50_000])
    rows = (f"{i}; 3/11/2020; 12:56:{i % 60:02};{cell}\n" for i, cell in enumerate(cells))
    header = "Optical Power Monitor\n\nSamples ;Date ;Time of day ;Power (W);\n"
    (folder / "log.csv").write_text(header + "".join(rows), "utf-8")
    (folder / "line.txt").write_text("\t".join(cells).replace(".", ","), "utf-8")
    (folder / "small.txt").write_text("\n".join(cells[:8192]), "utf-8")
    trace = np.repeat(powers[:4096], 240) + rng.normal(0, 1e-6, 4096 * 240)
    np.savetxt(folder / "trace.txt", np.pad(trace, 8480, constant_values=1e-3), "%.5e")
    scene = resize(load_object("camera"), (1024, 1024))
    scan = make_patterns("zigzag", (1024, 1024), scene.size).forward(scene)
    np.savetxt(folder / "scan.txt", scan + rng.normal(0, 1e-5 * scan.mean(), len(scan)), "%.7e")


def timed(arguments: str, expected: str, folder: str) -> tuple[float, float]:
    """Seconds by the clock, and of CPU time, which Windows does not report for a child."""
    command = [sys.executable, "-m", "ghostbench.app", "import", *arguments.split()]
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    wall, after = time.perf_counter() - start, os.times()
    if expected not in done.stdout + done.stderr:
        raise RuntimeError(f"import {arguments} gave {done.stdout}{done.stderr}")
    return wall, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    cases = [
        ("A meter log of a million rows", "3 s", f"log.csv {HADAMARD}"),
        ("A million readings on one line, decimal commas", "3 s", f"line.txt {HADAMARD}"),
        ("A million-sample trace, no trigger", "", "trace.txt --patterns walsh --trace"),
        ("8192 readings", "", "small.txt --patterns zigzag --pairs"),
    ]
    saved = [
        (title, target, f"{how} --out run.h5 --force", "run.h5") for title, target, how in cases
    ]
    suggested = [
        ("Suggestions for a million readings", "5 s", "scan.txt --suggest", "zigzag --size 1024"),
        ("The same, where nothing fits", "5 s", "log.csv --suggest", "None of the usual"),
    ]
    print("| Import, best of 3 | Target | Measured | CPU time |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for title, target, arguments, expected in saved + suggested:
            wall, cpu = np.min([timed(arguments, expected, folder) for _ in range(3)], axis=0)
            print(f"| {title} | {target} | {wall:.2f} s | {cpu:.2f} s |")
