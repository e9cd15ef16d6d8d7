"""A whole campaign in one call."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...common.errors import SettingError
from ...common.progress import Progress
from ...drivers.bench import BenchConfig
from ...storage.datasets.formats import SUFFIXES
from ...storage.files import PathLike
from ...storage.mnist import download_mnist, has_mnist
from ...storage.targets import load_object
from ..kept_setup import load_setup
from ..preset import preset_named
from ..scanning import as_bench, start
from ..setup import Setup
from ..station import Station
from .campaign import Campaign
from .objects import mnist_folder
from .settings import CampaignSettings
from .simulating import simulate
from .takes import Take


def collect(
    folder: PathLike,
    *,
    bench: BenchConfig | PathLike | None = None,
    resume: bool = False,
    ask: Callable[[str], object] = input,
    progress: Progress | None = None,
    **settings: Any,
) -> Campaign:
    """Measure many objects with one pattern set. `analysis.export` makes a dataset of them.

    Args:
        folder: Where the campaign is kept.
        bench: A bench file or its settings. By default the simulated bench, or the campaign's own.
        resume: Go on with the campaign in `folder`.
        ask: Is given a prompt for each real object, and returns once that is in place.
        progress: Called as `progress(done, total)`.
        settings: `preset`, `download`, and those of `CampaignSettings` and `ScanPlan`.

    Example:
        collect("keys", bench="lab.toml", labels=["key", "coin"], patterns="pink", count=256)
    """
    if resume and settings:
        raise SettingError("{resume} goes on with the campaign as it is; leave out the settings.")
    file = None if isinstance(bench, BenchConfig) else bench
    if resume:
        campaign = Campaign.open(Path(folder))
        config = campaign.bench_to_resume_on(bench)
        setup = load_setup(config, file)
    else:
        config = preset_named(settings.get("preset")).on(as_bench(bench))
        setup = load_setup(config, file)
        campaign = new_campaign(Path(folder), config, progress, setup, **settings)
        campaign.save()
    if campaign.settings.kind == "simulated":
        simulate(campaign, progress)
        return campaign
    with station_for(config, setup, settings.get("preset")) as station:
        waiting = campaign.waiting()
        for done, index in enumerate(waiting, campaign.total - len(waiting)):
            if progress:
                progress(done, campaign.total)
            if campaign.settings.kind == "real":
                ask(f"Place {campaign.settings.labels[index]}, then press Enter. ")
            take = Take(campaign, index, station)
            for scan in take.scans:
                start(station, scan).result()
            take.keep()
    return campaign


def station_for(bench: BenchConfig, setup: Setup, preset: str | None) -> Station:
    """Unless the bench is real, the preset's object stands for any that no target is named for."""
    target, channels = preset_named(preset).target, bench.simulation.channels
    station = Station(bench, None if bench.kind == "real" else load_object(target, channels))
    station.setup = setup
    return station


def new_campaign(
    folder: Path,
    bench: BenchConfig,
    progress: Progress | None = None,
    setup: Setup | None = None,
    *,
    preset: str | None = None,
    download: bool = False,
    **changes: Any,
) -> Campaign:
    """A campaign that is not saved yet. Its kind and objects follow from the other settings."""
    if folder.suffix.lower() in filter(None, SUFFIXES.values()):
        raise ValueError(
            f"A campaign is a folder; collect into {folder.with_suffix('')}, "
            f"then export that as {folder.name}."
        )
    given = {name: changes.pop(name) for name in CampaignSettings.model_fields if name in changes}
    if "count" in changes and "ratio" in changes:
        raise SettingError("Give {count} or {ratio}, not both.")
    # A simulation in bulk is grey, so channels need a scan for each object.
    in_bulk = bench.kind == "simulated" and bench.simulation.channels == 1
    unattended = "simulated" if in_bulk else "virtual"
    given.setdefault("kind", "real" if "labels" in given else unattended)
    if download or "source" in given:
        is_mnist = download or has_mnist(Path(given["source"]))
        given.setdefault("objects", "mnist" if is_mnist else "folder")
    settings, plan = CampaignSettings(**given), preset_named(preset).plan.replace(**changes)
    if download and settings.objects == "mnist":
        download_mnist(mnist_folder(settings.source), progress)
    return Campaign.new(folder, settings, setup.apply(plan) if setup else plan, bench)
