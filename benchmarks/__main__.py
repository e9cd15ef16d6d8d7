"""`python -m benchmarks [TOPIC...]` prints the measured figures as Markdown."""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> int:
    folder = Path(__file__).parent
    topics = sorted(
        path.stem for path in folder.glob("[a-z]*.py") if "\ndef main(" in path.read_text("utf-8")
    )
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)}; default all")
    chosen = parser.parse_args().topics or topics
    if unknown := set(chosen) - set(topics):
        parser.error(f"no topic is called {unknown.pop()}")
    # A process each, so that one topic's imports, caches and memory do not colour the next.
    commands = [[sys.executable, "-c", f"from benchmarks.{t} import main; main()"] for t in chosen]
    return max(subprocess.call(command, cwd=folder.parent) for command in commands)


if __name__ == "__main__":
    raise SystemExit(main())
