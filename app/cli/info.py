"""`ghostbench info`"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run files")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each run")


def run(args: argparse.Namespace) -> None:
    from ...analysis.run_facts import run_facts, run_report
    from ...storage import load_run
    from ...storage.json_text import to_json

    for number, path in enumerate(args.runs):
        scan = load_run(path)
        print(to_json(run_facts(scan)) if args.json else "\n" * bool(number) + run_report(scan))
