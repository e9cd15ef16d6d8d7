"""`ghostbench sweep`"""

import argparse
from pathlib import Path

from ...analysis.sweeps.plan import SweepPlan
from .console import progress_bar, say
from .options import add_force, add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="?", type=Path, metavar="RUN", help="a run to replay; without one, simulate"
    )
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="where scores.csv, the grid and the curves go",
    )
    add_force(parser)
    add_settings(parser, SweepPlan)


def run(args: argparse.Namespace) -> None:
    plan = SweepPlan(**given_settings(args, SweepPlan))
    if args.out.is_file():
        raise ValueError(f"{args.out} is a file; give --out a folder.")

    from ...analysis.sweeps.report import check_sweep_folder, problems_of, save_sweep
    from ...analysis.sweeps.runner import run_sweep
    from ...storage import load_run

    check_sweep_folder(args.out, plan.format, args.force)
    with progress_bar("Solving") as progress:
        sweep = run_sweep(plan, load_run(args.run) if args.run else None, progress=progress)
    for problem in problems_of(sweep):
        say(problem)
    print(*save_sweep(sweep, args.out, plan.format, args.force), sep="\n")
