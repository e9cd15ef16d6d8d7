"""`ghostbench print`"""

import argparse
from pathlib import Path

from ...acquisition.printing.plan import PrintPlan
from .console import say
from .options import add_force, add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help=PrintPlan.model_fields["target"].description)
    add("--out", type=Path, required=True, metavar="FILE.pdf", help="the PDF")
    add("--bench", type=Path, metavar="BENCH.toml", help="the bench whose field the target fills")
    add_force(parser)
    add_settings(parser, PrintPlan, exclude=["target"])


def run(args: argparse.Namespace) -> None:
    from ...acquisition import print_target

    settings = given_settings(args, PrintPlan)
    say(print_target(out=args.out, bench=args.bench, force=args.force, **settings).summary)
    print(args.out)
