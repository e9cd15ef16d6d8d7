"""`ghostbench print`"""

import argparse
from pathlib import Path

from ...acquisition.printing.plan import PrintPlan
from .console import say
from .options import add_force, add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", metavar="TARGET", help=PrintPlan.model_fields["target"].description
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.pdf", help="the PDF")
    parser.add_argument(
        "--bench", type=Path, metavar="BENCH.toml", help="the bench whose field the target fills"
    )
    add_force(parser)
    add_settings(parser, PrintPlan, exclude=["target"])


def run(args: argparse.Namespace) -> None:
    plan = PrintPlan(**given_settings(args, PrintPlan))

    from ...acquisition import Station
    from ...acquisition.printing.pdf import save_print
    from ...drivers.bench import load_bench

    with Station(load_bench(args.bench) if args.bench else None) as station:
        say(save_print(plan, args.out, station, args.force))
    print(args.out)
