"""Live readings for aligning and focusing the optics."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from ..drivers.bench import Bench
from .light import light_on, prepare_light
from .plan import ScanPlan
from .sampler import Sampler, make_sampler

FOCUS = "focus"
Box = tuple[float, float, float, float]
"""Top, left, height and width, as fractions of the field."""
_WHOLE: Box = (0, 0, 1, 1)
_LETTER_F: list[Box] = [(0.1, 0.25, 0.8, 0.14), (0.1, 0.25, 0.14, 0.55), (0.43, 0.25, 0.14, 0.4)]
_INTERVAL = 0.05
_UNATTENDED = 600.0


def alignment_pattern(name: str, shape: tuple[int, int], outline: Box | None = None) -> np.ndarray:
    """One of all-on, all-off, cross, letter-f, border, checkerboard and outline."""
    line = 1 / 16
    middle = (1 - line) / 2
    boxes: dict[str, list[Box]] = {
        "all-on": [_WHOLE],
        "all-off": [],
        "cross": [(middle, 0, line, 1), (0, middle, 1, line)],
        "letter-f": _LETTER_F,
        "border": _frame(_WHOLE, line),
        "checkerboard": [
            (row / 8, column / 8, 1 / 8, 1 / 8)
            for row in range(8)
            for column in range(row % 2, 8, 2)
        ],
        "outline": _frame(outline or _WHOLE, line / 2),
    }
    picture = np.zeros(shape, np.float32)
    for top, left, height, width in boxes[name]:
        picture[_span(top, height, shape[0]), _span(left, width, shape[1])] = 1
    return picture


def focus_patterns(shape: tuple[int, int]) -> np.ndarray:
    """Fine stripes along both axes and in two phases, each followed by its complement."""
    stripes = np.array(
        [
            (position + phase) // width % 2
            for position in np.indices(shape)
            for width in (2, 4)
            for phase in (0, width // 2)
        ],
        np.float32,
    )
    return np.stack([stripes, 1 - stripes], axis=1).reshape(-1, *shape)


def sharpness(readings: np.ndarray, dark: float) -> float:
    """How strongly the object modulates the stripes, in percent. Blur lowers it."""
    pairs = readings.reshape(-1, 2) - dark
    return float(100 * np.sqrt(np.mean(np.diff(pairs) ** 2)) / pairs.sum(axis=1).mean())


class LiveMeter:
    """Shows an alignment pattern, or `FOCUS`, and keeps reading. `run` blocks until `stop`."""

    def __init__(self, plan: ScanPlan, choice: str, outline: Box | None = None) -> None:
        self.choice = choice
        """Any thread may assign another."""
        self.trend: deque[tuple[str, float, float]] = deque(maxlen=600)
        """Choice, seconds and value; the value is inf while over range."""
        self.unit = ""
        self._plan, self._outline = plan.replace(stepped=True, integration=None), outline
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def run(self, bench: Bench, make_way: Callable[[], bool] = lambda: False) -> None:
        sampler = make_sampler(bench, self._plan)
        self.unit = bench.detector.unit
        start = time.perf_counter()
        while not self._stopped.is_set() and not make_way():
            choice, chosen_at = self.choice, time.perf_counter()
            read = self._reader(choice, sampler)
            while self.choice == choice and not make_way():
                self.trend.append((choice, time.perf_counter() - start, read()))
                if self._stopped.wait(_INTERVAL):
                    return
                # Someone who walked away should not leave the light on for good.
                if time.perf_counter() - chosen_at > max(bench.config.idle_time, _UNATTENDED):
                    bench.set_light(False)
                    return

    def _reader(self, choice: str, sampler: Sampler) -> Callable[[], float]:
        if choice == FOCUS:
            dark = prepare_light(sampler, lambda: None).dark
            stripes = focus_patterns(sampler.shape)

            def score() -> float:
                readings = sampler.measure(stripes)[:, 0]
                return math.inf if np.isinf(readings).any() else sharpness(readings, dark)

            return score
        light_on(sampler.bench)
        for detector in sampler.detectors:
            detector.set_range(None)
        picture = alignment_pattern(choice, sampler.shape, self._outline)[None]

        def level() -> float:
            sampler.sum.forget()
            total = float(sampler.measure(picture)[0, 0])
            return math.inf if sampler.sum.warning else total

        return level


def _frame(box: Box, line: float) -> list[Box]:
    top, left, height, width = box
    return [
        (top, left, line, width),
        (top + height - line, left, line, width),
        (top, left, height, line),
        (top, left + width - line, height, line),
    ]


def _span(start: float, length: float, size: int) -> slice:
    first = min(round(start * size), size - 1)
    return slice(first, max(round((start + length) * size), first + 1))
