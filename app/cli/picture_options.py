"""The options that `reconstruct` and `edges` share. Those of the methods come from the registry."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...common.units import parse_quantity
from ...reconstruction.methods.method import Method, Shows
from ...reconstruction.registry import built_in_methods, find_method
from ...storage import Run, load_run
from .console import say
from .options import add_force, add_settings, given_settings


def add_picture_options(parser: argparse.ArgumentParser, shows: Shows, out: str) -> None:
    names, add = list(built_in_methods(shows)), parser.add_argument
    add("--out", required=True, type=Path, metavar="FILE", help=out)
    add_force(parser)
    choices = f"{', '.join(names)}, or your own as file.py:solve (default {names[0]})"
    add("--method", default=names[0], metavar="M", help=choices)
    add("--count", type=int, metavar="N", help="use only the first N readings")
    add("--frame", type=int, metavar="K", help="one frame of a video, from 1")
    add("--channel", metavar="NAME|K", help="a channel's name or number from 0, 532nm, or total")
    add_band(parser)
    add(
        "--noise",
        metavar="X",
        help="the standard deviation of one reading, in its unit; 0 asks for an exact fit "
        "(default: measured or estimated)",
    )


def add_band(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--band",
        type=_band,
        metavar="LOW-HIGH",
        help="the sum over some wavelengths in nm, such as 500-550",
    )


def _band(text: str) -> tuple[float, float]:
    try:
        low, high = sorted(map(float, re.split("[-,–]", text.replace("nm", ""))))
    except ValueError:
        raise argparse.ArgumentTypeError(f"write nanometres like 500-550, not {text!r}") from None
    return low, high


def add_method_options(
    parser: argparse.ArgumentParser, arguments: Sequence[str], shows: Shows
) -> None:
    """An option for each setting of the chosen methods, and of the built-in ones."""
    early = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    for option in ("--method", "--image-method"):
        early.add_argument(option, nargs="?")
    named, _ = early.parse_known_args(arguments)
    chosen = [find_method(named.method or parser.get_default("method"), shows)]
    if shows == "edges":
        chosen.append(find_method(named.image_method or parser.get_default("image_method")))
    offered = [*chosen, *built_in_methods().values()]
    added: set[str] = set()
    for method in offered:
        for name in [name for name in method.Settings.model_fields if name not in added]:
            owners = dict.fromkeys(m.name for m in offered if name in m.Settings.model_fields)
            try:
                others = method.Settings.model_fields.keys() - {name}
                add_settings(parser, method.Settings, others, f"For {', '.join(owners)}. ")
            except argparse.ArgumentError:
                raise ValueError(
                    f"{method.name} has a setting {name!r}, and so has this command; rename it."
                ) from None
            added.add(name)
    parser.set_defaults(chosen=chosen, offered=offered)


def method_settings(args: argparse.Namespace) -> dict[str, Any]:
    """What was typed for the methods. A loop over methods may give each a smoothing and a noise."""
    chosen: list[type[Method]] = args.chosen
    given: dict[str, Any] = {}
    for method in args.offered:
        given |= given_settings(args, method.Settings, exclude=given)
    names = " and ".join(method.name for method in chosen)
    if "smoothing" in given and not any("smoothing" in m.Settings.model_fields for m in chosen):
        del given["smoothing"]
        say(f"--smoothing has no effect on {names}.")
    if args.noise is not None and not any(method.uses_noise for method in chosen):
        say(f"--noise has no effect on the picture of {names}.")
    return given


def given_noise(args: argparse.Namespace, run: Run) -> float | None:
    return None if args.noise is None else parse_quantity(args.noise, run.unit)


def chosen_run(path: Path, frame: int | None, whole_video: bool) -> Run:
    """The run or its `frame`, counted from 1. Failing that, all frames or the last whole one."""
    run = load_run(path)
    if frame is None:
        return run if whole_video else run.frame(run.last_whole_frame)
    if not 1 <= frame <= run.frame_count:
        raise ValueError(f"--frame must be from 1 to {run.frame_count} for {run.path}.")
    return run.frame(frame - 1)
