"""Whether the default patterns stay as good as white ones on a bench with a mild fault."""

import tempfile
import warnings
from pathlib import Path

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.analysis import solve
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import SimulationSettings
from ghostbench.reconstruction.scores import psnr
from ghostbench.storage.targets import load_object

OBJECTS = ("nupt", "box", "phantom", "camera", "astronaut")
FAULTS = (
    {},
    {"noise": 0.01},
    {"drift": 0.05},
    {"source_step": 0.03},
    {"flicker": 0.01},
    {"jitter": 0.005},
    {"room_drift": 0.05},
    {"room_step": 0.03},
    {"hum": 0.01},
    {"lag": 1},
    {"settling": 0.05},
    {"memory": 0.1},
    {"soft_limit": 5},
    {"saturation": 0.9},
    {"coarse": 0.01},
    {"bright_outliers": 0.005},
    {"dark_outliers": 0.005},
    {"frozen": 0.02},
    {"blocked": 0.02},
    {"defocus": 0.8},
)


def quality(family: str, name: str, simulation: SimulationSettings, path: Path) -> float:
    plan = ScanPlan(patterns=family)
    with Bench(BenchConfig(simulation=simulation), load_object(name)) as bench:
        run = Scan(plan, path, force=True).run(bench)
        image = solve(run).values / bench.response(plan.size)
    assert run.truth is not None
    # A drift leaves the image's unit open.
    return psnr(image * run.truth.mean() / image.mean(), run.truth)


def main() -> None:
    warnings.simplefilter("ignore")
    print("## The default scan under mild faults\n")
    print(f"PSNR of `tv` in dB, mean of {len(OBJECTS)} objects, with no repair asked for.\n")
    print("| Fault | `white` | `multiscale` | Least gain |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for fault in FAULTS:
            white, multiscale = (
                np.array(
                    [
                        quality(
                            f, name, SimulationSettings(seed=seed, **fault), Path(folder, "a.h5")
                        )
                        for seed, name in enumerate(OBJECTS)
                    ]
                )
                for f in ("white", "multiscale")
            )
            named = ", ".join(f"{key}={value}" for key, value in fault.items()) or "none"
            least = (multiscale - white).min()
            print(f"| {named} | {white.mean():.1f} | {multiscale.mean():.1f} | {least:+.1f} |")
