"""`ghostbench info`"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run files")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each run")


def run(args: argparse.Namespace) -> None:
    from ...analysis import info
    from ...storage.json_text import to_json

    for number, facts in enumerate(map(info, args.runs)):
        print(to_json(facts) if args.json else "\n" * bool(number) + str(facts))
