"""What the projector drivers add to a scan. Time spent inside an emulator is left out."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import numpy as np

from ghostbench.drivers.pattern_window.client import PatternWindow
from ghostbench.drivers.projectors import PROJECTORS
from ghostbench.drivers.registry import driver_class
from ghostbench.drivers.simulation import Optics


class Stopwatch:
    def __init__(self) -> None:
        self._left_out = 0.0

    def leave_out(self, owner: Any, method: str) -> None:
        original = getattr(owner, method)

        def timed(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = original(*arguments)
            self._left_out += time.perf_counter() - start
            return result

        setattr(owner, method, timed)

    def time(self, action: Callable[[], object]) -> float:
        self._left_out, start = 0.0, time.perf_counter()
        action()
        return time.perf_counter() - start - self._left_out


@contextmanager
def emulated(name: str, watch: Stopwatch, **settings: Any) -> Iterator[Any]:
    driver = driver_class("projector", name)
    with closing(driver.emulated(driver.Settings(**settings), Optics())) as projector:
        projector.open()
        projector.set_light(True)
        emulator = projector.emulator
        for method in dir(emulator):
            if method in ("write", "read") or method.startswith("Alp"):
                watch.leave_out(emulator, method)
        if hasattr(emulator, "window"):
            # The real window still draws every frame, but nothing reads it back.
            emulator.window.present = partial(PatternWindow.present, emulator.window)
        yield projector


def white(count: int, size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2, (count, size, size)).astype(np.float32)


def show(projector: Any, pattern: np.ndarray) -> None:
    """What a stepped scan asks of a projector for each reading."""
    projector.show(pattern)
    projector.check_shown()


def main() -> None:
    watch = Stopwatch()
    print("## Projector drivers\n\n| What | Target | Measured |\n|---|---|---|")
    for name, driver in PROJECTORS.items():
        with emulated(name, watch) as projector:
            for size, target in [(64, "under 1 ms"), (256, "")]:
                patterns = white(6400 // size, size)
                step = np.median([watch.time(partial(show, projector, one)) for one in patterns])
                what = f"{driver.title}: one step of {size} x {size}, median"
                print(f"| {what} | {target} | {step * 1e3:.2f} ms |")

    with emulated("dlpc900", watch) as projector:
        encode = partial(projector.encode, white(400, 64))
        seconds = min(watch.time(encode) for _ in range(5))
        size = sum(len(data) for image in encode() for data in image)
        what = "DLPC900: encode 400 patterns of 64 x 64"
        print(f"| {what} | under 1 s | {seconds * 1e3:.0f} ms ({size / 1e3:.0f} kB) |")

    for name, count, target, settings in [
        ("alp", 4096, "over 20,000", {}),
        ("lightcrafter4500", 1440, "over 2,880", {"fast": True}),
    ]:
        with emulated(name, watch, **settings) as projector:
            load = partial(projector.load, white(count, 64), 50e-6)
            rate = count / min(watch.time(load) for _ in range(3))
            what = f"{PROJECTORS[name].title}: patterns of 64 x 64 prepared in a second"
            print(f"| {what} | {target} | {rate:,.0f} |")
