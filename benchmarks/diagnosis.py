"""How often each fault is named, how often a sound run is doubted, and what repairs win back."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import parse_simulation
from ghostbench.reconstruction import PatternSet, Reconstructor, make_patterns
from ghostbench.reconstruction.catalog import HADAMARD_FAMILIES, WHOLE_SET_FAMILIES
from ghostbench.reconstruction.diagnosis import KINDS, apply_repairs, diagnose
from ghostbench.reconstruction.scores import psnr
from ghostbench.resources import TARGETS
from ghostbench.storage import Run
from ghostbench.storage.images import read_image, resize

SHAPE, COUNT = (64, 64), 512
FAMILIES = ("white", "pink", "zigzag")
OBJECTS = ("nupt", "box", "letter_f", "phantom", "camera", "astronaut")
NOISES = (0.002, 0.01)
SEEDS = range(3)
SOUND_SEEDS = range(10)


def target(name: str) -> np.ndarray:
    return resize(read_image(TARGETS / f"{name}.png"), SHAPE)


def trials(
    patterns: PatternSet, seeds: range
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.random.Generator]]:
    """An object, its ideal readings, their noise, and a generator for the fault."""
    for index, (name, level, seed) in enumerate(product(OBJECTS, NOISES, seeds)):
        random = np.random.default_rng([seed, index])
        light = patterns.forward(scene := target(name))
        yield scene, light, level * light.mean() * random.standard_normal(COUNT), random


def with_fault(
    kind: str, light: np.ndarray, noise: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    light, ramp = light.copy(), np.linspace(-0.5, 0.5, COUNT)
    if kind == "lag":
        lag = random.integers(1, 4)
        light, noise = np.append(np.zeros(lag), light[:-lag]), np.roll(noise, lag)
    elif kind == "drift":
        light *= 1 + random.choice([-0.2, 0.2]) * ramp
    elif kind == "flicker":
        period = np.exp(random.uniform(np.log(2.5), np.log(100)))
        light *= 1 + 0.05 * np.sin(2 * np.pi * (np.arange(COUNT) / period + random.random()))
    elif kind == "dropout":
        size = round(0.05 * COUNT)
        stretch = random.integers(COUNT - size) + np.arange(size)
        light[stretch if random.random() < 0.5 else random.choice(COUNT, size, replace=False)] = 0
    readings = light + noise
    if kind == "clipping":
        readings = np.minimum(readings, np.quantile(readings, 0.9))
    elif kind == "stuck":
        start = random.integers(COUNT - 20)
        readings[start : start + 20] = readings[start]
    return random.permutation(readings) if kind == "mismatch" else readings


def detection() -> None:
    print("| Named, with the dark level unknown | Target | " + " | ".join(FAMILIES) + " |")
    print("|---|---|" + "---|" * len(FAMILIES))
    sets = [make_patterns(family, SHAPE, COUNT) for family in FAMILIES]
    for kind in (*KINDS, "sound"):
        cells = []
        for patterns in sets:
            found = [
                diagnose(patterns, with_fault(kind, *trial)).kinds
                for _, *trial in trials(patterns, SOUND_SEEDS if kind == "sound" else SEEDS)
            ]
            hits = sum(bool(kinds) if kind == "sound" else kind in kinds for kinds in found)
            cells.append(f"{hits} of {len(found)}")
        what = "any finding in a sound run | at most 2 %" if kind == "sound" else f"{kind} | 95 %"
        print(f"| {what} | {' | '.join(cells)} |")

    counts = Counter()
    orders = [family for family in HADAMARD_FAMILIES if family not in WHOLE_SET_FAMILIES]
    for shown, assumed in product(orders, repeat=2):
        patterns = make_patterns(assumed, SHAPE, COUNT)
        for _, light, noise, _ in trials(make_patterns(shown, SHAPE, COUNT), range(1)):
            suggestion = diagnose(patterns, light + noise).suggestion
            counts[shown == assumed, suggestion and suggestion.family == shown] += 1
    wrong, right = (sum(n for (same, _), n in counts.items() if same == k) for k in (False, True))
    print(
        "\nGiven another of the five Hadamard orders that suit a partial scan, the true one is "
        f"suggested in {counts[False, True]} of "
        f"{wrong} runs and a third in {counts[False, False]}. Given the true order, another is "
        f"suggested in {counts[True, False]} of {right}.\n"
    )


def repairs() -> None:
    print("| Repair, dB lost against the run without the fault | Target | Before | Mean | Worst |")
    print("|---|---|---|---|---|")
    for kind, family in product(("lag", "drift", "flicker", "dropout"), FAMILIES):
        patterns = make_patterns(family, SHAPE, COUNT)
        solver, losses = Reconstructor(patterns), []
        for scene, light, noise, random in trials(patterns, range(2)):
            faulty, sound = with_fault(kind, light, noise, random), light + noise
            if kind == "dropout":
                sound = np.where(faulty == sound, sound, np.nan)
            mended = apply_repairs(faulty, diagnose(patterns, faulty, 0.0).repairs)
            best, *scores = (
                psnr(solver.solve(y, dark=0.0), scene) for y in (sound, faulty, mended)
            )
            losses.append(best - np.array(scores))
        before, after = np.transpose(losses)
        goal = {"dropout": "0 against marked missing", "flicker": "none"}.get(kind, "1")
        print(f"| {kind}, {family} | {goal} | {_losses(before, after)} |")

    for family in FAMILIES:
        losses = []
        for name, seed in product(OBJECTS, range(2)):
            steady, drifting = (scan(family, name, f"drift={d},seed={seed}") for d in (0, 0.2))
            ignored = replace(drifting, raw=drifting.raw[drifting.raw["kind"] < 2])
            losses.append([quality(steady) - quality(run) for run in (ignored, drifting)])
        figures = _losses(*np.transpose(losses))
        print(f"| default scan, 20 % drift, no action, {family} | 1 | {figures} |")


def _losses(before: np.ndarray, after: np.ndarray) -> str:
    return f"{before.mean():.1f} | {after.mean():.2f} | {after.max():.2f}"


def scan(family: str, name: str, simulation: str) -> Run:
    config = BenchConfig(simulation=parse_simulation(simulation))
    with TemporaryDirectory() as folder, Bench(config, target(name)) as bench:
        return Scan(ScanPlan(patterns=family), Path(folder, "run.h5")).run(bench)


def quality(run: Run) -> float:
    """PSNR once the bench's gain, which the mean light level sets, is divided out."""
    assert run.truth is not None
    image = Reconstructor(run.patterns).solve(run.readings, dark=run.dark, noise=run.noise)
    gain = np.nanmean(run.readings - run.dark) / run.patterns.forward(run.truth).mean()
    return psnr(image / gain, run.truth)


def real_runs(folder: Path) -> None:
    patterns = make_patterns("zigzag", SHAPE, 8192, pairs=True)
    print("\n| Measured run | Findings |\n|---|---|")
    for path in sorted((folder / "measured" / "walsh64_text").glob("*_*[0-9].txt")):
        readings = np.array(path.read_text("ascii").replace(",", ".").split(), float)
        findings = diagnose(patterns, readings).findings
        print(f"| {path.name} | {'; '.join(f.message.partition('. ')[0] for f in findings)} |")


def main() -> None:
    print(f"## Diagnosis\n\n{COUNT} readings at 64 x 64, 0.2 % and 1 % noise, six targets.\n")
    detection()
    repairs()
    if folder := os.environ.get("GHOSTBENCH_TEST_DATA"):
        real_runs(Path(folder))
