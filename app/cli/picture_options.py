"""The options that `reconstruct` and `edges` share."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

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


def add_smoothing(parser: argparse.ArgumentParser) -> None:
    def number(text: str) -> float:
        return float(text.replace(",", "."))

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


def chosen_frame(run: "Run", args: argparse.Namespace) -> "Run":
    if args.frame is None:
        return run
    if not 1 <= args.frame <= run.frame_count:
        raise ValueError(f"--frame must be from 1 to {run.frame_count} for {run.path}.")
    return run.frame(args.frame - 1)


def readings_used(run: "Run", args: argparse.Namespace) -> int | None:
    if args.count is not None and not 1 <= args.count <= len(run.readings):
        raise ValueError(f"--count must be from 1 to {len(run.readings)} for {run.path}.")
    return args.count
