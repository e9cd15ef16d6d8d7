"""Simulated campaigns. They are kept as numbered datasets, since a run each would be far slower."""

import timeit
from collections.abc import Iterator
from datetime import datetime

import numpy as np

from ...analysis.exporting.sources import batch_size, time_text
from ...common.progress import Progress
from ...drivers.simulation import SimulationSettings, simulate_readings
from ...drivers.simulation.spectrum import simulated_channels
from ...storage.datasets import Batch, Header, write_dataset
from .campaign import Campaign

_SAMPLES_PER_FILE = 2000
"""Resuming relies on this number, so it is part of the format."""
_SAMPLES_TIMED = 24
_FAULTS = (
    *("drift", "source_step", "flicker", "room_drift", "room_step", "lag", "delay", "settling"),
    *("memory", "saturation", "soft_limit", "coarse", "bright_outliers", "dark_outliers"),
    *("frozen", "blocked"),
)


def simulate(campaign: Campaign, progress: Progress | None = None) -> None:
    """Write the files that are missing. The samples are the same with or without interruptions."""
    parts = _missing_parts(campaign)
    done = campaign.total - samples_left(campaign)
    info = {
        "setups": [{"plan": campaign.plan.model_dump(mode="json"), "bench": campaign.stored_bench}]
    }
    if len(channels := simulated_channels(_optics(campaign).channels)) > 1:
        info["channels"] = [channel._asdict() for channel in channels]

    def batches(samples: range) -> Iterator[Batch]:
        nonlocal done
        step = _batch_size(campaign)
        for start in range(0, len(samples), step):
            if progress:
                progress(done, campaign.total)
            some = samples[start : start + step]
            yield _simulated(campaign, some)
            done += len(some)

    for number, samples in parts.items():
        header = Header(campaign.patterns, len(samples), "W", info)
        write_dataset(campaign.folder / f"{number + 1:05d}.h5", header, batches(samples))


def samples_left(campaign: Campaign) -> int:
    return sum(map(len, _missing_parts(campaign).values()))


def seconds_per_sample(campaign: Campaign) -> float:
    """Measured on this computer. The best of a few tries, since the first also loads fonts."""
    probe = range(min(_SAMPLES_TIMED, _batch_size(campaign), campaign.total))
    return min(timeit.repeat(lambda: _simulated(campaign, probe), number=1, repeat=3)) / len(probe)


def _optics(campaign: Campaign) -> SimulationSettings:
    return SimulationSettings(**campaign.stored_bench["simulation"])


def _batch_size(campaign: Campaign) -> int:
    return batch_size(campaign.patterns, _optics(campaign).channels)


def _missing_parts(campaign: Campaign) -> dict[int, range]:
    finished, samples = campaign.finished(), range(campaign.total)
    return {
        number: samples[start : start + _SAMPLES_PER_FILE]
        for number, start in enumerate(samples[::_SAMPLES_PER_FILE])
        if number not in finished
    }


def _has_fault(optics: SimulationSettings) -> bool:
    """The settings tell at once what diagnosing each sample would take hours to."""
    usual = SimulationSettings()
    return any(abs(getattr(optics, key) or 0) > (getattr(usual, key) or 0) for key in _FAULTS)


def _simulated(campaign: Campaign, samples: range) -> Batch:
    optics = _optics(campaign)
    images, labels, names = zip(*(campaign.objects[index] for index in samples), strict=True)
    rng = np.random.default_rng([optics.seed, campaign.settings.object_seed, samples.start])
    measured = simulate_readings(campaign.patterns, np.stack(images), optics, rng)
    detector_noise = optics.photons**-0.5 if optics.photons else optics.noise
    noise = np.hypot(detector_noise, optics.jitter) if optics.snr_db is None else np.nan
    # A detector's noise is the same in all of its channels.
    level = measured.readings.mean(axis=tuple(range(1, measured.readings.ndim)))
    shared = {
        "has_truth": True,
        "notes": campaign.objects.credit,
        "source": "simulated",
        "virtual": False,
        "origin": campaign.folder.resolve().name,
        "started": time_text(datetime.now().astimezone()),
        "setup": 0,
        "verdict": "faulty" if _has_fault(optics) else "sound",
        "split": "train",
    }
    return {
        "readings": measured.readings,
        "dark": measured.dark,
        "noise": np.multiply.outer(noise * level, np.ones(measured.dark.shape[1:])),
        "truth": measured.truth.clip(0, 1).astype(np.float32),
        "label": np.array(labels),
        "object": np.array(names),
    } | {name: np.full(len(samples), value) for name, value in shared.items()}
