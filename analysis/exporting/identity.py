"""Which runs are copies of one measurement, and which show the same object."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...storage.datasets.repeats import find_repeats
from .sources import Source


def without_copies(sources: list[Source]) -> tuple[list[Source], list[Source]]:
    """Split into the longest or most repaired copy of each measurement, and the other copies."""
    kept: dict[object, Source] = {}
    for source in sorted(sources, key=lambda source: source.rows_and_repairs, reverse=True):
        kept.setdefault(source.measurement, source)
    return (
        [source for source in sources if kept[source.measurement] is source],
        [source for source in sources if kept[source.measurement] is not source],
    )


def with_repeats(sources: list[Source]) -> list[Source]:
    """Fill in the `repeats` of the anonymous runs. All sources must share a pattern set."""
    runs = [source for source in sources if source.aliases]
    anonymous = np.flatnonzero([source.is_anonymous for source in runs])
    if not len(anonymous):
        return sources
    firsts = (next(source.batches()) for source in runs)
    readings, noise = zip(*((first["readings"], first["noise"]) for first in firsts), strict=True)
    found: dict[Path, list[str]] = {source.path: [] for source in sources}
    readings, noise = np.concatenate(readings), np.concatenate(noise)
    if readings.ndim == 3:
        readings, noise = readings.sum(axis=2), np.linalg.norm(noise, axis=1)
    for run, repeat in find_repeats(readings, noise, anonymous):
        found[runs[run].path].append(runs[repeat].aliases[0])
    return [replace(source, repeats=tuple(found[source.path])) for source in sources]


def object_of_each_run(sources: Sequence[Source]) -> dict[Path, str]:
    """Runs that share a label, a truth or readings, even by way of a third run, show one object."""
    merged_into: dict[str, str] = {}

    def final_name(name: str) -> str:
        while name in merged_into:
            name = merged_into[name]
        return name

    runs = [source for source in sources if source.aliases]
    for run in runs:
        # A label makes a better name than a truth's checksum.
        names = set(map(final_name, run.aliases + run.repeats))
        best, *others = sorted(names, key=lambda name: (name.startswith("truth-"), name))
        merged_into |= dict.fromkeys(others, best)
    return {run.path: final_name(run.aliases[0]) for run in runs}
