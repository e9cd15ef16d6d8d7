"""`ghostbench scan`: take a scan, or go on with one."""

import argparse
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...acquisition import ScanPlan, preset_named, presets
from ...common.units import format_duration
from .console import say
from .following import asking, follow, say_findings, stopping_on_signals, with_simulation
from .options import add_settings, given_settings

if TYPE_CHECKING:
    from ...acquisition import Scan, Station
    from ...drivers.bench import BenchConfig
    from ...storage import Run


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="RUN.h5", help="the run to write (default: in the runs folder)")
    add(
        "--resume",
        type=Path,
        metavar="RUN.h5",
        help="go on with a run; a larger --count, --ratio, --repeats or --frames extends it",
    )
    add(
        "--retake",
        action="store_true",
        help="with --resume, also replace the readings that a finding names as spoiled",
    )
    add("--bench", type=Path, metavar="BENCH.toml", help="the instruments (default: simulated)")
    add("--object", metavar="IMAGE", help="the simulated object: a file, or a target such as box")
    add(
        "--preset",
        metavar="NAME",
        help=f"start from one of {', '.join(presets())}".replace("%", "%%"),
    )
    add("--uncalibrated", action="store_true", help="leave out the kept calibration and flat field")
    add("--sim", metavar="KEY=VALUE,...", help="simulated effects, such as noise=0.01,lag=1")
    add("--label", default="", help="what the object is")
    add("--notes", default="", help="kept in the run")
    add("--yes", action="store_true", help="allow all-on with a source that cannot be switched off")
    add("--force", action="store_true", help="overwrite the run, or resume a scene that changed")
    add_settings(parser, ScanPlan)


def run(args: argparse.Namespace) -> int:
    from ...acquisition.scanning import start

    given = given_settings(args, ScanPlan)
    if "count" in given and "ratio" in given:
        raise ValueError("Give --count or --ratio, not both.")
    if args.retake and not args.resume:
        raise ValueError("--retake is for a run that was scanned; name it with --resume.")
    station, scan = _resumed(args, given) if args.resume else _new(args, given)
    # The station closes inside the handlers, so that a second Ctrl-C cannot leave the light on.
    with stopping_on_signals(scan.stop) as received, station:
        try:
            result = follow(scan, start(station, scan))
        except CancelledError:
            result = None
    if result:
        _report(result)
    else:
        say("Stopped before any reading; nothing was written.")
    if station.light_warning:
        say(station.light_warning)
    if result and not received and say_findings(result):
        say("ghostbench diagnose --repair mends what can be mended.")
    return 128 + received[0] if received else int(result is None)


def _new(args: argparse.Namespace, given: dict[str, Any]) -> tuple[Station, Scan]:
    from ...acquisition import Station, estimate_duration, load_setup
    from ...acquisition.scanning import new_scan, next_run_path
    from ...acquisition.setup import Setup
    from ...drivers.bench import BenchConfig
    from ...storage.files import check_new_run
    from ...storage.targets import load_object

    preset = preset_named(args.preset)
    plan = preset.plan.replace(**given)
    config = _bench(args, BenchConfig, preset.on)
    target = "" if config.kind == "real" else args.object or preset.target
    scene = load_object(target, config.simulation.channels) if target else None
    path = args.out or next_run_path(args.label or Path(target).stem)
    check_new_run(path, args.force)
    setup = Setup() if args.uncalibrated else load_setup(config, args.bench)
    if setup.summary:
        say(setup.summary)
    if (seconds := estimate_duration(setup.apply(plan), config)) >= 1:
        say(f"{plan.total_readings} readings will take about {format_duration(seconds)}.")
    station = Station(config, scene)
    station.setup = setup
    options = {"label": args.label, "notes": args.notes, "force": args.force}
    return station, new_scan(station, plan, path, **options, **asking(args.yes))


def _resumed(args: argparse.Namespace, given: dict[str, Any]) -> tuple[Station, Scan]:
    from ...acquisition import Scan, Station
    from ...acquisition.scanning import bench_of
    from ...storage.targets import load_object

    for name in ("out", "preset", "label", "notes", "uncalibrated"):
        if getattr(args, name):
            raise ValueError(f"--resume goes on with the run as it is; leave out --{name}.")
    retake = _spoiled(args.resume) if args.retake else ()
    scan = Scan.resume_from(args.resume, retake=retake, **asking(args.yes, args.force), **given)
    earlier = scan.earlier
    assert earlier is not None
    config = _bench(args, lambda: bench_of(earlier))
    channels = config.simulation.channels
    scene = load_object(args.object, channels) if args.object else earlier.scene
    return Station(config, scene), scan


def _spoiled(path: Path) -> list[int]:
    from ...acquisition import spoiled_patterns
    from ...analysis import diagnose
    from ...storage import load_run

    patterns = spoiled_patterns(diagnose(load_run(path))).tolist()
    say(f"Spoiled readings to take again: {len(patterns) or 'none'}.")
    return patterns


def _bench(
    args: argparse.Namespace,
    default: Callable[[], BenchConfig],
    adapt: Callable[[BenchConfig], BenchConfig] = lambda config: config,
) -> BenchConfig:
    from ...drivers.bench import load_bench

    config = load_bench(args.bench) if args.bench else default()
    if args.object and config.kind == "real":
        raise ValueError("--object is for a simulated or emulated bench; leave it out.")
    return with_simulation(adapt(config), args.sim)


def _report(result: Run) -> None:
    import numpy as np

    from ...storage.exposures import Kind

    # A row can be unflagged and yet give no reading, as the last one of a lagging meter does.
    values = result.corrected.values[result.raw["kind"] == Kind.PATTERN]
    readings = np.count_nonzero(np.isfinite(values))
    each = f" of {len(result.channels):,} channels" if result.has_channels else ""
    summary = (
        f"{result.status.capitalize()}: {readings} readings{each} on the {result.source} bench."
    )
    resume = " Go on with --resume." if result.status == "stopped" else ""
    say(summary + resume)
    print(result.path)
