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
from ..preset import preset_named
from ..scanning import as_bench, start
from ..station import Station
from .campaign import Campaign
from .objects import Generators, mnist_folder
from .settings import CampaignSettings
from .simulating import simulate
from .takes import Take


def collect(
    folder: PathLike,
    *,
    bench: BenchConfig | PathLike | None = None,
    generators: Generators | None = None,
    resume: bool = False,
    ask: Callable[[str], object] = input,
    progress: Progress | None = None,
    **settings: Any,
) -> Campaign:
    """Measure many objects with one pattern set. `analysis.export` makes a dataset of them.

    Args:
        folder: Where the campaign is kept.
        bench: A bench file or its settings. By default the simulated bench, or the campaign's own.
        generators: `training.scenes.GENERATORS`, if the objects are shapes, scenes or glyphs.
        resume: Go on with the campaign in `folder`.
        ask: Is given a prompt for each real object, and returns once that is in place.
        progress: Called as `progress(done, total)`.
        settings: `preset`, `download`, and those of `CampaignSettings` and `ScanPlan`.

    Example:
        collect("keys", bench="lab.toml", labels=["key", "coin"], patterns="pink", count=256)
    """
    if resume and settings:
        raise SettingError("{resume} goes on with the campaign as it is; leave out the settings.")
    if resume:
        campaign = Campaign.open(Path(folder), generators or {})
        config = campaign.bench_to_resume_on(bench)
    else:
        config = as_bench(bench)
        campaign = new_campaign(Path(folder), config, generators or {}, progress, **settings)
        campaign.save()
    if campaign.settings.kind == "simulated":
        simulate(campaign, progress)
        return campaign
    with Station(config, load_object(preset_named(settings.get("preset")).target)) as station:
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


def new_campaign(
    folder: Path,
    bench: BenchConfig,
    generators: Generators,
    progress: Progress | None = None,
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
    unattended = "simulated" if bench.kind == "simulated" else "virtual"
    given.setdefault("kind", "real" if "labels" in given else unattended)
    if download or "source" in given:
        is_mnist = download or has_mnist(Path(given["source"]))
        given.setdefault("objects", "mnist" if is_mnist else "folder")
    settings, plan = CampaignSettings(**given), preset_named(preset).plan.replace(**changes)
    if download and settings.objects == "mnist":
        download_mnist(mnist_folder(settings.source), progress)
    return Campaign.new(folder, settings, plan, bench, generators)
