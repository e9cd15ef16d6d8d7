"""The runs and datasets that samples come from. Their readings are loaded only when needed."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...drivers.protocols import Channel
from ...reconstruction import Orientation, PatternSet
from ...reconstruction.orientation import AS_PROJECTED
from ...reconstruction.patterns.turned import as_projected, turned
from ...storage.datasets import Batch, open_dataset
from ...storage.datasets.formats import is_dataset
from ...storage.run_file import load_run, summarize_run
from ...storage.run_folders import find_runs
from ...storage.run_format import open_run
from ..solver import Measured
from .verdicts import UNKNOWN, shared_patterns, verdict_of

BATCH_PIXELS = 2**20
_FIRST_ROWS = 16
SAMPLE_COLUMNS = (
    *("readings", "dark", "noise", "flat_field", "truth", "has_truth", "label", "object"),
    *("notes", "source", "virtual", "origin", "started", "setup", "verdict"),
)


@dataclass(frozen=True)
class Source:
    path: Path
    checksum: str
    outline: str
    """The patterns, in words."""
    unit: str
    count: int
    has_truth: bool
    has_flat_field: bool
    setups: list[dict[str, Any]]
    """Plans and benches, which the `setup` column points into."""
    aliases: tuple[str, ...]
    """Names for a run's object, from its label and its truth. Empty for a dataset."""
    patterns: Callable[[], PatternSet]
    batches: Callable[[], Iterator[Batch]]
    measurement: object = field(default_factory=object)
    """Equal for copies of one run, whatever their names and repairs."""
    rows_and_repairs: tuple[int, int] = (0, 0)
    is_anonymous: bool = False
    """The run has no truth, and no label other than the name of the file it was imported from."""
    repeats: tuple[str, ...] = ()
    """An alias of each run that has the same readings as this anonymous one."""
    channels: tuple[Channel, ...] = ()
    """Empty if a reading is one number."""
    orientation: Orientation = AS_PROJECTED
    """`patterns` and the images in `batches` are turned by it; `checksum` is from before."""


def find_sources(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the runs and campaigns in it."""
    found: dict[Path, Path] = {}
    for path in paths:
        files = (
            find_runs(path, with_parts=True) if path.is_dir() and not is_dataset(path) else [path]
        )
        if not files:
            raise ValueError(f"{path} holds no runs; name run files, or a campaign's folder.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def open_source(path: Path) -> Source:
    return _dataset_source(path) if is_dataset(path) else _run_source(path)


def _run_source(path: Path) -> Source:
    summary = summarize_run(path)
    with open_run(path) as reader:
        fields, images, repairs = reader.record(), reader.images(), len(reader.repairs())
    # Copies of a scan are known by their first values, since one may have been resumed.
    # Different imports can share those, so all of an import's values count.
    values = fields["raw"]["value"][: None if summary.source == "imported" else _FIRST_ROWS]
    if summary.status == "running":
        raise ValueError(f"{path} is still being recorded; export it when its scan has ended.")
    imported_from = Path(summary.plan.get("import", {}).get("file", ""))
    is_labelled = summary.label.strip() not in ("", imported_from.stem)
    if summary.object_id:
        aliases = [summary.object_id]
    else:
        aliases = [" ".join(summary.label.casefold().split())] if summary.label.strip() else []
        if (truth := images.get("truth")) is not None:
            aliases.append(f"truth-{hashlib.sha256(truth.tobytes()).hexdigest()[:16]}")
    return Source(
        path=path,
        checksum=summary.checksum,
        outline=_outline(summary.family, (summary.planned, *summary.image_shape)),
        unit=fields["unit"],
        count=summary.frame_count if summary.measured else 0,
        has_truth=summary.has_truth,
        has_flat_field="flat_field" in images,
        setups=[{"plan": summary.plan, "bench": fields["instruments"].get("config")}],
        aliases=tuple(aliases or [f"{path.stem}-{summary.started.isoformat()}"]),
        patterns=lambda: turned(shared_patterns(load_run(path)), fields["orientation"]),
        batches=partial(_run_batches, path),
        measurement=(summary.checksum, summary.started, hashlib.sha256(values.tobytes()).digest()),
        rows_and_repairs=(len(fields["raw"]), repairs),
        is_anonymous=not (summary.object_id or is_labelled or summary.has_truth),
        channels=summary.channels if len(summary.channels) > 1 else (),
        orientation=fields["orientation"],
    )


def _run_batches(path: Path) -> Iterator[Batch]:
    """A sample per video frame. Readings that a stopped scan did not reach are missing."""
    run = load_run(path)
    verdict = verdict_of(run)
    for frame in map(run.frame, range(run.frame_count)):
        channels = frame.readings.shape[1:]
        readings = np.full((len(run.planned_patterns), *channels), np.nan)
        readings[: len(frame.readings)] = frame.readings
        sample = {
            "readings": readings,
            # An unknown level becomes NaN.
            "dark": np.full(channels, frame.dark, float),
            "noise": np.full(channels, frame.noise, float),
            "block_noise": np.array(Measured.of(frame).block_noise, float),
            "has_truth": run.truth is not None,
            "label": run.label,
            "notes": run.notes,
            "source": run.source,
            "virtual": run.virtual,
            "origin": path.name.encode(errors="replace").decode(),
            "started": time_text(run.started),
            "setup": 0,
            "verdict": verdict,
        }
        if (truth := run.turned_truth) is not None:
            sample["truth"] = np.full((*channels, *truth.shape[-2:]), truth, np.float32)
        if run.flat_field is not None:
            sample["flat_field"] = run.orientation.apply(run.flat_field).astype(np.float32)
        yield {name: np.array([value]) for name, value in sample.items()}


def _dataset_source(path: Path) -> Source:
    with open_dataset(path) as dataset:
        projected, orientation = as_projected(dataset.patterns)
        return Source(
            path=path,
            checksum=projected.checksum,
            outline=_outline(projected.family, projected.shape),
            unit=dataset.unit,
            count=len(dataset),
            has_truth="truth" in dataset.columns,
            has_flat_field="flat_field" in dataset.columns,
            setups=dataset.info["setups"],
            aliases=(),
            patterns=partial(_dataset_patterns, path),
            batches=partial(_dataset_batches, path),
            channels=tuple(Channel(**one) for one in dataset.info.get("channels", ())),
            orientation=orientation,
        )


def _dataset_patterns(path: Path) -> PatternSet:
    with open_dataset(path) as dataset:
        return dataset.patterns


def _dataset_batches(path: Path) -> Iterator[Batch]:
    with open_dataset(path) as dataset:
        names = [name for name in SAMPLE_COLUMNS if name in dataset.columns]
        channels = len(dataset.info.get("channels", ())) or 1
        step = batch_size(dataset.patterns, channels)
        for start in range(0, len(dataset), step):
            batch = {name: dataset.read(name, start, start + step) for name in names}
            yield {"verdict": np.full(len(batch["readings"]), UNKNOWN)} | batch


def dataset_objects(path: Path) -> list[str]:
    with open_dataset(path) as dataset:
        return dataset.read("object").tolist()


def batch_size(patterns: PatternSet, channels: int) -> int:
    """Samples that are handled together: enough for quick matrix products, in a few megabytes."""
    count, rows, columns = patterns.shape
    return max(1, BATCH_PIXELS // (channels * max(rows * columns, count)))


def time_text(time: datetime) -> str:
    # Table readers take whole seconds for a time and fractions for text; all rows must agree.
    return time.isoformat(timespec="microseconds")


def _outline(family: str, shape: tuple[int, ...]) -> str:
    return f"{shape[0]} {family} patterns of {shape[1]} x {shape[2]}"
