"""`ghostbench scan`: take a scan, or go on with one."""

import argparse
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...acquisition import ScanPlan, preset_named, presets
from ..workflows.messages import format_duration
from .console import progress_bar, say
from .options import add_settings, given_settings

if TYPE_CHECKING:
    from ...acquisition import Question, Scan, Station
    from ...drivers.bench import BenchConfig
    from ...storage import Run

_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="RUN.h5", help="the run to write (default: in the runs folder)")
    add(
        "--resume",
        type=Path,
        metavar="RUN.h5",
        help="go on with a run; a larger --count, --ratio, --repeats or --frames extends it",
    )
    add("--bench", type=Path, metavar="BENCH.toml", help="the instruments (default: simulated)")
    add("--object", metavar="IMAGE", help="the simulated object: a file, or a target such as box")
    add("--preset", metavar="NAME", help=f"start from one of {', '.join(presets())}")
    add("--sim", metavar="KEY=VALUE,...", help="simulated effects, such as noise=0.01,lag=1")
    add("--label", default="", help="what the object is")
    add("--notes", default="", help="kept in the run")
    add("--yes", action="store_true", help="allow all-on with a source that cannot be switched off")
    add("--force", action="store_true", help="overwrite the run, or resume a scene that changed")
    add_settings(parser, ScanPlan)


def run(args: argparse.Namespace) -> int | None:
    from ..workflows.scanning import start

    given = given_settings(args, ScanPlan)
    if "count" in given and "ratio" in given:
        raise ValueError("Give --count or --ratio, not both.")
    asking = {
        "attended": sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty(),
        "agreed": ["range", *["all-on"] * args.yes, *["changed"] * args.force],
    }
    with ExitStack() as stack:
        station, scan = (_resumed if args.resume else _new)(args, given, asking, stack)
        with _stopping_on_signals(scan.stop) as received:
            try:
                result = _follow(scan, start(station, scan))
            except CancelledError:
                result = None
                say("Stopped before any reading; nothing was written.")
            # Still inside the handlers, so that a second Ctrl-C cannot leave the light on.
            stack.close()
    if result:
        _report(result)
    return 128 + received[0] if received else int(result is None)


def _new(
    args: argparse.Namespace, given: dict[str, Any], asking: dict[str, Any], stack: ExitStack
) -> tuple["Station", "Scan"]:
    from ...acquisition import Station, estimate_duration
    from ...drivers.bench import BenchConfig, load_bench
    from ...storage.files import check_free
    from ..workflows.scanning import load_object, new_scan, next_run_path

    preset = preset_named(args.preset)
    plan = preset.plan.replace(**given)
    config = _with_simulation(args, load_bench(args.bench) if args.bench else BenchConfig())
    target = "" if config.kind == "real" else args.object or preset.target
    scene = load_object(target) if target else None
    path = args.out or next_run_path(args.label or Path(target).stem)
    check_free(path, args.force)
    if (seconds := estimate_duration(plan, config)) >= 1:
        say(f"{plan.total_readings} readings will take about {format_duration(seconds)}.")
    station = stack.enter_context(Station(config, scene))
    fields = {"label": args.label, "notes": args.notes, "force": args.force}
    return station, new_scan(station, plan, path, **fields, **asking)


def _resumed(
    args: argparse.Namespace, given: dict[str, Any], asking: dict[str, Any], stack: ExitStack
) -> tuple["Station", "Scan"]:
    from ...acquisition import Scan, Station
    from ...drivers.bench import load_bench
    from ..workflows.scanning import bench_of, load_object

    for name in ("out", "preset", "label", "notes"):
        if getattr(args, name):
            raise ValueError(f"--resume goes on with the run as it is; leave out --{name}.")
    scan = Scan.resume_from(args.resume, **asking, **given)
    assert scan.earlier is not None
    config = load_bench(args.bench) if args.bench else bench_of(scan.earlier)
    config = _with_simulation(args, config)
    scene = load_object(args.object) if args.object else scan.earlier.scene
    return stack.enter_context(Station(config, scene)), scan


def _with_simulation(args: argparse.Namespace, config: "BenchConfig") -> "BenchConfig":
    from ...drivers.simulation import parse_simulation

    if config.kind == "real" and (args.sim or args.object):
        raise ValueError("--sim and --object are for simulated or emulated benches; drop them.")
    return config.replace(simulation=parse_simulation(args.sim or "", config.simulation))


def _follow(scan: "Scan", future: Future["Run"]) -> "Run":
    said = ""
    with progress_bar("scan") as show:
        while True:
            ended = wait([future], timeout=0.1).done
            if ended:
                future.result()
            progress = scan.progress
            show(progress.done, progress.total)
            if progress.message not in ("", said) and progress.state not in ("failed", "stopped"):
                say(said := progress.message)
            if ended:
                return future.result()
            if progress.question:
                scan.answer(_ask(progress.question))


def _ask(question: "Question") -> bool:
    say(f"{question.text} [y/N]")
    # Python would go back to waiting for the answer after a handler that returns.
    with _handling_signals(signal.default_int_handler):
        try:
            return input().strip().lower() in ("y", "yes")
        except (EOFError, KeyboardInterrupt):
            return False


@contextmanager
def _stopping_on_signals(stop: Callable[[], None]) -> Iterator[list[int]]:
    received: list[int] = []

    def handle(number: int, frame: object) -> None:
        received.append(number)
        stop()

    with _handling_signals(handle):
        yield received


@contextmanager
def _handling_signals(handler: Callable[[int, Any], object]) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (getattr(signal, name, None) for name in _STOP_SIGNALS):
                # Under nohup a hang-up is ignored, and has to stay so.
                if number and (number.name, signal.getsignal(number)) != ("SIGHUP", signal.SIG_IGN):
                    restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _report(result: "Run") -> None:
    import numpy as np

    from ...storage.exposures import Kind

    raw = result.raw
    readings = np.isfinite(raw["value"][raw["kind"] == Kind.PATTERN]).sum()
    summary = f"{result.status.capitalize()}: {readings} readings on the {result.source} bench."
    resume = " Go on with --resume." if result.status == "stopped" else ""
    say(summary + resume)
    print(result.path)
