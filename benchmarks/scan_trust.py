"""Scans on a drifting source."""

import tempfile
from pathlib import Path

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import SimulationSettings
from ghostbench.reconstruction import reconstruct
from ghostbench.reconstruction.scores import psnr
from ghostbench.storage.targets import load_object

OBJECTS = ("nupt", "box", "phantom", "camera", "astronaut")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_drift(Path(folder, "drift.h5"))


def print_drift(path: Path) -> None:
    print("## A default scan with 20 % drift\n")
    print("PSNR lost against the same scan with no drift, at the scan's mean light level.")
    print(f"Mean / worst over {len(OBJECTS)} objects, with the light rising and falling.\n")
    print("| Patterns | Noise | Target | With references (default) | Without |")
    print("|---|---|---|---|---|")
    for family in ("multiscale", "white", "pink"):
        for noise in (0.002, 0.01):
            lost = [
                _lost(family, name, SimulationSettings(noise=noise, drift=drift, seed=seed), path)
                for seed, name in enumerate(OBJECTS)
                for drift in (0.2, -0.2)
            ]
            cells = (
                f"{column.mean():.2f} / {column.max():.2f} dB" for column in np.transpose(lost)
            )
            print(f"| {family} | {noise:.1%} | 1 dB | {' | '.join(cells)} |")


def _lost(family: str, name: str, drifting: SimulationSettings, path: Path) -> list[float]:
    plan = ScanPlan(patterns=family)
    # The simulated noise is relative to the light at the start, not to the scan's mean light.
    steady = drifting.replace(drift=0, noise=drifting.noise / (1 + drifting.drift / 2))
    best = _psnr(plan, name, steady, path)
    return [best - _psnr(plan.replace(references=on), name, drifting, path) for on in (True, False)]


def _psnr(plan: ScanPlan, name: str, simulation: SimulationSettings, path: Path) -> float:
    with Bench(BenchConfig(simulation=simulation), load_object(name)) as bench:
        run = Scan(plan, path, force=True).run(bench)
        response = bench.response(plan.size) * (1 + simulation.drift / 2)
    image = reconstruct(run.patterns, run.readings, dark=run.dark, noise=run.noise)
    return psnr(image / response, run.truth)
