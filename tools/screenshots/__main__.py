"""Runs each part as a new user would: in an empty folder, on a laptop's screen. Needs xvfb-run."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PARTS = ("drawings", "first_scan", "tabs", "tutorial", "dialogs")
_SCREEN = ("xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24")
_ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).resolve().parents[2]),
    # Relative, so that the window shows no path of this computer.
    "GHOSTBENCH_HOME": "Documents/ghostbench",
    "QT_QPA_PLATFORM": "xcb",
    "OMP_NUM_THREADS": "1",
}

parser = argparse.ArgumentParser("python -m tools.screenshots", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; by default all")
for part in parser.parse_args().parts or PARTS:
    with tempfile.TemporaryDirectory() as folder:
        command = [*_SCREEN, sys.executable, "-m", f"{__package__}.{part}"]
        subprocess.run(command, cwd=folder, env=os.environ | _ENVIRONMENT, check=True)
