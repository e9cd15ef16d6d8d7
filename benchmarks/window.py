"""The real window during scans. Run it on a desktop, or under `xvfb-run`."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

# As `ghostbench` itself does, before numpy loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max(1, (os.cpu_count() or 2) // 2)))

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from ghostbench.acquisition import Scan, ScanPlan, presets
from ghostbench.acquisition.live import LiveScan
from ghostbench.acquisition.scanning import next_run_path, start
from ghostbench.analysis.pictures import Recipe
from ghostbench.app.gui.application import share_the_interpreter
from ghostbench.app.gui.main_window import MainWindow
from ghostbench.app.gui.widgets import ImageView
from ghostbench.app.workflows.live import Signal, envelope
from ghostbench.drivers.bench import Bench, BenchConfig, save_bench
from ghostbench.drivers.simulation import SimulationSettings

HED = Recipe("hed", "edges")


class Watched(NamedTuple):
    seconds: float
    """From the first pattern's reading to the last."""
    pictures: int
    delays: np.ndarray
    """From each reading to the first picture on screen that holds it."""
    stall: float


def spin_until(done: Callable[[], object]) -> float:
    """Runs the event loop, and returns the longest time that it did not turn."""
    loop, ticks = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=4, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), done() and loop.quit()))
    timer.start()
    loop.exec()
    timer.stop()
    return float(np.diff(ticks).max())


def use_bench(
    window: MainWindow, rate: float, blocking: float = 0.0, channels: int = 1
) -> list[float]:
    """Returns the list to which the detector adds the time of each pattern's reading."""
    path = window.workspace.runs_folder / "bench.toml"
    path.unlink(missing_ok=True)
    save_bench(BenchConfig(simulation=SimulationSettings(rate=rate, channels=channels)), path)
    window.workspace.use_bench(path)
    times: list[float] = []

    def instrument(bench: Bench) -> None:
        read = bench.detector.read

        def timed_read() -> float | np.ndarray:
            value = read()
            if blocking:
                time.sleep(blocking)
            scan = window.workspace.scan
            if scan and scan.progress.state == "running":
                # References come between patterns; the last reading before the count moves counts.
                times[scan.progress.done :] = [time.perf_counter()]
            return value

        bench.detector.read = timed_read

    window.workspace.station.submit(instrument).result()
    return times


def watch(window: MainWindow, plan: ScanPlan, times: list[float], view: ImageView) -> Watched:
    views, shown = window.views, {}

    def painted() -> bool:
        picture = (answer := views.shown[view]) and answer.picture
        if picture and picture.count not in shown:
            view.canvas.viewport().repaint()
            shown[picture.count] = time.perf_counter()
        return not window.workspace.scan and views.settled

    times.clear()
    window.workspace.set_plan(plan)
    window.controls.start()
    spin_until(lambda: views.shown[view] is None)
    stall = spin_until(painted)
    read = np.array(times[: plan.reading_count])
    counts, when = np.array(sorted(shown.items())).T
    delays = when[np.searchsorted(counts, np.arange(len(read)) + 1)] - read
    return Watched(read[-1] - read[0], int((when <= read[-1]).sum()), delays, stall)


def live_view(window: MainWindow) -> None:
    times = use_bench(window, rate=100)
    window.views.network_method.choose(HED)
    first, *later = (watch(window, ScanPlan(seed=s), times, window.views.network) for s in range(4))
    rate = sum(one.pictures for one in later) / sum(one.seconds for one in later)
    middle, most = 1e3 * np.quantile(np.concatenate([one.delays for one in later]), [0.5, 0.99])
    row("`tv` and HED together, 100 readings a second", "30 a second", f"{rate:.0f}")
    row(
        "Reading to HED picture on screen: median, 99th percentile",
        "100 ms",
        f"{middle:.0f}, {most:.0f} ms",
    )
    stalls = 1e3 * first.stall, 1e3 * max(one.stall for one in later)
    row(
        "Longest stall: first scan after launch, later scans",
        "50 ms",
        "{:.0f}, {:.0f} ms".format(*stalls),
    )


def unwatched(window: MainWindow, plan: ScanPlan, times: list[float]) -> float:
    """The seconds of a scan with the event loop blocked, so that nothing is drawn or solved."""
    workspace = window.workspace
    workspace.scan = Scan(plan, next_run_path())
    start(workspace.station, workspace.scan).result()
    workspace.scan = None
    return times[plan.reading_count - 1] - times[0]


def cost_to_the_scan(window: MainWindow) -> None:
    times = use_bench(window, rate=1e6, blocking=0.01)
    on = min(watch(window, ScanPlan(), times, window.views.network).seconds for _ in range(2))
    off = [unwatched(window, ScanPlan(), times) for _ in range(2)]
    row(
        "A meter that blocks 10 ms, live view on against off",
        "5 % longer",
        f"{on / min(off) - 1:.1%}",
    )


def large_scan(window: MainWindow) -> None:
    times = use_bench(window, rate=2000)
    window.views.network_method.choose(None)
    plan = ScanPlan(patterns="zigzag", pairs=True, size=(256, 256), ratio=0.25)
    watched = watch(window, plan, times, window.views.image)
    measured = f"{watched.pictures / watched.seconds:.0f} a second, {_megabytes():.0f} MB"
    row("256 x 256 Hadamard at 25 %, `tv` live", "10 a second, 1 GB", measured)


def spectral_cube(window: MainWindow) -> None:
    """A spectrometer that blocks for 2 ms, with the colour picture, its spectrum and its edges."""
    times = use_bench(window, rate=1e6, blocking=0.002, channels=2048)
    target = window.workspace.object_name
    window.workspace.use_object("spectra")
    window.views.network_method.choose(Recipe("sobel", "edges"))
    plan = ScanPlan(patterns="zigzag", pairs=True, size=(64, 64), count=8192)
    on = watch(window, plan, times, window.views.image)
    row(
        "64 x 64, 8,192 readings of 2,048 channels, live: pictures, longer scan, stall",
        "10 a second, 5 %, 50 ms",
        f"{on.pictures / on.seconds:.0f} a second, "
        f"{on.seconds / unwatched(window, plan, times) - 1:.1%}, {1e3 * on.stall:.0f} ms",
    )
    window.workspace.use_object(target)


def signal_plot(window: MainWindow) -> None:
    plot, measured = window.views.signal, []
    for count in (1000, 1_000_000):
        values = np.random.default_rng(0).normal(1e-3, 1e-5, count)
        signal, took = Signal(values, "W", envelope(values), np.empty(0, int), count, 1), []
        for _ in range(20):
            began = time.perf_counter()
            plot.show_signal(signal, count)
            plot.repaint()
            took.append(time.perf_counter() - began)
        measured.append(f"{1e3 * np.median(took):.1f}")
    row("Drawing the signal: a thousand readings, a million", "alike", ", ".join(measured) + " ms")


def many_scans(window: MainWindow) -> None:
    use_bench(window, rate=1e6)
    window.views.network_method.choose(HED)
    memory = []
    for seed in range(200):
        window.workspace.set_plan(ScanPlan(seed=seed))
        window.controls.start()
        spin_until(lambda: not window.workspace.scan and window.views.settled)
        memory.append(_megabytes())
    parts = (f"{np.median(memory[first : first + 30]):.0f}" for first in (20, 95, 170))
    row("Memory over 200 scans: early, midway, late", "flat", ", ".join(parts) + " MB")


def live_mode(window: MainWindow) -> None:
    use_bench(window, rate=1e6)
    workspace = window.workspace
    window.views.network_method.choose(HED)
    workspace.set_plan(ScanPlan(size=(32, 32), count=256))
    before, memory = set(workspace.runs_folder.iterdir()), []
    window.controls.live_button.click()
    live = workspace.scan
    assert isinstance(live, LiveScan)
    for passes in (50, 150, 300):
        spin_until(lambda passes=passes: live.passes >= passes)
        memory.append(f"{_megabytes():.0f}")
    live.stop()
    spin_until(lambda: not workspace.scan and window.views.settled)
    written = len(set(workspace.runs_folder.iterdir()) - before)
    measured = f"{', '.join(memory)} MB; {written} files"
    row("Live mode after 50, 150 and 300 passes", "flat; no files", measured)


def actions(window: MainWindow) -> None:
    """Each from the click until its pictures are drawn."""
    workspace, menus, stalls = window.workspace, window.menus.actions, {}
    workspace.use_bench(None)
    workspace.set_plan(ScanPlan(count=128))
    window.controls.start()
    spin_until(lambda: not workspace.scan and window.views.settled)
    titles = "Rotate right", "magma", "gray", "Set-up tab", "Runs tab", "Train tab", "Scan tab"
    steps = {title: menus[title].trigger for title in titles}
    for preset in reversed(presets().values()):
        steps[f"the preset {preset.title}"] = partial(workspace.use_preset, preset)
    for title, step in steps.items():
        QTimer.singleShot(0, step)
        end = time.perf_counter() + 0.3
        stalls[title] = spin_until(lambda end=end: time.perf_counter() > end)
        stalls[title] = max(stalls[title], spin_until(lambda: window.views.settled))
    worst = max(stalls, key=stalls.__getitem__)
    measured = f"{1e3 * stalls[worst]:.0f} ms ({worst})"
    row("Longest stall on turning, colours, tabs and presets", "50 ms", measured)


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def _megabytes() -> float:
    """Of the window's process and its children."""
    process = psutil.Process()
    return sum(one.memory_info().rss for one in (process, *process.children())) / 1e6


def in_the_window(*measures: Callable[[MainWindow], None]) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["GHOSTBENCH_HOME"] = home
        application = QApplication([])
        window = MainWindow()
        share_the_interpreter(window)
        window.show()
        window.greet()
        for measure in measures:
            measure(window)
        window.quit_now()
        application.quit()


def main() -> None:
    print("## The window\n\n| What | Target | Measured |\n|---|---|---|")
    in_the_window(
        live_view, cost_to_the_scan, large_scan, signal_plot, many_scans, live_mode, actions
    )
