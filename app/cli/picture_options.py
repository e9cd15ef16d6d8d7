"""The options that `reconstruct` and `edges` share."""

import argparse
import dataclasses
import math
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from ...common.units import parse_quantity
from ...reconstruction.catalog import NETWORK_METHODS
from .options import add_force

if TYPE_CHECKING:
    from ...storage import Run


def add_picture_options(
    parser: argparse.ArgumentParser, methods: Collection[str], out: str
) -> None:
    default = next(iter(methods))
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help=out)
    add_force(parser)
    parser.add_argument(
        "--method",
        choices=methods,
        default=default,
        metavar="M",
        help=f"{', '.join(methods)} (default {default})",
    )
    parser.add_argument("--weights", type=Path, metavar="FILE", help="a network that you trained")
    parser.add_argument("--count", type=int, metavar="N", help="use only the first N readings")
    parser.add_argument("--frame", type=int, metavar="K", help="one frame of a video, from 1")
    parser.add_argument(
        "--noise",
        metavar="X",
        help="the standard deviation of one reading, in its unit; 0 asks for an exact fit "
        "(default: measured or estimated)",
    )


def number(text: str) -> float:
    return float(text.replace(",", "."))


def add_smoothing(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--smoothing",
        type=number,
        default=1.0,
        metavar="X",
        help="for tv, tval3 and linear: above 1 is smoother, below 1 sharper (default 1)",
    )


def check_weights(args: argparse.Namespace) -> None:
    methods = {args.method, getattr(args, "image_method", None)}
    if args.weights and methods.isdisjoint(NETWORK_METHODS):
        raise ValueError(f"{args.method} takes no --weights; name their network with --method.")


def chosen_run(path: Path, args: argparse.Namespace) -> "Run":
    """The run with the given noise, or its chosen frame."""
    from ...storage import load_run

    run = load_run(path)
    if args.noise is not None:
        noise = parse_quantity(args.noise, run.unit)
        if not 0 <= noise < math.inf:
            raise ValueError(f"--noise cannot be {noise:g}; give a number, 0 or more.")
        run = dataclasses.replace(run, given_noise=noise)
    if args.frame is None:
        return run
    if not 1 <= args.frame <= run.frame_count:
        raise ValueError(f"--frame must be from 1 to {run.frame_count} for {run.path}.")
    return run.frame(args.frame - 1)


def readings_used(run: "Run", args: argparse.Namespace) -> int | None:
    if args.count is not None and not 1 <= args.count <= len(run.readings):
        raise ValueError(f"--count must be from 1 to {len(run.readings)} for {run.path}.")
    return args.count
