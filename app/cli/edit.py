"""`ghostbench edit`"""

import argparse
from pathlib import Path

from ... import analysis
from ...common.settings import Settings, setting
from .console import progress_bar, say
from .options import add_settings, given_settings


class _Changes(Settings):
    pixel_size: float | None = setting(
        None, "Pixel size", "Width of a pixel at the object", unit="mm", gt=0
    )
    reference: Path | None = setting(
        None, "Reference", "A camera's photograph of the object, to align and keep as the truth"
    )
    points: tuple[float, ...] | None = setting(
        None,
        "Points",
        "If it is not aligned by itself: x,y in the picture and x,y in the photograph, for two or "
        "more spots",
    )


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="run files")
    add_settings(parser, _Changes)
    parser.add_argument("--remove-reference", action="store_true", help="take a run's truth out")
    parser.add_argument("--force", action="store_true", help="replace a truth that a run has")


def run(args: argparse.Namespace) -> None:
    changes = _Changes(**given_settings(args, _Changes))
    if changes.reference and args.remove_reference:
        raise ValueError("Give --reference or --remove-reference, not both.")
    if changes.points and not changes.reference:
        raise ValueError("--points are for aligning a photograph; name it with --reference.")
    if not (changes.reference or changes.pixel_size or args.remove_reference):
        raise ValueError("Give --pixel-size, --reference or --remove-reference.")
    for path in args.runs:
        if args.remove_reference:
            analysis.remove_reference(path)
            say(f"{path.name}: its truth is removed.")
        if changes.pixel_size:
            analysis.set_pixel_size(path, changes.pixel_size)
            say(f"{path.name}: a pixel is {changes.pixel_size:g} mm wide.")
        if changes.reference:
            with progress_bar(path.name) as progress:
                run, alignment = analysis.attach_reference(
                    path, changes.reference, changes.points, force=args.force, progress=progress
                )
            say(f"{path.name}: {alignment}")
            say(f"tv scores {analysis.score(analysis.solve(run), run.turned_truth)}.")
        print(path)
