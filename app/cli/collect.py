"""`ghostbench collect`: start or resume a campaign."""

import argparse
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from ...acquisition import ScanPlan, Station, load_setup, preset_named, presets
from ...acquisition.campaigns.campaign import Campaign
from ...acquisition.campaigns.collecting import new_campaign, station_for
from ...acquisition.campaigns.settings import CampaignSettings, read_labels
from ...acquisition.campaigns.simulating import simulate
from ...acquisition.campaigns.takes import Take
from ...acquisition.scanning import as_bench, start
from ...drivers.bench import BenchConfig
from ..workflows.outlook import outlook
from .console import ask, progress_bar, say
from .following import asking, follow, stopping_on_signals, with_simulation
from .options import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group(required=True).add_argument
    where("--out", type=Path, metavar="FOLDER", help="the new campaign's folder")
    where("--resume", type=Path, metavar="FOLDER", help="go on with a campaign")
    add = parser.add_argument
    add("--bench", type=Path, metavar="BENCH.toml", help="the instruments (default: simulated)")
    add(
        "--preset",
        metavar="NAME",
        help=f"start from one of {', '.join(presets())}".replace("%", "%%"),
    )
    add("--sim", metavar="KEY=VALUE,...", help="simulated effects, such as defocus=2,uneven=0.6")
    add("--labels-file", type=Path, metavar="FILE", help="the real objects' labels, one a line")
    add("--download", action="store_true", help="fetch MNIST (12 MB) if it is missing")
    add("--estimate", action="store_true", help="only say how long it would take")
    add("--skip", action="store_true", help="with --resume, leave out the next object")
    add("--yes", action="store_true", help="allow all-on with a source that cannot be switched off")
    add_settings(parser, CampaignSettings)
    add_settings(parser, ScanPlan, exclude=["auto_stop"])


def run(args: argparse.Namespace) -> None:
    given = given_settings(args, CampaignSettings) | given_settings(args, ScanPlan)
    campaign, bench = _resumed(args, given) if args.resume else _new(args, given)
    duration = outlook(campaign, bench)
    if args.estimate:
        print(duration)
        return
    say(duration)
    campaign.save()
    stopping = []

    def stop() -> None:
        # Only once, so that a second Ctrl-C cannot leave the light on.
        if not stopping:
            stopping.append(True)
            raise KeyboardInterrupt

    with stopping_on_signals(stop):
        try:
            if campaign.settings.kind == "simulated":
                with progress_bar("collect") as progress:
                    simulate(campaign, progress)
            else:
                _measure(campaign, bench, args)
        except BaseException:
            if campaign.folder.is_dir():
                say(f"What is finished is kept; go on with --resume {campaign.folder}")
            raise
    print(campaign.folder)


def _new(args: argparse.Namespace, given: dict[str, Any]) -> tuple[Campaign, BenchConfig]:
    bench = with_simulation(preset_named(args.preset).on(as_bench(args.bench)), args.sim)
    if args.labels_file:
        given["labels"] = (*given.get("labels", ()), *read_labels(args.labels_file))
    given |= {"preset": args.preset, "download": args.download}
    with progress_bar("MNIST") as progress:
        setup = load_setup(bench, args.bench)
        return new_campaign(args.out, bench, progress, setup, **given), bench


def _resumed(args: argparse.Namespace, given: dict[str, Any]) -> tuple[Campaign, BenchConfig]:
    if changes := [*given, *(n for n in ("preset", "sim", "labels_file") if getattr(args, n))]:
        option = changes[0].replace("_", "-")
        raise ValueError(f"--resume goes on with the campaign as it is; leave out --{option}.")
    campaign = Campaign.open(args.resume)
    return campaign, campaign.bench_to_resume_on(args.bench)


def _measure(campaign: Campaign, bench: BenchConfig, args: argparse.Namespace) -> None:
    if args.skip and campaign.waiting():
        campaign.skip(campaign.waiting()[0])
    setup = load_setup(bench, args.bench)
    if setup.summary:
        say(setup.summary)
    with station_for(bench, setup, args.preset) as station:
        if campaign.settings.kind == "real":
            _work_through_queue(campaign, station, args.yes)
        else:
            waiting = campaign.waiting()
            with progress_bar("collect") as progress:
                for done, index in enumerate(waiting, campaign.total - len(waiting)):
                    progress(done, campaign.total)
                    _take(campaign, index, station, args.yes)
    left = len(campaign.waiting())
    rest = f"; {left} left for --resume" if left else ""
    say(f"{len(campaign.finished())} of {campaign.total} objects are measured{rest}.")


def _work_through_queue(campaign: Campaign, station: Station, yes: bool) -> None:
    labels, previous = campaign.settings.labels, None
    while (waiting := campaign.waiting()) or previous is not None:
        redo = "" if previous is None else f"r: redo {labels[previous]}, "
        if waiting:
            place = f"[{waiting[0] + 1}/{len(labels)}] Place {labels[waiting[0]]}."
            prompt = f"{place} Enter: measure, s: skip, {redo}q: quit"
        else:
            prompt = f"That was the last object. {redo}Enter: finish"
        try:
            key = ask(prompt)
        except EOFError:
            return
        if key == "r" and previous is not None:
            _take(campaign, previous, station, yes)
        elif key == "q" or not waiting:
            return
        elif key == "s":
            campaign.skip(previous := waiting[0])
        elif key == "":
            _take(campaign, previous := waiting[0], station, yes)


def _take(campaign: Campaign, index: int, station: Station, yes: bool) -> None:
    take = Take(campaign, index, station, **asking(yes))
    for scan in take.scans:
        try:
            follow(scan, start(station, scan))
        except CancelledError:
            raise KeyboardInterrupt from None
    take.keep()
