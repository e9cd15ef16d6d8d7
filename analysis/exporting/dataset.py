"""Builds datasets from runs, campaigns and other datasets."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import SettingError
from ...common.progress import Progress
from ...reconstruction.scores import true_edges
from ...storage.datasets import Batch, Header, write_dataset
from ...storage.datasets.layout import SPLITS
from ...storage.datasets.splits import assign_splits
from ...storage.datasets.writer import check_destination
from ...storage.earlier_exports import check_replaceable
from ...storage.plain_patterns import omission
from ..method_lists import as_recipe
from ..saved import Saved
from .identity import object_of_each_run, with_repeats, without_copies
from .images import ImageColumns
from .settings import DatasetSettings
from .sources import (
    SAMPLE_COLUMNS,
    Source,
    dataset_objects,
    find_sources,
    open_source,
)
from .verdicts import name_faulty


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
    lines, warnings, start = [], [], 0
    for path, group in zip(outs, groups, strict=True):
        builder = _Builder(group, settings, objects, splits, start, report)
        write_dataset(path, builder.header, builder.batches(), force)
        count = builder.header.count
        words = [f"{path}:", _sizes(splits[start : start + count])]
        words += [omission(builder.header.patterns), name_faulty(builder.faulty), *remarks]
        if repeats := sum(bool(source.repeats) for source in group):
            words.append(f"Unlabelled runs that repeat another, and share its split: {repeats}.")
        lines.append(" ".join(filter(None, words)))
        warnings += builder.images.warnings()
        start += count
    return Saved(outs, "\n".join(lines), tuple(warnings))


def _sizes(splits: np.ndarray) -> str:
    shares = ", ".join(f"{np.sum(splits == index):,} {name}" for index, name in enumerate(SPLITS))
    return f"{len(splits):,} sample{'s' * (len(splits) != 1)} ({shares})."


def _by_pattern_set(sources: Sequence[Source], separate: bool) -> list[list[Source]]:
    groups: dict[object, list[Source]] = {}
    for source in sources:
        key = source.checksum, source.unit, source.channels, source.orientation
        groups.setdefault(key, []).append(source)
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
    if first.channels != second.channels:
        return f"{one} and {other} have different channels"
    if first.checksum == second.checksum and first.unit == second.unit:
        return f"{one} is {first.orientation} and {other} is {second.orientation}"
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
        self.faulty: list[str] = []
        """The files that have given a faulty sample so far."""
        self._patterns = patterns = sources[0].patterns()
        self.images = ImageColumns(patterns, settings)
        # Where only some sources have these, the others get a truth of zeros and even light.
        self._fill = {"truth": 0.0} if any(source.has_truth for source in sources) else {}
        self._fill |= {"flat_field": 1.0} if any(s.has_flat_field for s in sources) else {}
        self._setups: list[dict[str, Any]] = []
        for setup in (setup for source in sources for setup in source.setups):
            if setup not in self._setups:
                self._setups.append(setup)
        names = [as_recipe(method, "image").label for method in settings.methods]
        info = {
            "settings": {"methods": names} | settings.model_dump(mode="json", exclude={"methods"}),
            "images": self.images.description,
            "setups": self._setups,
        }
        if channels := sources[0].channels:
            info["channels"] = [channel._asdict() for channel in channels]
        self.header = Header(patterns, sum(s.count for s in sources), sources[0].unit, info)

    def batches(self) -> Iterator[Batch]:
        step = self.images.stack_size
        for source in self._sources:
            setups = np.array([self._setups.index(setup) for setup in source.setups], np.int64)
            is_faulty = False
            for batch in source.batches():
                is_faulty |= "faulty" in batch["verdict"]
                batch["setup"] = setups[batch["setup"]]
                if source.aliases:
                    batch["object"] = np.array([self._objects[source.path]])
                for start in range(0, len(batch["readings"]), step):
                    self._progress(self._done, len(self._splits))
                    part = {name: values[start : start + step] for name, values in batch.items()}
                    yield self._complete(part, source.path.name)
            self.faulty += [source.path.name] * is_faulty
        self._progress(self._done, len(self._splits))

    def _complete(self, batch: Batch, origin: str) -> Batch:
        size = len(batch["readings"])
        images = self.images.solve(batch, origin)
        for name in self._fill.keys() - batch.keys():
            channels = batch["readings"].shape[2:] if name == "truth" else ()
            shape = size, *channels, *self._patterns.image_shape
            batch[name] = np.full(shape, self._fill[name], np.float32)
        batch = {name: batch[name] for name in SAMPLE_COLUMNS if name in batch}
        if "truth" in batch:
            batch["edges"] = true_edges(batch["truth"]).astype(np.uint8)
        splits = np.array(SPLITS)[self._splits[self._done : self._done + size]]
        self._done += size
        return batch | images | {"split": splits}
