"""`ghostbench sweep`"""

import argparse
from pathlib import Path

from ... import analysis
from ...analysis.method_lists import SETTINGS_HINT
from ...analysis.sweeps.plan import SweepPlan
from .console import progress_bar, say
from .options import add_force, add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{SETTINGS_HINT}."
    add = parser.add_argument
    add("run", nargs="?", type=Path, metavar="RUN", help="a run to replay; without one, simulate")
    add("--out", type=Path, required=True, metavar="FOLDER", help="where scores and figures go")
    add_force(parser)
    add_settings(parser, SweepPlan)


def run(args: argparse.Namespace) -> None:
    from ...analysis.sweeps.report import output_paths

    settings = given_settings(args, SweepPlan)
    with progress_bar("Solving") as progress:
        done = analysis.sweep(args.run, args.out, force=args.force, progress=progress, **settings)
    for problem in done.problems:
        say(problem)
    print(*output_paths(args.out, SweepPlan(**settings).format, force=True), sep="\n")
