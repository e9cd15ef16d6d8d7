"""The curve and the comparison of doi:10.1007/s12200-022-00036-1, on the simulated bench."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from ghostbench import analysis
from ghostbench.acquisition import Scan, ScanPlan
from ghostbench.analysis.figures import Panel, save_curves, save_grid
from ghostbench.drivers.bench import Bench, BenchConfig
from ghostbench.drivers.simulation import SimulationSettings
from ghostbench.reconstruction import Reconstructor, edges_of_image
from ghostbench.reconstruction.patterns.shifts import OFFSETS
from ghostbench.reconstruction.scores import edge_f1, edge_snr, true_edges
from ghostbench.storage import Run

from .doc_images import doc_image
from .networks import row, target

SEEDS = range(3)
COUNT, PIXELS = 512, 4096
PERCENTS = (2, 4, 6, 8, 12.5, 25, 37.5, 50, 100)
PICTURED_PERCENTS = (2, 4, 6, 8, 12.5, 25, 100)
# The edge SNR that the paper gives at 12.5 %, on its own bench and objects.
PUBLISHED = {
    "nupt": {"hed": 3.9072, "sobel": 1.4092, "ssgi": 0.4011, "cgei": 0.5239, "spsgi": 0.1562},
    "box": {"hed": 4.4957, "sobel": 1.3651, "ssgi": 2.7624, "cgei": 1.4069, "spsgi": 0.1767},
}
OBJECTS = tuple(PUBLISHED)
CAPTION = "SIMULATED. The default bench, white speckle at 64 x 64."
# By object and case: an edge map for each seed.
Maps = dict[tuple[str, object], list[np.ndarray]]


def scan(name: str, count: int, seed: int, shifts: str | None = None) -> Run:
    config = BenchConfig(simulation=SimulationSettings(seed=seed))
    plan = ScanPlan(patterns="white", count=count, seed=seed, shifts=shifts)
    with tempfile.TemporaryDirectory() as folder, Bench(config, target(name)) as bench:
        return Scan(plan, Path(folder, "scan.h5")).run(bench)


def paper_solver(run: Run) -> Reconstructor:
    return Reconstructor(run.patterns, "tval3", isotropic=False, mu=2**12)


def mean_score(score: Callable[..., float], maps: Iterable[np.ndarray], name: str) -> float:
    return float(np.mean([score(edges, true_edges(target(name))) for edges in maps]))


def scores(maps: list[np.ndarray], name: str) -> str:
    return f"{mean_score(edge_snr, maps, name):.2f} ({mean_score(edge_f1, maps, name):.2f})"


def panels(maps: Maps, name: str, cases: Iterable[object]) -> list[Panel]:
    """The first seed's pictures, then the true edges."""
    firsts = [maps[name, case][0] for case in cases]
    found = [Panel(scores([edges], name), edges, levels=(0, 1)) for edges in firsts]
    return [*found, Panel("", true_edges(target(name)), levels=(0, 1))]


def curve() -> None:
    maps: Maps = defaultdict(list)
    for seed in SEEDS:
        runs = {name: scan(name, PIXELS, seed) for name in OBJECTS}
        solver = paper_solver(runs[OBJECTS[0]])
        for percent, (name, run) in itertools.product(PERCENTS, runs.items()):
            image = solver.solve(run.readings[: round(PIXELS * percent / 100)], run.dark)
            for method in ("hed", "sobel"):
                maps[name, (method, percent)].append(edges_of_image(image, method))

    lines = list(itertools.product(OBJECTS, ("hed", "sobel")))
    print("\n### Edge SNR (F1) against the ratio\n")
    row("Ratio", *(f"`{method}`, {name}" for name, method in lines))
    row(*["---"] * (1 + len(lines)))
    for percent in PERCENTS:
        row(f"{percent} %", *(scores(maps[name, (m, percent)], name) for name, m in lines))

    curves = {
        f"{method}, {name}": {
            title: [mean_score(score, maps[name, (method, p)], name) for p in PERCENTS]
            for title, score in (("Edge SNR", edge_snr), ("Edge F1", edge_f1))
        }
        for name, method in lines
    }
    with doc_image("edge-scores-against-ratio", colours=64) as path:
        save_curves(path, PERCENTS, curves, f"{CAPTION} Mean of {len(SEEDS)} scans.")
    with doc_image("edges-against-ratio") as path:
        save_grid(
            path,
            [panels(maps, name, (("hed", p) for p in PICTURED_PERCENTS)) for name in OBJECTS],
            OBJECTS,
            [*(f"{percent} %" for percent in PICTURED_PERCENTS), "True edges"],
            f"{CAPTION} hed on tval3, with edge SNR (F1).",
        )


def comparison() -> None:
    maps: Maps = defaultdict(list)
    for name, seed in itertools.product(OBJECTS, SEEDS):
        run = scan(name, COUNT, seed)
        image = paper_solver(run).solve(run.readings, run.dark)
        for method in ("hed", "sobel"):
            maps[name, (method, "tval3", COUNT)].append(edges_of_image(image, method))
        for method, source in (("hed", "tv"), ("sobel", "tv"), ("unrolled", "readings")):
            maps[name, (method, source, COUNT)].append(analysis.edges(run, method).values)
        for method, group in OFFSETS.items():
            for count in (COUNT, COUNT * len(group)):
                edges = analysis.edges(scan(name, count, seed, method), method).values
                maps[name, (method, "shifted readings", count)].append(edges)

    cases = [case for name, case in maps if name == OBJECTS[0]]
    print("\n### Edge SNR (F1) at 12.5 %\n")
    row("Method", "From", "Readings", *(f"{n}, {by}" for n in OBJECTS for by in ("paper", "ours")))
    row(*["---"] * 7)
    for case in cases:
        method, source, count = case
        cells = []
        for name in OBJECTS:
            published = PUBLISHED[name].get(method) if source != "tv" else None
            cells += [f"{published:.2f}" if published else "", scores(maps[name, case], name)]
        row(f"`{method}`", source, str(count), *cells)

    plain = [(method, "tval3", COUNT) for method in ("hed", "sobel")]
    ways = {
        way: [
            *plain,
            *((m, "shifted readings", COUNT * len(g) ** free) for m, g in OFFSETS.items()),
        ]
        for way, free in (("copies counted", 0), ("copies free", 1))
    }
    with doc_image("edge-methods-compared") as path:
        save_grid(
            path,
            [panels(maps, name, shown) for name in OBJECTS for shown in ways.values()],
            [f"{name}\n{way}" for name in OBJECTS for way in ways],
            ["hed", "sobel", *OFFSETS, "True edges"],
            f"{CAPTION} 12.5 %, with edge SNR (F1).",
        )


def main() -> None:
    print("## The edge paper")
    curve()
    comparison()
