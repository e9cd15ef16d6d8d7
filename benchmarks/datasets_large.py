"""Ten times the samples of the `datasets` topic. Takes minutes, and 7 GB of temporary space."""

import tempfile
from pathlib import Path

from .datasets import collect_and_export


def main() -> None:
    print("## Large datasets\n\n| What | Target | Measured |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        collect_and_export(Path(name), 100_000, "ten times as long, no more memory")
