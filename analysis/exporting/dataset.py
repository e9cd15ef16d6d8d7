"""Builds datasets from runs, campaigns and other datasets."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.progress import Progress
from ...reconstruction import PatternSet, Reconstructor
from ...reconstruction.registry import find_method, share_settings
from ...reconstruction.sampling import count_at_ratio
from ...reconstruction.scores import true_edges
from ...storage.datasets import Batch, Header, write_dataset
from ...storage.datasets.layout import SPLITS
from ...storage.datasets.splits import assign_splits
from ...storage.datasets.writer import check_destination
from ...storage.earlier_exports import check_replaceable
from ...storage.plain_patterns import omission
from ..saved import Saved
from .identity import object_of_each_run, with_repeats, without_copies
from .settings import DatasetSettings
from .sources import (
    SAMPLE_COLUMNS,
    Source,
    dataset_objects,
    find_sources,
    open_source,
)

_MOST_AT_ONCE = {"gi": 256, "dgi": 256, "ngi": 256}
"""Other methods take long enough that progress and Cancel need a say after each few samples."""
_FEW = 8


def export_dataset(
    paths: list[Path], out: Path, settings: DatasetSettings, force: bool, progress: Progress | None
) -> Saved:
    """Write one dataset or, with `settings.separate`, one for each pattern set."""
    report = progress or (lambda done, total: None)
    if not settings.separate:
        check_destination(out, force)
    files = find_sources(paths)
    sources = []
    for file in files:
        report(0, 0)
        sources.append(open_source(file))
    empty = [source for source in sources if not source.count]
    sources, copies = without_copies([source for source in sources if source.count])
    left_out = {"having no readings": empty, "a copy that is as long or longer": copies}
    remarks = [
        f"Left out for {reason}: {', '.join(source.path.name for source in which)}."
        for reason, which in left_out.items()
        if which
    ]
    groups = _by_pattern_set(sources, settings.separate)
    numbered = [out.with_stem(f"{out.stem}_{number + 1}") for number in range(len(groups))]
    outs = numbered if settings.separate else [out]
    for path in outs:
        check_destination(path, force)
        if any(file.resolve().is_relative_to(path.resolve()) for file in files):
            raise ValueError(f"{path} is among the files to export; choose another name.")
        check_replaceable(path)

    groups = [with_repeats(group) for group in groups]
    # One draw for all groups, so that an object has the same split under every pattern set.
    sources = [source for group in groups for source in group]
    objects = object_of_each_run(sources)
    names = chain.from_iterable(
        [objects[source.path]] * source.count if source.aliases else dataset_objects(source.path)
        for source in sources
    )
    splits = assign_splits(names, settings.validation, settings.test, settings.seed)
    lines, start = [], 0
    for path, group in zip(outs, groups, strict=True):
        builder = _Builder(group, settings, objects, splits, start, report)
        write_dataset(path, builder.header, builder.batches(), force)
        count = builder.header.count
        words = [f"{path}:", _sizes(splits[start : start + count])]
        words += [omission(builder.header.patterns), *remarks]
        if repeats := sum(bool(source.repeats) for source in group):
            words.append(f"Unlabelled runs that repeat another, and share its split: {repeats}.")
        lines.append(" ".join(filter(None, words)))
        start += count
    return Saved(outs, "\n".join(lines))


def _sizes(splits: np.ndarray) -> str:
    shares = ", ".join(f"{np.sum(splits == index):,} {name}" for index, name in enumerate(SPLITS))
    return f"{len(splits):,} sample{'s' * (len(splits) != 1)} ({shares})."


def _by_pattern_set(sources: Sequence[Source], separate: bool) -> list[list[Source]]:
    groups: dict[tuple[str, str], list[Source]] = {}
    for source in sources:
        groups.setdefault((source.checksum, source.unit), []).append(source)
    if not groups:
        raise ValueError("These runs have no readings; choose others.")
    if len(groups) > 1 and not separate:
        first, second = (group[0] for group in list(groups.values())[:2])
        raise SettingError(
            "A dataset has one pattern set and one unit, but {difference}; "
            "choose runs that match, or use {separate} for one dataset per pattern set.",
            difference=_difference(first, second),
        )
    return list(groups.values())


def _difference(first: Source, second: Source) -> str:
    one, other = first.path.name, second.path.name
    if first.checksum == second.checksum:
        return f"{one} is in {first.unit or 'no unit'} and {other} in {second.unit or 'no unit'}"
    if first.outline == second.outline:
        return f"{one} and {other} have different sets of {first.outline}"
    return f"{one} has {first.outline} and {other} has {second.outline}"


class _Builder:
    """Adds images, edges and splits to the samples of sources that share a pattern set.

    `splits` covers the whole export; these sources' samples begin at `start`.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        settings: DatasetSettings,
        objects: dict[Path, str],
        splits: np.ndarray,
        start: int,
        progress: Progress,
    ) -> None:
        self._sources, self._objects, self._splits = sources, objects, splits
        self._done, self._progress = start, progress
        self._patterns = patterns = sources[0].patterns()
        self._has_truth = any(source.has_truth for source in sources)
        self._images = _image_columns(patterns, settings)
        weights = share_settings(map(find_method, settings.methods), {"weights": settings.weights})
        self._solvers = {
            method: Reconstructor(patterns, method, **share)
            for method, share in zip(settings.methods, weights, strict=True)
        }
        self._setups: list[dict[str, Any]] = []
        for setup in (setup for source in sources for setup in source.setups):
            if setup not in self._setups:
                self._setups.append(setup)
        info = {
            "settings": settings.model_dump(mode="json"),
            "images": {name: {"method": m, "readings": n} for name, (m, n) in self._images.items()},
            "setups": self._setups,
        }
        self.header = Header(patterns, sum(s.count for s in sources), sources[0].unit, info)

    def batches(self) -> Iterator[Batch]:
        step = min((_MOST_AT_ONCE.get(method, _FEW) for method in self._solvers), default=256)
        for source in self._sources:
            setups = np.array([self._setups.index(setup) for setup in source.setups], np.int64)
            for batch in source.batches():
                batch["setup"] = setups[batch["setup"]]
                if source.aliases:
                    batch["object"] = np.array([self._objects[source.path]])
                for start in range(0, len(batch["readings"]), step):
                    self._progress(self._done, len(self._splits))
                    part = {name: values[start : start + step] for name, values in batch.items()}
                    try:
                        completed = self._complete(part)
                    except ValueError as error:
                        raise ValueError(f"{source.path.name}: {error}") from error
                    yield completed
        self._progress(self._done, len(self._splits))

    def _complete(self, batch: Batch) -> Batch:
        size = len(batch["readings"])
        if self._has_truth and "truth" not in batch:
            batch["truth"] = np.zeros((size, *self._patterns.image_shape), np.float32)
        batch = {name: batch[name] for name in SAMPLE_COLUMNS if name in batch}
        if self._has_truth:
            batch["edges"] = true_edges(batch["truth"]).astype(np.uint8)
        for name, (method, count) in self._images.items():
            images = self._solvers[method].solve_stack(
                batch["readings"][:, :count], batch["dark"], batch["noise"]
            )
            batch[name] = images.astype(np.float32)
        batch["split"] = np.array(SPLITS)[self._splits[self._done : self._done + size]]
        self._done += size
        return batch


def _image_columns(patterns: PatternSet, settings: DatasetSettings) -> dict[str, tuple[str, int]]:
    """Each reconstruction's column, with its method and the readings that it uses."""
    if not settings.ratios:
        return {f"image_{method}": (method, len(patterns)) for method in settings.methods}
    shape = patterns.image_shape
    counts = [count_at_ratio(ratio, shape, patterns.pairs) for ratio in settings.ratios]
    if max(counts) > len(patterns):
        pixels = shape[0] * shape[1]
        raise ValueError(
            f"A ratio of {max(settings.ratios):g} needs {max(counts)} readings and these runs have "
            f"{len(patterns)}; give ratios as fractions, up to {len(patterns) / pixels:.4g}."
        )
    return {f"image_{method}_{n}": (method, n) for method in settings.methods for n in counts}
