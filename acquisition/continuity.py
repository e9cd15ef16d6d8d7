"""Before a scan goes on: are the bench, the light and the scene what they were?"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..reconstruction.bench_model.repairs import Repair, apply_repairs, shifted
from ..storage.channels import describe_channels
from ..storage.exposures import Kind, usable_values
from .light import Checkpoint, read_level
from .sampler import Sampler
from .schedule import BLOCK, REFERENCE_INTERVAL, pictures

if TYPE_CHECKING:
    from ..storage import Run

_LIGHT_TOLERANCE = 0.1
"""The new segment's own dark and all-on readings take out a smaller change."""
_REPLAYED = 40


def check_same_bench(run: Run, sampler: Sampler) -> None:
    bench = sampler.bench
    field = bench.projector.field(sampler.shape, sampler.region)
    # Channels have their own units, which are compared with them.
    if run.source != bench.kind or (run.unit != bench.detector.unit and not run.has_channels):
        raise ValueError(
            f"This run is {run.source} and in {run.unit}, but this bench is {bench.kind} and "
            f"reads {bench.detector.unit}; resume it on the bench that began it."
        )
    if run.field and not np.allclose(run.field, field, atol=1e-6):
        raise ValueError(
            "This bench puts the patterns elsewhere than the run did; restore its field settings."
        )


def check_same_channels(run: Run, sampler: Sampler) -> None:
    # A run of an earlier release did not name its single channel.
    if (run.has_channels or len(sampler.sum.channels) > 1) and run.channels != sampler.sum.channels:
        raise ValueError(
            f"This run has {describe_channels(run.channels)}, which are not this detector's "
            f"{describe_channels(sampler.sum.channels)}; restore the detector's settings."
        )


def lasting_repairs(run: Run, sampler: Sampler, checkpoint: Checkpoint) -> tuple[Repair, ...]:
    """A slip happened once, so its repair ends here. That of a lag goes on while it lasts."""

    def ends(repair: Repair) -> bool:
        if not repair.shift or repair.stop is not None:
            return False
        return repair.start > 0 or not _lags_by(repair.shift, sampler, checkpoint)

    return tuple(replace(r, stop=len(run.raw)) if ends(r) else r for r in run.repairs)


def what_changed(
    run: Run, repairs: tuple[Repair, ...], sampler: Sampler, checkpoint: Checkpoint
) -> str | None:
    """A sentence with the evidence, or None if the old and new readings belong together."""
    if not len(run.pattern_rows):
        return None
    light_change = _light_change(run, sampler, checkpoint)
    return light_change or _scene_change(run, repairs, sampler, checkpoint)


def recorded_rows(run: Run) -> np.ndarray:
    """For each row, the one in which its light was recorded; NaN if a lag pushed it out."""
    moves = [
        Repair(r.kind, r.shift, r.start, stop=r.stop)
        for r in (*run.repairs, *run.corrected.repairs)
    ]
    return apply_repairs(np.arange(len(run.raw)), moves, run.raw["segment"])


def _lags_by(shift: int, sampler: Sampler, checkpoint: Checkpoint) -> bool:
    """Blinks the whole field, which tells even under much noise or with a moving object."""
    levels = np.random.default_rng(0).integers(0, 2, _REPLAYED).astype(np.float32)
    shown = np.broadcast_to(levels[:, None, None], (len(levels), *sampler.shape))
    values = sampler.measure(shown, lambda *_: checkpoint())[:, 0]
    moved = shifted(np.arange(len(values)), values, shift, 0, None)
    good = np.isfinite(values) & np.isfinite(moved)
    return _misfit(moved[good], levels[good]) < _misfit(values[good], levels[good])


def _light_change(run: Run, sampler: Sampler, checkpoint: Checkpoint) -> str | None:
    on, off = (read_level(sampler, level, checkpoint, BLOCK)[:, 0] for level in (1, 0))
    dark = _latest_block(run, Kind.DARK)
    before = _latest_all_on(run) - dark
    contrast = on.mean() - off.mean()
    allowed = _LIGHT_TOLERANCE * abs(before) + 3 * on.std()
    if abs(off.mean() - dark) > allowed:
        return (
            f"The dark level has gone from {dark:.3g} to {off.mean():.3g} {run.unit} since the "
            "last reading, so the room light or the detector has changed."
        )
    if abs(contrast - before) > allowed:
        return (
            f"The all-on reading has changed by {100 * (contrast / before - 1):+.0f} % since "
            "the last one, so the light or the object has changed."
        )
    return None


def _latest_block(run: Run, kind: Kind) -> float:
    values = usable_values(run.exposures[run.raw["kind"] == kind])
    values = values[np.isfinite(values)][-BLOCK:]
    return float(np.median(values)) if len(values) else np.nan


def _latest_all_on(run: Run) -> float:
    recent = run.exposures[-(2 * REFERENCE_INTERVAL + BLOCK) :]
    recent = recent[np.isfinite(usable_values(recent))]
    if Kind.REFERENCE in recent["kind"][: -BLOCK // 2]:
        # With a lag the reference's light lands in a later row, but it is still the brightest.
        return float(np.fmax.reduce(usable_values(recent)))
    return _latest_block(run, Kind.ALL_ON)


def _scene_change(
    run: Run, repairs: tuple[Repair, ...], sampler: Sampler, checkpoint: Checkpoint
) -> str | None:
    """Replays the first patterns, which are the coarsest, twice; the two show the noise."""
    segments = run.raw["segment"]
    rows = np.arange(run.pattern_rows[0], len(segments))[:_REPLAYED]
    rows = rows[segments[rows] == segments[rows[0]]]
    shown = pictures(run.raw[rows], run.planned_patterns)
    replays = [sampler.measure(shown, lambda *_: checkpoint())[:, 0] for _ in range(2)]
    # A lag that lasts is in the replays too.
    ended = [repair for repair in repairs if repair.stop is not None]
    earlier = apply_repairs(usable_values(run.exposures), ended, segments)[rows]
    # The first few may hold the light of whatever was shown before them.
    values = np.array([earlier, run.corrected.values[rows], *replays])[:, BLOCK // 2 :]
    old, in_step, new, again = values[:, np.isfinite(values).all(axis=0)]
    if len(old) < BLOCK:
        return None
    change, noise = min(_misfit(old, new), _misfit(in_step, new)), _misfit(again, new)
    spread = np.median(np.abs(old - np.median(old)))
    if change > 3 * noise + 0.1 * spread + 1e-6 * np.abs(old).max():
        return (
            "The first patterns no longer give the readings that they gave, "
            "so the object or the optics have moved."
        )
    return None


def _misfit(values: np.ndarray, model: np.ndarray) -> float:
    """What an offset and a steadily changing gain leave unexplained."""
    model = model / (np.abs(model).max() or 1)
    terms = np.column_stack([np.ones(len(model)), model, model * np.linspace(-1, 1, len(model))])
    return float((values - terms @ np.linalg.lstsq(terms, values)[0]).std())
