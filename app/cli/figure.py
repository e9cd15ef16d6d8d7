"""`ghostbench figure`"""

import argparse
from pathlib import Path

from ... import analysis
from ...analysis.figures.plan import FigurePlan
from ...analysis.method_lists import SETTINGS_HINT, choices_text
from .console import progress_bar, say
from .options import add_force, add_settings, given_settings
from .picture_options import add_band, chosen_run


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{SETTINGS_HINT}."
    add = parser.add_argument
    add("runs", nargs="+", type=Path, metavar="RUN", help="run files; each gets a row")
    add("--out", type=Path, required=True, metavar="FILE", help="FIGURE.svg|pdf|png")
    add(
        "--methods",
        default="tv",
        metavar="A,B",
        help=f"{choices_text('image')}, or an edge method (default tv)",
    )
    add("--frame", type=int, metavar="K", help="one frame of a video, from 1")
    add_band(parser)
    add_force(parser)
    add_settings(parser, FigurePlan, exclude=["band"])


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, FigurePlan, exclude=["band"]) | {"band": args.band}
    runs = [chosen_run(path, args.frame, whole_video=False) for path in args.runs]
    with progress_bar("Solving") as progress:
        drawn = analysis.figure(
            runs, args.methods, args.out, force=args.force, progress=progress, **settings
        )
    say(drawn.caption)
    print(args.out)
