"""`ghostbench export`: a run for MATLAB or numpy, or many as a dataset."""

import argparse
from pathlib import Path

from ... import analysis
from ...analysis.exporting.settings import DatasetSettings
from ...analysis.method_lists import SETTINGS_HINT
from .console import progress_bar
from .options import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"{SETTINGS_HINT}."
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="RUN", help="runs, campaigns, folders or datasets")
    add("--out", type=Path, required=True, help="NAME.h5, .npz or .mat, or an image folder's name")
    add("--dataset", action="store_true", help="write a dataset even from a single run")
    add("--flash", action="store_true", help="write a run's patterns for a LightCrafter's flash")
    add("--force", action="store_true", help="replace an earlier export")
    add_settings(parser, DatasetSettings)


def run(args: argparse.Namespace) -> None:
    kinds = {"dataset": args.dataset, "flash": args.flash, "force": args.force}
    settings = given_settings(args, DatasetSettings)
    with progress_bar("export") as progress:
        saved = analysis.export(args.inputs, args.out, progress=progress, **kinds, **settings)
    print(saved)
