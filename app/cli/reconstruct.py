"""`ghostbench reconstruct`: runs to images."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from ...analysis import Solver, solve
from ...storage.images import check_image_path, save_image
from ...storage.outputs import check_output
from .console import progress_bar
from .picture_options import (
    add_method_options,
    add_picture_options,
    chosen_run,
    given_noise,
    method_settings,
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="run files")
    add_picture_options(
        parser,
        "image",
        "IMAGE.npy|png|tif. Several runs, or a video, make a stack in NPY or TIFF; "
        "{run} in the name makes a file for each run",
    )


configure_for = partial(add_method_options, shows="image")


def run(args: argparse.Namespace) -> None:
    is_png = check_image_path(args.out) == ".png"
    outputs = _outputs(args.runs, args.out, is_png)
    for out in outputs:
        check_output(out, args.force)
    options = method_settings(args) | {"count": args.count, "solver": Solver()}
    options |= {"channel": args.channel, "band": args.band}

    def image_of(path: Path) -> np.ndarray:
        run = chosen_run(path, args.frame, whole_video=not is_png)
        if is_png and run.has_channels and (args.channel, args.band) == (None, None):
            raise ValueError(
                f"{path} has {len(run.channels):,} channels; save them as .npy or .tif, or choose "
                "a --channel or a --band."
            )
        with progress_bar(path.name) as progress:
            return solve(
                run, args.method, noise=given_noise(args, run), progress=progress, **options
            ).values

    for out, paths in outputs.items():
        images = [image_of(path) for path in paths]
        if len({image.shape for image in images}) > 1:
            raise ValueError(
                "These runs differ in size, so they make no stack; put {run} in the --out name."
            )
        save_image(out, images[0] if len(images) == 1 else np.stack(images), force=args.force)
        print(out)


def _outputs(runs: list[Path], out: Path, is_png: bool) -> dict[Path, list[Path]]:
    if "{run}" not in str(out):
        if len(runs) == 1 or not is_png:
            return {out: runs}
        # A PNG holds no stack.
        out = out.with_stem(out.stem + "_{run}")
    outputs = {Path(str(out).replace("{run}", path.stem)): [path] for path in runs}
    if len(outputs) < len(runs):
        raise ValueError("Two of these runs share a name; reconstruct them one at a time.")
    return outputs
