"""The peer: pyproximal's PrimalDual on the same objective, given every advantage."""

import contextlib
import math
import time
from collections.abc import Callable

import numpy as np
import pylops
import pyproximal
from pyproximal.optimization.primaldual import PrimalDual

from ghostbench.reconstruction.patterns import TransformPatterns
from ghostbench.reconstruction.scores import psnr

MOST_ITERATIONS = 500


class Peer:
    """Centred float32 patterns, scaled to a norm of one. The mean keeps a small share of a row."""

    def __init__(self, patterns: np.ndarray) -> None:
        self.shape = patterns.shape[1:]
        matrix = patterns.reshape(len(patterns), -1).astype(np.float32)
        mean = matrix.mean(axis=0)
        self.fill = float(mean.sum())
        self.removed = 1 - float(matrix[0].std()) / (float(mean.mean()) * len(matrix) ** 0.5)
        matrix -= self.removed * mean
        probe = np.random.default_rng(0).standard_normal(matrix.shape[1], np.float32)
        for _ in range(10):
            probe = matrix @ (probe / np.linalg.norm(probe)) @ matrix
        self.norm = 1.03 * float(np.linalg.norm(probe)) ** 0.5
        matrix /= self.norm
        self.matrix = pylops.MatrixMult(matrix, dtype="float32")

    def data(self, readings: np.ndarray) -> np.ndarray:
        return (readings - self.removed * readings.mean()) / self.norm

    def solve(
        self,
        readings: np.ndarray,
        weight: float,
        step: float,
        balance: float,
        iterations: int,
        callback: Callable[[np.ndarray], None] | None = None,
    ) -> np.ndarray:
        """Minimise weight * TV(x) + |A x - y|² / 2. `balance` shares the dual step between them."""
        data = balance * self.data(readings)
        gradient = pylops.Gradient(self.shape, edge=False, kind="forward", dtype="float32")
        fit = pyproximal.L2(b=data.astype(np.float32), sigma=self.norm**2 / weight / balance**2)
        sizes = [len(readings), gradient.shape[0]]
        image = PrimalDual(
            pyproximal.Box(0, np.inf),
            pyproximal.VStack([fit, pyproximal.L21(2)], nn=sizes),
            pylops.VStack([balance * self.matrix, gradient], dtype="float32"),
            np.full(self.matrix.shape[1], readings.mean() / self.fill, np.float32),
            tau=step,
            # Larger than theory allows for the two blocks together; a run that diverges just loses.
            mu=1 / (step * (max(8, balance**2) + min(8, balance**2) / 2)),
            niter=iterations,
            callback=callback,
        )
        return image.reshape(self.shape)

    def tune(
        self, readings: np.ndarray, truth: np.ndarray, weight: float, goal: float
    ) -> tuple[float, float, float, int] | None:
        """Arguments for `solve` that reach `goal` dB soonest, found by looking at the truth.

        Each of weight, step and balance moves for as long as the goal comes sooner, or nearer.
        """
        best, record = [weight, 0.03, 3.0], (MOST_ITERATIONS, math.inf)

        def trial(settings: list[float]) -> tuple[int, float]:
            scores = []

            def watch(image: np.ndarray) -> None:
                scores.append(psnr(image.reshape(self.shape), truth))
                if scores[-1] >= goal:
                    raise StopIteration

            with contextlib.suppress(StopIteration):
                self.solve(readings, *settings, record[0], watch)
            return len(scores), max(goal - max(scores), 0)

        record = trial(best)
        for index, factor in ((1, 1.6), (2, 1.4), (0, 1.6), (1, 1.25)):
            for change in (factor, 1 / factor):
                before = best
                while True:
                    moved = [value * change ** (at == index) for at, value in enumerate(best)]
                    result = trial(moved)
                    if result >= (record[0], record[1] - 0.01):
                        break
                    best, record = moved, result
                if best is not before:
                    break
        return None if record[1] else (*best, record[0])


class HadamardPeer(Peer):
    """For the first patterns of a Hadamard order: orthonormal rows, by our own fast transform."""

    def __init__(self, patterns: TransformPatterns) -> None:
        self.shape, order = patterns.image_shape, patterns.order[: len(patterns)]
        pixels, transform = math.prod(self.shape), patterns.basis.transform
        self.fill, self.norm = pixels / 2, pixels**0.5 / 2

        def forward(image: np.ndarray) -> np.ndarray:
            return transform(image.reshape(self.shape)).take(order) / pixels**0.5

        def adjoint(values: np.ndarray) -> np.ndarray:
            coefficients = np.zeros(pixels, values.dtype)
            coefficients[order] = values / pixels**0.5
            return transform(coefficients.reshape(self.shape)).ravel()

        self.matrix = pylops.FunctionOperator(forward, adjoint, len(order), pixels, dtype="float32")

    def data(self, readings: np.ndarray) -> np.ndarray:
        return (readings - readings[0] / 2) / self.norm


def best_times(*works: Callable[[], object]) -> list[float]:
    """Milliseconds. The works take turns, so a busy spell favours none."""
    times = np.zeros((3, len(works)))
    for index in np.ndindex(times.shape):
        began = time.perf_counter()
        works[index[1]]()
        times[index] = time.perf_counter() - began
    return list(1e3 * times.min(axis=0))
