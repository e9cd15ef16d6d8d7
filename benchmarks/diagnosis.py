"""Scores the diagnosis, the repairs and the advice on the second bench, through public names only.

    python -m benchmarks.diagnosis [--seed 0] [--runs 80]

Each run draws an object, patterns and a noise level. It is scanned sound, with each of two faults,
with both, and twice as long in each of two ways. A scan that stops itself is resumed, as a user
would once the cause is gone. A loss is against the sound scan less the readings that were spoiled.
"""

import argparse
import os
import time
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.analysis import diagnose, find_limits
from ghostbench.analysis.diagnosis import repaired
from ghostbench.reconstruction import Reconstructor, make_patterns
from ghostbench.reconstruction.scores import psnr
from ghostbench.storage import Run, load_run
from ghostbench.storage.exposures import Kind
from ghostbench.storage.images import resize
from ghostbench.storage.targets import load_object

from .second_bench import FAULTS, FINER, Random, Table, bench_on, log_uniform

SIDE = 64
FAMILIES = tuple(dict.fromkeys((ScanPlan().patterns, "white", "pink", "zigzag", "cake-cutting")))
OBJECTS = ("grating", "points", "bars", "photograph", "lettering")
HARMFUL = 1.0
"""Decibels that a fault must cost the uncorrected readings before it has to be named."""
TIE = 0.25
"""Decibels. Another draw of the noise moves a gain by about this much."""
FLAWLESS = 45.0
"""Decibels of PSNR above which the eye sees no error."""
_STOPS_AT = {"frozen projector": "frozen", "blocked beam": "blocked"}


def draw_object(kind: str, random: Random) -> np.ndarray:
    side = FINER * SIDE
    y, x = np.indices((side, side)) / side
    if kind == "grating":
        angle, lines = random.uniform(0, np.pi), random.uniform(2, 12)
        wave = np.sin(2 * np.pi * lines * (x * np.cos(angle) + y * np.sin(angle)))
        return (wave > 0) * 1.0 if random.random() < 0.5 else (1 + wave) / 2
    if kind == "points":
        places = random.uniform(0.1, 0.9, (random.integers(1, 9), 2))
        return sum(np.exp(-((y - v) ** 2 + (x - u) ** 2) / 0.012**2) for v, u in places) + 0 * x
    if kind == "bars":
        width, (top, left) = random.uniform(0.03, 0.09), random.uniform(0.05, 0.4, 2)
        inside = (y > top) & (y < top + 5 * width) & (x > left) & (x < left + 5 * width)
        return 1.0 * (inside & (((x - left) // width) % 2 == 0))
    names = ("camera", "astronaut") if kind == "photograph" else ("nupt", "letter_f")
    whole = resize(load_object(str(random.choice(names))), (side + 24, side + 24))
    top, left = random.integers(0, 25, 2)
    return np.rot90(whole[top : top + side, left : left + side], int(random.integers(4)))


class Taken(NamedTuple):
    run: Run
    table: Table
    stopped: str
    """Why the scan stopped itself on the way, if it did."""


@dataclass
class Trial:
    """One object on the bench, and the ways to scan it."""

    scene: np.ndarray
    plan: ScanPlan
    seed: int
    light: dict[str, float]
    path: Path

    def __post_init__(self) -> None:
        self.longer = self.plan.replace(count=2 * self.plan.reading_count)
        self._solver = Reconstructor(self.longer.make_patterns())

    def scan(self, *faults: str, plan: ScanPlan | None = None) -> Taken:
        plan, stopped = plan or self.plan, ""
        patterns = self._solver.patterns[: plan.reading_count]
        table = Table(self.scene, patterns, self.seed, faults=faults, **self.light)
        self.path.unlink(missing_ok=True)
        with bench_on(table) as bench:
            try:
                Scan(plan, self.path).run(bench)
            except OSError as error:
                stopped, table.restarted = str(error), True
                with suppress(OSError):
                    Scan.resume_from(self.path, agreed=["changed"]).run(bench)
        # It raises FileNotFoundError if the scan refused to begin.
        return Taken(load_run(self.path), table, stopped)

    def quality(self, run: Run, table: Table, without: set[int] | None = None) -> float:
        readings = run.readings.copy()
        readings[list(without or ())] = np.nan
        return self._psnr(self._solver.solve(readings, run.dark, noise=run.noise), table)

    def uncorrected_quality(self, taken: Taken, noise: float | None) -> float:
        """Of the first reading of each pattern, less the opening dark level."""
        raw = taken.run.raw
        shown = raw[raw["kind"] == Kind.PATTERN]
        readings = shown["value"][np.unique(shown["pattern"], return_index=True)[1]]
        image = self._solver.solve(readings, np.median(raw["value"][:8]), noise=noise)
        return self._psnr(image, taken.table)

    def _psnr(self, image: np.ndarray, table: Table) -> float:
        gain = max(np.sum(image * table.truth), 0) / (np.sum(image**2) or 1)
        return psnr(gain * image, table.truth)


class Tally:
    """Outcomes by row and column of a table."""

    def __init__(self) -> None:
        self.outcomes: dict[tuple[str, str], list[float]] = defaultdict(list)

    def add(self, column: str, rows: list[str], outcome: float) -> None:
        for row in ("all", *rows):
            self.outcomes[row, column].append(outcome)

    def rate(self, column: str, row: str = "all") -> str:
        seen = self.outcomes.get((row, column))
        return f"{np.mean(seen):.1%} ({np.sum(seen):.0f} of {len(seen)})" if seen else "none"

    def print_rates(self, title: str, rows: list[str], columns: list[str]) -> None:
        print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
        for row in rows:
            print(f"| {row} | {' | '.join(self.rate(column, row) for column in columns)} |")


def score_sound(trial: Trial, sound: Taken, groups: list[str], tally: Tally) -> None:
    began = time.process_time()
    report = diagnose(sound.run)
    tally.add("seconds", [], time.process_time() - began)
    tally.add("false finding", groups, bool(report.findings))
    tally.add("false stop", groups, bool(sound.stopped))
    tally.add("called sound", groups, report.verdict == "sound")
    advice = find_limits(sound.run)
    tally.add("advice given", groups, advice is not None)
    if advice is None:
        return
    now = trial.quality(sound.run, sound.table)
    averaging, patterns = (
        trial.quality(*trial.scan(plan=plan)[:2]) - now
        for plan in (trial.plan.replace(repeats=2), trial.longer)
    )
    right = (advice.limit == "noise") == (averaging > patterns)
    tally.add("advice right", groups, right)
    tally.add("advice right or tied", groups, right or abs(averaging - patterns) < TIE)
    tally.add("averaging error", [], abs(advice.averaging - averaging))
    tally.add("patterns error", [], abs((advice.patterns or 0) - patterns))


def score_faults(
    trial: Trial, sound: Taken, pair: list[str], groups: list[str], tally: Tally
) -> None:
    harmful = set()
    plain = trial.uncorrected_quality(sound, sound.run.noise)
    for faults in [pair[0]], [pair[1]], pair:
        number = "one fault" if len(faults) == 1 else "two faults"
        try:
            taken = trial.scan(*faults)
        except FileNotFoundError:
            tally.add("refused at the start", faults, True)
            continue
        run, table, stopped = taken
        if len(faults) == 1 and plain - trial.uncorrected_quality(taken, sound.run.noise) > HARMFUL:
            harmful.update(faults)
        report = diagnose(run)
        kinds = {finding.kind for finding in report.findings}
        for fault in harmful.intersection(faults):
            said = fault in _STOPS_AT and _STOPS_AT[fault] in stopped
            tally.add("named", [fault, *groups], said or not kinds.isdisjoint(FAULTS[fault][2]))
        if _STOPS_AT.keys().isdisjoint(faults):
            tally.add("false stop", groups, bool(stopped))

        best = trial.quality(sound.run, table, table.spoiled)
        mended = repaired(run, report)
        before, after = (best - trial.quality(one, table) for one in (run, mended))
        tally.add(f"within 1 dB, {number}", [*faults, *groups], after <= 1)
        verdicts = [(report.verdict, before)]
        if report.repairs:
            tally.add("repair harms", [*faults, *groups], after > before + 1)
            verdicts.append((diagnose(mended).verdict, after))
        for verdict, loss in verdicts:
            if verdict == "sound":
                tally.add("wrongly sound", [*faults, *groups], loss > 1.5)
                tally.add("visibly wrong", [], loss > 1.5 and best - loss < FLAWLESS)


def seconds(random: Random, path: Path, longer: int) -> str:
    """To load a default scan, or a `longer` one, with its corrections; and to diagnose it."""
    plan = ScanPlan(count=longer * ScanPlan().reading_count, size=(SIDE * (1 + (longer > 4)),) * 2)
    scene = resize(draw_object("photograph", random), (FINER * plan.size[0],) * 2)
    with bench_on(Table(scene, plan.make_patterns(), 0, noise=0.003)) as bench:
        Scan(plan, path, force=True).run(bench)
    began = time.process_time()
    run = load_run(path)
    assert len(run.readings) == plan.reading_count
    loaded = time.process_time()
    diagnose(run)
    return f"{time.process_time() - loaded:.2f} s; {loaded - began:.2f} s"


def print_targets(tally: Tally, times: list[str]) -> None:
    def median(column: str) -> float:
        return float(np.median(tally.outcomes["all", column]))

    rows = [
        ("Runs called `sound` that lost over 1.5 dB", "under 1 %", "wrongly sound"),
        (f"The same, and left under {FLAWLESS:g} dB", "", "visibly wrong"),
        ("Sound runs with a finding", "under 2 %", "false finding"),
        ("Sound runs called `sound`", "", "called sound"),
        ("Scans stopped with no freeze or block", "none", "false stop"),
        ("Within 1 dB after repair, one fault", "all", "within 1 dB, one fault"),
        ("Within 1 dB after repair, two faults", "all", "within 1 dB, two faults"),
        ("Repairs that cost over 1 dB", "none", "repair harms"),
        (f"A fault that costs over {HARMFUL:g} dB is named", "95 %", "named"),
        ("Sound runs that get advice", "", "advice given"),
        ("The advice picks the better", "90 %", "advice right"),
        (f"The same, or within {TIE} dB of it", "", "advice right or tied"),
    ]
    print("| What | Target | Measured |\n|---|---|---|")
    for what, target, column in rows:
        print(f"| {what} | {target} | {tally.rate(column)} |")
    errors = f"{median('averaging error'):.1f} dB; {median('patterns error'):.1f} dB"
    print(f"| Median error of the gain from averaging; from patterns | | {errors} |")
    print(f"| Processor time to diagnose a default scan; to load it | 0.2 s | {times[0]} |")
    print(f"| The same at ten times the readings | 2 s | {times[1]} |")
    print(f"| Processor time to diagnose, median of all patterns | | {median('seconds'):.2f} s |")
    refused = len(tally.outcomes["all", "refused at the start"])
    print(f"| Faulty scans that refused to begin, and are left out | | {refused} |")


def real_runs(folder: Path) -> None:
    patterns = make_patterns("zigzag", (64, 64), 8192, pairs=True)
    print("\n| Measured run | Verdict | Findings |\n|---|---|---|")
    for path in sorted((folder / "measured" / "walsh64_text").glob("*_*[0-9].txt")):
        readings = np.array(path.read_text("ascii").replace(",", ".").split(), float)
        report = diagnose(Run.from_readings(patterns, readings))
        findings = "; ".join(finding.message.partition(". ")[0] for finding in report.findings)
        print(f"| {path.name} | {report.verdict} | {findings} |")


def main(seed: int = 0, runs: int = 80) -> None:
    random, tally = np.random.default_rng(seed), Tally()
    plans = list(product(FAMILIES, (False, True), (True, False)))
    plans = cycle([plans[index] for index in random.permutation(len(plans))])
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as folder:
        path = Path(folder, "run.h5")
        for _, first in zip(range(runs), cycle(FAULTS)):
            (family, pairs, references), kind = next(plans), str(random.choice(OBJECTS))
            plan = ScanPlan(patterns=family, size=(SIDE, SIDE), pairs=pairs, references=references)
            counting = random.random() < 0.15
            light = (
                {"photons": log_uniform(random, 1, 1e4)}
                if counting
                else {"noise": log_uniform(random, 0.001, 0.02)}
            )
            groups = [family, kind, "paired" if pairs else "unpaired"]
            groups += ["references" if references else "no references", *["photons"] * counting]
            trial = Trial(draw_object(kind, random), plan, int(random.integers(2**31)), light, path)
            sound = trial.scan()
            score_sound(trial, sound, groups, tally)
            second = str(random.choice([fault for fault in FAULTS if fault != first]))
            score_faults(trial, sound, [first, second], groups, tally)
        times = [seconds(random, path, longer) for longer in (1, 10)]

    print(f"## Diagnosis\n\nThe second bench at {SIDE} x {SIDE}: seed {seed}, {runs} objects.\n")
    print_targets(tally, times)
    faulty = ["named", "within 1 dB, one fault", "within 1 dB, two faults", "wrongly sound"]
    tally.print_rates("Fault", list(FAULTS), faulty)
    groups = [*FAMILIES, "paired", "unpaired", "references", "no references", *OBJECTS, "photons"]
    tally.print_rates("Scan", groups, [*faulty, "false finding", "advice right"])
    if data := os.environ.get("GHOSTBENCH_TEST_DATA"):
        real_runs(Path(data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=80, help="objects; each is scanned six times")
    main(**vars(parser.parse_args()))
