"""`ghostbench selftest`"""

import argparse
from contextlib import closing
from pathlib import Path

from .console import progress_bar, say
from .following import interrupted_by_signals


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--bench", type=Path, metavar="BENCH.toml", help="default: the simulated bench")
    add("--out", type=Path, metavar="REPORT.txt", help="default: a dated file among your benches")
    add("--force", action="store_true", help="overwrite the report")
    add("--zero", action="store_true", help="zero the power meter first, with the light off")
    add("--yes", action="store_true", help="allow all mirrors on, for a source with no shutter")


def run(args: argparse.Namespace) -> int:
    from ...acquisition.devices import save_report
    from ...acquisition.light import allow_light
    from ...acquisition.selftest import self_test, zero_detector
    from ...drivers.bench import Bench, load_bench
    from ...storage.files import check_free

    if args.out:
        check_free(args.out, args.force)
    bench = Bench(load_bench(args.bench) if args.bench else None)
    if args.yes:
        allow_light(bench)
    with interrupted_by_signals(), closing(bench):
        if args.zero:
            bench.open()
            zero_detector(bench)
        with progress_bar("Testing") as progress:
            report = self_test(bench, progress)
    print(report)
    say(f"The report is in {save_report(report, args.out, args.force)}")
    return 0 if report.passed else 1
