"""`ghostbench edges`: a run or an image to an edge map."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ...reconstruction.catalog import EDGE_METHODS, IMAGE_METHODS
from .console import progress_bar, say
from .picture_options import (
    add_picture_options,
    add_smoothing,
    check_weights,
    chosen_run,
    readings_used,
)

if TYPE_CHECKING:
    import numpy as np


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="RUN|IMAGE", help="a run file or an image")
    add_picture_options(parser, EDGE_METHODS, "EDGES.npy|png|tif")
    parser.add_argument(
        "--image-method",
        choices=IMAGE_METHODS,
        default="tv",
        metavar="M",
        help="the image method whose result hed and sobel look at (default tv)",
    )
    add_smoothing(parser)


def run(args: argparse.Namespace) -> None:
    import h5py

    from ...storage.images import check_image_path, save_image
    from ...storage.outputs import check_output

    check_weights(args)
    check_image_path(args.out)
    if args.out.resolve() == args.source.resolve():
        raise ValueError(f"The edges would replace {args.source}; choose another --out.")
    check_output(args.out, args.force)
    is_run = args.source.suffix.lower() == ".h5" or h5py.is_hdf5(args.source)
    edges = _of_run(args) if is_run else _of_image(args)
    save_image(args.out, edges, levels=(0, 1), force=args.force)
    print(args.out)


def _of_run(args: argparse.Namespace) -> "np.ndarray":
    from ...analysis.pictures import Recipe, run_picture
    from ...reconstruction.networks.finding import weights_by_method

    run = chosen_run(args.source, args)
    weights = weights_by_method([args.method, args.image_method], args.weights)
    with progress_bar(args.source.name) as progress:
        return run_picture(
            run,
            Recipe(args.method, "edges", weights.get(args.method)),
            used=readings_used(run, args),
            image_recipe=Recipe(
                args.image_method, "image", weights.get(args.image_method), args.smoothing
            ),
            progress=progress,
            warn=lambda text: say(f"The {args.image_method} image: {text}."),
        )


def _of_image(args: argparse.Namespace) -> "np.ndarray":
    from ...reconstruction import edges_of_image
    from ...storage.images import read_image

    options = args.count, args.frame, args.noise, args.smoothing, args.image_method
    if options != (None, None, None, 1, "tv"):
        raise ValueError(
            f"{args.source} is an image; --count, --frame and the image's options need a run."
        )
    return edges_of_image(read_image(args.source), args.method, args.weights)
