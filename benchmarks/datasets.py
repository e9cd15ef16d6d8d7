"""Time and memory of collecting and exporting, and how quickly runs are listed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ghostbench.analysis.run_list import list_runs

RUNS = 2000
_MEASURED = """
import resource, sys
from ghostbench.app.cli.main import main
assert main(sys.argv[1:]) == 0
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
"""


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole command. Needs Linux or macOS."""
    start = time.perf_counter()
    line = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    result = subprocess.run(line, check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(result.stdout.split()[-1]) / 1e6


def collect_and_export(folder: Path, samples: int, target: str) -> None:
    collecting = command("collect", "--out", folder / "campaign", "--samples", samples)
    exporting = command("export", folder / "campaign", "--out", folder / "set.h5")
    print(
        f"| Collect and export {samples:,} shapes, 64 x 64, 512 readings, `gi`, HDF5 | {target} "
        f"| {collecting[0]:.1f} + {exporting[0]:.1f} s; "
        f"{collecting[1]:.0f} and {exporting[1]:.0f} MB |"
    )


def listing(folder: Path) -> None:
    os.environ["GHOSTBENCH_HOME"] = str(folder)
    command("scan", "--out", folder / "runs" / "0.h5", "--size", 8)
    for number in range(1, RUNS):
        shutil.copy(folder / "runs" / "0.h5", folder / "runs" / f"{number}.h5")
    for when in ("the first time", "again"):
        start = time.perf_counter()
        assert len(list_runs(folder / "runs")) == RUNS
        print(f"| List {RUNS:,} runs, {when} | | {time.perf_counter() - start:.2f} s |")


def main() -> None:
    print("## Datasets\n\n| What | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        collect_and_export(folder, 10_000, "30 s")
        for out in ("set.npz", "set.mat"):
            seconds, memory = command("export", folder / "campaign", "--out", folder / out)
            print(f"| Export them to `{out}` | 30 s | {seconds:.1f} s; {memory:.0f} MB |")
        listing(folder)
