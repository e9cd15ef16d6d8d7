"""`ghostbench reconstruct`: runs to images."""

import argparse
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ...analysis import Picture, Solver, solve
from ...reconstruction.registry import find_method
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
    parser.add_argument(
        "--uncertainty",
        type=Path,
        metavar="MAP",
        help="also save the expected error of each pixel, in the image's unit, as NPY or TIFF",
    )


configure_for = partial(add_method_options, shows="image")


def run(args: argparse.Namespace) -> None:
    is_png = check_image_path(args.out) == ".png"
    outputs = {"values": _outputs(args.runs, args.out, is_png)}
    if args.uncertainty:
        if check_image_path(args.uncertainty) == ".png":
            raise ValueError("A PNG would lose the uncertainty's unit; save it as NPY or TIFF.")
        if "uncertainty" not in find_method(args.method).gives:
            raise ValueError(f"{args.method} gives no uncertainty; add --method unrolled.")
        outputs["uncertainty"] = _outputs(args.runs, args.uncertainty, is_png=False)
    files = [out for part in outputs.values() for out in part]
    if len({out.resolve() for out in files}) < len(files):
        raise ValueError("The image and its uncertainty need different files; rename one.")
    for out in files:
        check_output(out, args.force)
    options = method_settings(args) | {"count": args.count, "solver": Solver()}
    options |= {"channel": args.channel, "band": args.band}

    @lru_cache(maxsize=None if args.uncertainty else 0)
    def picture_of(path: Path) -> Picture:
        run = chosen_run(path, args.frame, whole_video=not is_png)
        if is_png and run.has_channels and (args.channel, args.band) == (None, None):
            raise ValueError(
                f"{path} has {len(run.channels):,} channels; save them as .npy or .tif, or choose "
                "a --channel or a --band."
            )
        with progress_bar(path.name) as progress:
            noise = given_noise(args, run)
            picture = solve(run, args.method, noise=noise, progress=progress, **options)
        if args.uncertainty and picture.uncertainty is None:
            raise ValueError(
                "There is no uncertainty for several channels, nor from weights of release 0.4.0 "
                "or before; leave out --uncertainty."
            )
        return picture

    for field, part in outputs.items():
        for out, paths in part.items():
            images = [getattr(picture_of(path), field) for path in paths]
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
