"""`ghostbench info`"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN", help="run files")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each run")


def run(args: argparse.Namespace) -> None:
    from ...storage import load_run
    from ...storage.journal import to_json
    from ..workflows.run_facts import run_facts

    for number, path in enumerate(args.runs):
        facts = run_facts(load_run(path))
        print(to_json(facts) if args.json else "\n" * bool(number) + "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in facts.items():
        name = f"{indent}{_text(key)}:"
        if value is None or value in ("", {}, []):
            continue
        if isinstance(value, dict):
            yield name
            yield from _lines(value, indent + "  ")
        elif key in ("events", "repairs"):
            yield name
            yield from (f"{indent}  {_text(item)}" for item in value)
        else:
            yield f"{name:<15} {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_text, value))
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    # A run from elsewhere must not steer the terminal.
    return "".join(letter if letter.isprintable() else " " for letter in text)
