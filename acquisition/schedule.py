"""The order of a scan's exposures.

    8 dark, 8 all-on | 24 patterns, dark, 24 patterns, all-on, ... | 8 all-on, 8 dark

The blocks at the ends give the two levels and their noise; the steps between them give the lag and
the detector's memory. The single exposures among the patterns, dark and all-on by turns, are the
references:

- Room light moves both kinds alike, and the source moves only the all-on ones.
- A pattern passes about half the light, so each reference lies far from its neighbours. A frozen
  projector gives the same reading for both kinds, and a blocked beam reads dark for both. Any 48
  patterns hold one of each.
- A slow detector carries part of the pattern before into a reference, which then falls short of
  its block's level.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..storage.exposures import Kind, is_dark
from .plan import ScanPlan

if TYPE_CHECKING:
    from ..reconstruction import PatternSet

BLOCK = 8
"""Dark readings, and all-on ones, at each end. Their median survives a lag of three."""
REFERENCE_INTERVAL = 24
"""Costs 4.2 % more time, and never splits a pair, a phase-step group or a shifted group."""
REFERENCE_TURNS = Kind.DARK_REFERENCE, Kind.REFERENCE
_CACHED_PIXELS = 2**16
_HELD_PIXELS = 2**25
STEP = np.dtype([("kind", "u1"), ("pattern", "i4"), ("frame", "i4")])


def _reference_count(plan: ScanPlan, readings: int) -> int:
    # In a video the all-on reading follows the object, so it says nothing about the source.
    wanted = plan.references and plan.frames == 1
    return max(readings - 1, 0) // REFERENCE_INTERVAL if wanted else 0


def exposure_count(plan: ScanPlan, readings: int) -> int:
    """Exposures in a scan that goes smoothly."""
    return readings + _reference_count(plan, readings) + 4 * BLOCK


def blocks(*kinds: Kind, length: int = BLOCK) -> np.ndarray:
    return np.array([(kind, -1, 0) for kind in kinds for _ in range(length)], STEP)


def remaining_steps(plan: ScanPlan, count: int, taken: np.ndarray | None = None) -> np.ndarray:
    """The patterns and references that the exposure table `taken` still lacks."""
    have = np.zeros(plan.frames * count, np.int32)
    if taken is not None:
        rows = taken[taken["kind"] == Kind.PATTERN]
        if plan.frames == 1:
            np.add.at(have, rows["pattern"][np.isfinite(rows["value"])], 1)
        else:
            # What a frame that was begun lacks stays missing: the object has moved on.
            have[: (int(rows["frame"].max(initial=-1)) + 1) * count] = plan.repeats
    repeat = np.arange(plan.repeats)[:, None]
    frame, _, pattern = np.nonzero(have.reshape(plan.frames, 1, count) <= repeat)

    steps = np.zeros(len(pattern), STEP)
    steps["kind"], steps["pattern"], steps["frame"] = Kind.PATTERN, pattern, frame
    after = REFERENCE_INTERVAL * np.arange(1, _reference_count(plan, len(steps)) + 1)
    turns = np.array([(kind, -1, 0) for kind in REFERENCE_TURNS], STEP)
    return np.insert(steps, after, np.resize(turns, len(after)))


def pictures(steps: np.ndarray, patterns: PatternSet) -> np.ndarray:
    """What the projector shows for each step. A table of exposures serves as `steps` too."""
    kinds, indices = steps["kind"], np.maximum(steps["pattern"], 0)
    shown = np.empty((len(steps), *patterns.image_shape), np.float32)
    # Making a few at a time keeps a transform's work in the processor's cache.
    few = max(_CACHED_PIXELS // shown[0].size, 1)
    for start in range(0, len(steps), few):
        shown[start : start + few] = patterns.take(indices[start : start + few])
    if (plain := kinds != int(Kind.PATTERN)).any():
        shown[plain] = ~is_dark(kinds[plain])[:, None, None]
    return shown


def held_pictures(patterns: PatternSet) -> Callable[[np.ndarray], np.ndarray]:
    """Like `pictures`, but made once if they fit, and as bytes if binary, for triggered speed."""
    if math.prod(patterns.shape) > _HELD_PIXELS:
        return lambda steps: pictures(steps, patterns)
    every = np.zeros(len(patterns) + 2, STEP)
    every["pattern"][:-2] = np.arange(len(patterns))
    every["kind"][-2:] = Kind.DARK, Kind.ALL_ON
    held = pictures(every, patterns)
    if np.array_equal(binary := held.astype(np.uint8), held):
        held = binary
    # The other kinds have pattern -1, which picks the all-on picture.
    return lambda steps: held[np.where(is_dark(steps["kind"]), -2, steps["pattern"])]
