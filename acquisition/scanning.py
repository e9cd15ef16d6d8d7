"""Starting, naming and resuming scans, for the window, the commands and scripts alike."""

import re
from concurrent.futures import Future
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from ..common.errors import SettingError
from ..drivers.bench import BenchConfig, load_bench
from ..storage import Run, summarize_run
from ..storage.files import PathLike, safe_name
from ..storage.home import folder
from ..storage.run_file import RunSummary
from . import Scan, ScanPlan, Station

_RECENT_RUNS = 20


def next_run_path(label: str = "", directory: Path | None = None) -> Path:
    """A name such as 2027-01-02_nupt_003.h5, numbered after the day's other runs."""
    directory = directory or folder("runs")
    today = date.today().isoformat()
    numbers = (re.search(r"_(\d{3,9})$", path.stem) for path in directory.glob(f"{today}_*.h5"))
    number = 1 + max((int(found[1]) for found in numbers if found), default=0)
    return directory / f"{today}_{safe_name(label) or 'scan'}_{number:03d}.h5"


def new_scan(station: Station, plan: ScanPlan, path: Path, **options: Any) -> Scan:
    """A scan that uses what the set-up tools found. `options` are those of `Scan`."""
    setup = station.setup
    return Scan(setup.apply(plan), path, flat_field=setup.flat_field, **options)


def start(station: Station, scan: Scan) -> Future[Run]:
    """Run the scan on the station's thread. Closing the station stops it and keeps its readings."""
    return station.submit(scan.run, interrupt=scan.stop)


def as_bench(bench: BenchConfig | PathLike | None) -> BenchConfig:
    """A bench's settings, from those or from its file. None is the simulated bench."""
    if isinstance(bench, BenchConfig):
        return bench
    return load_bench(Path(bench)) if bench else BenchConfig()


def bench_of(run: Run) -> BenchConfig:
    """The bench that took a run.

    A run file may come from anyone, so a bench that loads code or sends commands of its own is
    accepted only if it equals one of the user's bench files.
    """
    stored = run.instruments.get("config")
    if not isinstance(stored, dict):
        text = "{path} does not say which bench took it; choose one[ ({bench})]."
        raise SettingError(text, path=run.path)
    for path in folder("benches").glob("*.toml"):
        with suppress(OSError, ValueError):
            if (config := load_bench(path)).to_stored() == stored:
                return config
    return BenchConfig.from_stored(stored)


def plan_of(run: Run) -> ScanPlan:
    """The settings that take another scan like this one."""
    if run.source == "imported":
        raise ValueError("This run was imported, so it holds no settings to scan with.")
    plan = ScanPlan(**run.plan)
    # A default that counts as given would override a file of patterns that is chosen later.
    return ScanPlan(**plan.model_dump(exclude_defaults=True))


def interrupted_runs(directory: Path | None = None) -> list[RunSummary]:
    """Recent scans that a crash, an unplug or a full disk cut short, the latest first."""
    dated = []
    for path in (directory or folder("runs")).glob("*.h5"):
        with suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    found = []
    for _, path in sorted(dated, reverse=True)[:_RECENT_RUNS]:
        with suppress(OSError, ValueError):
            summary = summarize_run(path)
            if summary.status in ("interrupted", "failed"):
                found.append(summary)
    return found
