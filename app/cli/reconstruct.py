"""`ghostbench reconstruct`: runs to images."""

import argparse
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ...analysis import Picture, Solver, solve
from ...reconstruction.registry import find_method
from ...storage.cubes import ENVI_SUFFIXES, check_cube_path
from ...storage.images import check_image_path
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
        "IMAGE.npy|png|tif, or a cube as .ome.tif or ENVI's .hdr. Several runs, or a video, make a "
        "stack in NPY or TIFF; {run} in the name makes a file for each run",
    )
    parser.add_argument(
        "--uncertainty",
        type=Path,
        metavar="MAP",
        help="also save the expected error of each pixel, in the image's unit, as NPY or TIFF",
    )


configure_for = partial(add_method_options, shows="image")


def run(args: argparse.Namespace) -> None:
    suffix = check_cube_path(args.out)
    is_png, holds_stack = suffix == ".png", suffix not in (".png", *ENVI_SUFFIXES)
    outputs = {"values": _outputs(args.runs, args.out, holds_stack)}
    if args.uncertainty:
        if check_image_path(args.uncertainty) == ".png":
            raise ValueError("A PNG would lose the uncertainty's unit; save it as NPY or TIFF.")
        if "uncertainty" not in find_method(args.method).gives:
            raise ValueError(f"{args.method} gives no uncertainty; add --method unrolled.")
        outputs["uncertainty"] = _outputs(args.runs, args.uncertainty, holds_stack=True)
    files = [out for part in outputs.values() for out in part]
    if len({out.resolve() for out in files}) < len(files):
        raise ValueError("The image and its uncertainty need different files; rename one.")
    for out in files:
        check_output(out.with_suffix(".hdr") if out.suffix == ".img" else out, args.force)
    options = method_settings(args) | {"count": args.count, "solver": Solver()}
    options |= {"channel": args.channel, "band": args.band}

    @lru_cache(maxsize=None if args.uncertainty else 0)
    def picture_of(path: Path) -> Picture:
        run = chosen_run(path, args.frame, whole_video=holds_stack)
        if is_png and len(run.channels) not in (1, 3) and (args.channel, args.band) == (None, None):
            raise ValueError(
                f"{path} has {len(run.channels):,} channels; save them as .npy, .tif or .hdr, or "
                "choose a --channel or a --band."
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
            pictures = [picture_of(path) for path in paths]
            if len({(picture.shape, picture.channels[1:]) for picture in pictures}) > 1:
                raise ValueError(
                    "These runs differ in size or channels, so they make no stack; put {run} in "
                    "the --out name."
                )
            images = [getattr(picture, field) for picture in pictures]
            values = images[0] if len(images) == 1 else np.stack(images)
            replace(pictures[0], values=values).save(out, args.force)
            print(out)


def _outputs(runs: list[Path], out: Path, holds_stack: bool) -> dict[Path, list[Path]]:
    if "{run}" not in str(out):
        if len(runs) == 1 or holds_stack:
            return {out: runs}
        out = out.with_stem(out.stem + "_{run}")
    outputs = {Path(str(out).replace("{run}", path.stem)): [path] for path in runs}
    if len(outputs) < len(runs):
        raise ValueError("Two of these runs share a name; reconstruct them one at a time.")
    return outputs
