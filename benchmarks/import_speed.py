"""How long `ghostbench import` takes, from starting Python to the saved run."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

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


def main() -> None:
    cases = [
        ("A meter log of a million rows", "3 s", f"log.csv {HADAMARD}"),
        ("A million readings on one line, decimal commas", "3 s", f"line.txt {HADAMARD}"),
        ("A million-sample trace, no trigger", "", "trace.txt --patterns walsh --trace"),
        ("8192 readings", "", "small.txt --patterns zigzag --pairs"),
    ]
    print("| Import, best of 3 | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder))
        for title, target, arguments in cases:
            command = [sys.executable, "-m", "ghostbench.app", "import", *arguments.split()]
            command += ["--out", "run.h5", "--force"]
            seconds = []
            for _ in range(3):
                start = time.perf_counter()
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
                seconds.append(time.perf_counter() - start)
            print(f"| {title} | {target} | {min(seconds):.2f} s |")
