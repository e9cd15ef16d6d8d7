"""A campaign and its folder. Its files tell what is finished, so it resumes after a crash."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ...common.messages import Message
from ...drivers.bench import BenchConfig
from ...reconstruction import PatternSet
from ...reconstruction.catalog import FAMILIES
from ...storage.files import PathLike, atomic_write
from ...storage.run_folders import MANIFEST, NUMBERED
from .. import ScanPlan
from ..scanning import as_bench
from .objects import Objects
from .settings import CampaignSettings

FORMAT = "ghostbench-campaign"
FORMAT_VERSION = 1
_LARGEST_MANIFEST = 2**26


@dataclass
class Campaign:
    """Many objects, measured with one pattern set. Nothing is written until `save`."""

    folder: Path
    settings: CampaignSettings
    plan: ScanPlan
    stored_bench: dict[str, Any]
    skipped: frozenset[int] = frozenset()

    @classmethod
    def new(
        cls,
        folder: Path,
        settings: CampaignSettings,
        plan: ScanPlan,
        bench: BenchConfig,
    ) -> Self:
        if (folder / MANIFEST).exists():
            text = "{path} already holds a campaign; resume it[ ({resume})], or choose a new name."
            raise FileExistsError(Message(text, path=folder))
        if folder.is_file() or (folder.exists() and any(folder.iterdir())):
            raise FileExistsError(f"{folder} already holds other files; choose a new name.")
        _check(settings, plan, bench)
        if settings.source:
            settings = settings.replace(source=settings.source.absolute())
        if plan.patterns not in FAMILIES:
            plan = plan.replace(patterns=str(Path(plan.patterns).absolute()))
        return cls(folder, settings, plan, bench.to_stored())

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise FileNotFoundError(f"{folder} is not a campaign; it has no {MANIFEST}.")
        damaged = ValueError(f"{path} is damaged or not a campaign's; restore it from a backup.")
        try:
            with path.open(encoding="utf-8-sig") as file:
                stored = json.loads(file.read(_LARGEST_MANIFEST))
            version = int(stored["format_version"])
        except ValueError, KeyError, TypeError, RecursionError:
            raise damaged from None
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has campaign format {version}, newer than this release's "
                f"{FORMAT_VERSION}; update ghostbench to resume it."
            )
        try:
            settings = CampaignSettings(**stored["settings"])
            # Up to release 0.4.0 the family was left out where it was the default, white.
            plan = ScanPlan(**{"patterns": "white"} | stored["plan"])
            bench, skipped = dict(stored["bench"]), frozenset(stored["skipped"])
            fingerprints = stored["patterns"], stored["images"]
        except ValueError, KeyError, TypeError:
            raise damaged from None
        campaign = cls(folder, settings, plan, bench, skipped)
        if fingerprints != campaign._fingerprints():
            raise ValueError(
                f"The patterns or the images of {folder} have changed since it began; "
                "put them back, or start a new campaign."
            )
        return campaign

    def save(self) -> None:
        patterns, images = self._fingerprints()
        stored = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "settings": self.settings.model_dump(mode="json"),
            "plan": self.plan.model_dump(mode="json", exclude_unset=True)
            | {"patterns": self.plan.patterns},
            "bench": self.stored_bench,
            "skipped": sorted(self.skipped),
            "patterns": patterns,
            "images": images,
        }
        with atomic_write(self.folder / MANIFEST, force=True) as temporary:
            temporary.write_text(json.dumps(stored, indent=1), encoding="utf-8")

    @cached_property
    def patterns(self) -> PatternSet:
        return self.plan.make_patterns()

    @cached_property
    def objects(self) -> Objects:
        return Objects(self.settings, self.patterns.image_shape)

    @property
    def total(self) -> int:
        return len(self.settings.labels) if self.settings.kind == "real" else self.objects.count

    def finished(self) -> dict[int, Path]:
        """The files by index. Each is an object's run, or a part of a simulated campaign."""
        matches = ((NUMBERED.fullmatch(path.name), path) for path in self.folder.glob("*.h5"))
        return {int(match[1]) - 1: path for match, path in matches if match}

    def waiting(self) -> list[int]:
        """The real or virtual objects that are neither measured nor skipped."""
        settled = self.finished().keys() | self.skipped
        return [index for index in range(self.total) if index not in settled]

    def skip(self, index: int) -> None:
        self.skipped |= {index}
        self.save()

    def check_bench(self, bench: BenchConfig) -> None:
        """Refuse another kind of bench, so that simulated and real readings are never mixed."""
        if (kind := BenchConfig(**self.stored_bench).kind) != bench.kind:
            raise ValueError(
                f"This campaign's bench is {kind} and the present one is {bench.kind}; "
                "resume it on the bench that began it."
            )

    def bench_to_resume_on(self, chosen: BenchConfig | PathLike | None) -> BenchConfig:
        """The `chosen` bench, or else the one that began the campaign. A simulation needs none."""
        if self.settings.kind == "simulated":
            return BenchConfig()
        bench = as_bench(chosen) if chosen else BenchConfig.from_stored(self.stored_bench)
        self.check_bench(bench)
        return bench

    def __repr__(self) -> str:
        objects = f"{self.total:,} {self.settings.kind} objects"
        return f"<Campaign in {self.folder}: {objects}, {repr(self.patterns).strip('<>')}>"

    def _fingerprints(self) -> tuple[str, str]:
        images = "" if self.settings.kind == "real" else self.objects.fingerprint
        return self.patterns.checksum, images


def _check(settings: CampaignSettings, plan: ScanPlan, bench: BenchConfig) -> None:
    if settings.kind == "simulated" and (channels := bench.simulation.channels) > 1:
        raise ValueError(
            f"A simulated campaign is grey, and this bench has {channels} channels; "
            "choose the kind virtual or real."
        )
    if settings.kind == "real" and not settings.labels:
        raise ValueError("A campaign of real objects needs their labels; give at least one.")
    if settings.kind != "real" and (settings.labels or settings.truth):
        raise ValueError("Labels and a measured truth are for real objects; choose that kind.")
    if settings.kind == "simulated" and plan.repeats * plan.frames > 1:
        raise ValueError(
            "A simulated campaign reads each pattern once; set repeats and frames to 1."
        )
