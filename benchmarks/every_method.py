"""The wait for a first picture, by size and method, from Python, the command and the window."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ghostbench.analysis import Recipe, edges, solve
from ghostbench.app.gui.main_window import MainWindow
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run

from .tv_trials import measure, target
from .window import in_the_window, row, spin_until

SETS = [("multiscale", side, side**2 // 8) for side in (32, 64, 256, 1024)]
SETS += [("white", 32, 128), ("white", 64, 512), ("white", 256, 2048), ("white", 1024, 128)]
METHODS = [Recipe(name) for name in ("dgi", "inverse", "linear", "tv", "tval3", "unrolled")]
METHODS += [Recipe("hed", "edges")]


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_python(path: Path, recipe: Recipe) -> None:
    (edges if recipe.shows == "edges" else solve)(path, recipe.method)


def by_command(path: Path, recipe: Recipe) -> None:
    command = "edges" if recipe.shows == "edges" else "reconstruct"
    arguments = command, path, "--method", recipe.method, "--out", path.with_suffix(".png")
    subprocess.run(
        [sys.executable, "-m", "ghostbench.app", *arguments], check=True, capture_output=True
    )


def by_window(window: MainWindow, path: Path, recipe: Recipe) -> None:
    views, is_edges = window.views, recipe.shows == "edges"
    window.workspace.show_run(run := load_run(path))
    views.image_method.choose(Recipe() if is_edges else recipe)
    views.network_method.choose(recipe if is_edges else None)
    view = views.network if is_edges else views.image

    def is_shown() -> bool:
        answer = views.shown[view]
        return bool(answer and answer.request.run is run and views.settled)

    spin_until(is_shown)


def table(window: MainWindow) -> None:
    ways = in_python, by_command, partial(by_window, window)
    with tempfile.TemporaryDirectory() as folder:

        def saved(family: str, side: int, count: int, seed: int) -> Path:
            patterns = make_patterns(family, (side, side), count, seed=seed)
            readings = measure(patterns, target("camera", side), 0.2 / side)
            run = Run.from_readings(patterns, readings, 0.0)
            return save_run(run, Path(folder, f"{family}-{side}-{seed}.h5")).path

        # Loading torch and numba is left out, except from the command.
        first = saved("white", 16, 64, 0)
        for recipe in METHODS:
            for way in ways:
                way(first, recipe)
        for family, side, count in SETS:
            cells = []
            for seed, recipe in enumerate(METHODS):
                # Patterns of its own, so that no method finds them prepared by the one before.
                path = saved(family, side, count, seed)
                times = (seconds(partial(way, path, recipe)) for way in ways)
                cells.append(", ".join(f"{took:.2f}" for took in times))
                path.unlink()
            row(f"{count:,} {family}, {side} x {side}", *cells)


def main() -> None:
    print("## Seconds from a file to its picture: Python, command, window\n")
    row("Patterns", *(f"`{recipe.method}`" for recipe in METHODS))
    row(*["---"] * (1 + len(METHODS)))
    in_the_window(table)
