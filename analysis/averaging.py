"""The average of several runs of one object, as a run of its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..common.progress import Progress
from ..reconstruction import scores
from ..storage import Run, save_run
from ..storage.files import PathLike, check_new_run
from .runs import RunLike, as_list, as_run

_BEYOND_NOISE = 2.0
"""Two scans of one scene differ by 1 in this unit, give or take the error of the noise itself."""
_OF_THE_PICTURE = 0.1
"""A difference under this part of the readings' spread, as from a slight drift, does not show."""


def average(
    runs: RunLike | Iterable[RunLike],
    out: PathLike | None = None,
    *,
    force: bool = False,
    progress: Progress | None = None,
) -> Run:
    """A new run with the mean of the runs' corrected readings. The runs are left as they are.

    A run counts once for each of its repeats. A reading that any run lacks is missing, since the
    others alone would put it at another level of light. Runs that do not match are refused.

    Args:
        runs: Two or more runs, or their files, of one object with the same patterns.
        out: The .h5 file to save it in, if any.
        force: Replace a file at `out`, though never one of the runs.
        progress: Called as `progress(done, total)`.

    Example:
        solve(average(["first.h5", "second.h5"], "both.h5"))
    """
    given, loaded = as_list(runs), []
    if len(given) < 2:
        raise ValueError("An average needs at least two runs.")
    for done, one in enumerate(given):
        if progress:
            progress(done, len(given))
        _check(run := as_run(one), loaded)
        loaded.append(run)
    if out is None:
        return _mean_of(loaded)
    check_new_run(path := Path(out), force)
    if path.exists() and any(run.path and path.samefile(run.path) for run in loaded):
        raise ValueError(f"{path.name} is one of the runs; save the average under another name.")
    return save_run(_mean_of(loaded), path, force)


def _mean_of(runs: list[Run]) -> Run:
    first, passes = runs[0], np.array([passes_of(run) for run in runs])
    weights = passes / passes.sum()
    readings = sum(weight * run.readings for weight, run in zip(weights, runs, strict=True))
    darks, noises = [run.dark for run in runs], [run.noise for run in runs]
    has_dark = all(dark is not None for dark in darks)
    # One number cannot state the noise of several channels, so theirs is estimated afresh.
    has_noise = all(noise is not None for noise in noises) and not first.has_channels
    names = [_name(run) for run in runs]
    message = f"The average of {', '.join(names)}."
    event = {"row": 0, "kind": "average", "message": message, "passes": float(passes.sum())}
    mean = Run.from_readings(
        first.planned_patterns,
        readings,
        np.tensordot(weights, np.array(darks), 1) if has_dark else None,
        channels=first.channels if first.has_channels else (),
    )
    return replace(
        first,
        raw=mean.raw,
        label=f"{first.label} average".strip(),
        notes=message,
        started=mean.started,
        status="complete",
        events=(event,),
        repairs=(),
        path=None,
        given_noise=float(np.linalg.norm(weights * np.array(noises))) if has_noise else None,
    )


def passes_of(run: Run) -> float:
    """How many exposures a reading is the mean of."""
    averaged = [event["passes"] for event in run.events if event["kind"] == "average"]
    return averaged[0] if averaged else float(run.counts[run.counts > 0].mean())


def _name(run: Run) -> str:
    return run.path.name if run.path else run.label or "an unsaved run"


def _check(run: Run, earlier: list[Run]) -> None:
    if run.status == "running":
        raise ValueError(f"{_name(run)} is still being recorded; wait for its scan to end.")
    if run.frame_count > 1:
        raise ValueError(f"{_name(run)} is a video; only still scans can be averaged.")
    if not np.isfinite(run.readings).any():
        raise ValueError(f"{_name(run)} has no readings; leave it out.")
    for other in earlier:
        if other.started == run.started and other.raw.tobytes() == run.raw.tobytes():
            raise ValueError(f"{_name(other)} and {_name(run)} are one scan; give it once.")
    if earlier and (difference := next(_differences(earlier[0], run), None)):
        raise ValueError(f"{_name(earlier[0])} and {_name(run)} cannot be averaged: {difference}.")


def _differences(one: Run, other: Run) -> Iterator[str]:
    """The plainest first. Each may assume that those before it were not found."""
    for what, describe in {
        "sources": lambda run: run.source,
        "patterns": lambda run: run.planned_patterns.family,
        "sizes": lambda run: "{} x {}".format(*run.planned_patterns.image_shape),
        "numbers of readings": lambda run: f"{len(run.readings):,}",
        "units": lambda run: run.unit or "none",
        "numbers of channels": lambda run: len(run.channels),
    }.items():
        if describe(one) != describe(other):
            yield f"their {what} differ ({describe(one)} and {describe(other)})"
    if one.patterns.checksum != other.patterns.checksum:
        yield "their patterns differ, as they do with another seed, order or pairs"
    if one.has_channels and one.channels != other.channels:
        yield "their channels have other names or wavelengths"
    if not _same(one.field, other.field):
        yield "they cover different regions of the projector"
    if not _same(one.flat_field, other.flat_field):
        yield "they were not taken with the same flat field"
    if one.source == "simulated" and not _same(one.truth, other.truth):
        yield "they are of different objects"
    if times := _disagreement(one.total, other.total):
        yield f"their readings differ by {times:.0f} times the noise, so the scene has changed"


def _same(one: ArrayLike | None, other: ArrayLike | None) -> bool:
    if one is None or other is None:
        return one is other
    return np.shape(one) == np.shape(other) and np.allclose(one, other, atol=1e-6)


def _disagreement(one: Run, other: Run) -> float:
    """In units of the noise, and 0 unless it would show. A brighter or dimmer source is none."""
    if not (one.noise and other.noise):
        return 0.0
    noises = np.array([one.noise, other.noise])
    first, second = one.readings / noises[0], other.readings / noises[1]
    spreads = [scores.variation(one.patterns, part) for part in (first, second, first + second)]
    shared = (spreads[2] - spreads[0] - spreads[1]) / 2
    # Scans of one scene lie on a line, and only their noise spreads them across it.
    across, along = np.linalg.eigvalsh([[spreads[0], shared], [shared, spreads[1]]])
    shows = across > _BEYOND_NOISE**2 and across > _OF_THE_PICTURE**2 * along
    return float(np.sqrt(across)) if shows else 0.0
