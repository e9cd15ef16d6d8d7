"""`ghostbench export`: a run for MATLAB or numpy, or many as a dataset."""

import argparse
from pathlib import Path

from ...analysis.exporting.settings import DatasetSettings
from .console import progress_bar
from .options import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="RUN", help="runs, campaigns, folders or datasets")
    add("--out", type=Path, required=True, help="NAME.h5, .npz or .mat, or an image folder's name")
    add("--dataset", action="store_true", help="write a dataset even from a single run")
    add(
        "--flash",
        action="store_true",
        help="write a run's patterns for a LightCrafter 4500's flash",
    )
    add("--force", action="store_true", help="replace an earlier export")
    add_settings(parser, DatasetSettings)


def run(args: argparse.Namespace) -> None:
    from ...analysis.exporting.dataset import export_dataset
    from ...analysis.exporting.single_run import export_for_flash, export_single_run
    from ...storage import load_run
    from ...storage.datasets.formats import is_dataset
    from ...storage.run_export import SUFFIXES

    given = given_settings(args, DatasetSettings)
    first, *others = args.inputs
    one_run = not (others or given or args.dataset or first.is_dir() or is_dataset(first))
    if args.flash and not one_run:
        raise ValueError("--flash takes one run file and no dataset options.")
    with progress_bar("export") as progress:
        if args.flash:
            lines = [export_for_flash(load_run(first), args.out, args.force, progress)]
        elif one_run and args.out.suffix.lower() in SUFFIXES:
            lines = [export_single_run(load_run(first), args.out, args.force, progress)]
        else:
            settings = DatasetSettings(**given)
            exported = export_dataset(args.inputs, args.out, settings, args.force, progress)
            lines = [dataset.describe() for dataset in exported]
    print(*lines, sep="\n")
