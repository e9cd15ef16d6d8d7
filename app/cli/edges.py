"""`ghostbench edges`: a run or an image to an edge map."""

import argparse
from functools import partial
from pathlib import Path

import h5py

from ...analysis import edges
from ...reconstruction import edges_of_image
from ...storage.images import check_image_path, read_image, save_image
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
    parser.add_argument("source", type=Path, metavar="RUN|IMAGE", help="a run file or an image")
    add_picture_options(parser, "edges", "EDGES.npy|png|tif")
    parser.add_argument(
        "--image-method",
        default="tv",
        metavar="M",
        help="the image method whose result hed and sobel look at (default tv)",
    )


configure_for = partial(add_method_options, shows="edges")


def run(args: argparse.Namespace) -> None:
    check_image_path(args.out)
    if args.out.resolve() == args.source.resolve():
        raise ValueError(f"The edges would replace {args.source}; choose another --out.")
    check_output(args.out, args.force)
    settings = method_settings(args)
    if args.source.suffix.lower() == ".h5" or h5py.is_hdf5(args.source):
        run = chosen_run(args.source, args.frame, whole_video=False)
        settings |= {"image_method": args.image_method, "count": args.count}
        settings |= {"channel": args.channel, "band": args.band}
        with progress_bar(args.source.name) as progress:
            found = edges(
                run, args.method, noise=given_noise(args, run), progress=progress, **settings
            ).values
    elif {args.count, args.frame, args.noise, args.channel, args.band} == {
        None
    } and args.image_method == "tv":
        found = edges_of_image(read_image(args.source), args.method, **settings)
    else:
        raise ValueError(f"{args.source} is an image; the options that choose readings need a run.")
    save_image(args.out, found, levels=(0, 1), force=args.force)
    print(args.out)
