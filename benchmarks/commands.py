"""Whole commands, from starting Python to its exit. The window needs a display."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

QUIT_WHEN_USABLE = """
import os
from ghostbench.app.cli.main import main
from ghostbench.app.gui.main_window import MainWindow
MainWindow.greet = lambda window, run: (window.repaint(), os._exit(0))
main([])
"""
HADAMARD = "--patterns zigzag --pairs --size 256 --ratio 0.25"
COMMANDS = {
    "--help": "0.3 s",
    "scan --help": "0.3 s",
    "scan --force --out small.h5": "",
    "reconstruct small.h5 --out image.png": "1 s",
    "reconstruct small.h5 --method tval3 --out image.png": "1 s",
    "reconstruct small.h5 --method unrolled --out image.png": "1 s",
    "edges small.h5 --out edges.png": "",
    "diagnose small.h5": "",
    "info small.h5": "",
    "export small.h5 --force --out small.mat": "",
    f"scan {HADAMARD} --force --out large.h5": "",
    "reconstruct large.h5 --out image.png": "",
    "edges large.h5 --out edges.png": "",
    "diagnose large.h5": "",
}


def seconds(arguments: list[str], folder: str) -> str:
    """The median of three."""
    times = []
    for _ in range(3):
        began = time.perf_counter()
        environment = os.environ | {"GHOSTBENCH_HOME": folder}
        command = [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        times.append(time.perf_counter() - began)
    return f"{statistics.median(times):.2f} s"


def main() -> None:
    print("## Commands\n\n| `ghostbench ...` | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        print(
            f"| The window, until it is drawn | 2 s | {seconds(['-c', QUIT_WHEN_USABLE], folder)} |"
        )
        for command, target in COMMANDS.items():
            took = seconds(["-m", "ghostbench.app", *command.split()], folder)
            print(f"| `{command}` | {target} | {took} |")
