"""`ghostbench train`: train or fine-tune a network, or resume a training."""

import argparse
import os
from pathlib import Path

from ...common.units import format_duration
from ...training import PRESETS, Report, TrainingPlan, can_resume, resume, train
from ..workflows.training import with_default_source
from .console import progress_bar, say
from .options import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--out", type=Path, metavar="NAME.safetensors", help="where weights go")
    action.add_argument(
        "--resume", type=Path, metavar="NAME.safetensors", help="carry on after an interruption"
    )
    action.add_argument(
        "--card", metavar="FILE|NETWORK", help="print how a file or a shipped network was trained"
    )
    presets = "; ".join(f"{name}: {preset.description}" for name, preset in PRESETS.items())
    parser.add_argument(
        "--preset", choices=PRESETS, metavar="NAME", help=presets.replace("%", "%%")
    )
    parser.add_argument("--force", action="store_true", help="overwrite existing weights")
    add_settings(parser, TrainingPlan)


def run(args: argparse.Namespace) -> None:
    if args.card:
        return _print_cards(args.card)
    given = given_settings(args, TrainingPlan)
    if args.resume and (given or args.preset):
        raise ValueError("A resumed training keeps its plan; give --resume alone.")
    if "start_from" in given and not args.preset:
        from ...models.cards import read_card

        given.setdefault("network", read_card(given["start_from"]).network)
    plan = (PRESETS[args.preset].plan if args.preset else TrainingPlan()).replace(**given)
    plan = with_default_source(plan)
    out, printed = args.out or args.resume, 0

    def listener(report: Report) -> None:
        nonlocal printed
        progress(round(1000 * report.fraction), 1000)
        for losses in report.history[printed:]:
            left = f", {format_duration(report.seconds_left)} left" if report.seconds_left else ""
            say(f"\r{losses}{left}".ljust(79))
        printed = len(report.history)

    try:
        with progress_bar("Training") as progress:
            report = (
                resume(out, listener) if args.resume else train(plan, out, listener, args.force)
            )
    except KeyboardInterrupt:
        if can_resume(out):
            say(f'Carry on from the last checkpoint with: ghostbench train --resume "{out}"')
        raise
    # Under torchrun only the first process prints.
    if os.environ.get("RANK", "0") == "0":
        listener(report)
        say(report.message)
        print(out)


def _print_cards(name: str) -> None:
    import json
    from dataclasses import asdict

    from ...models.cards import NETWORKS, read_card, shipped_weights

    paths = shipped_weights(name) if name in NETWORKS else [Path(name)]
    print(json.dumps({path.name: asdict(read_card(path)) for path in paths}, indent=2))
