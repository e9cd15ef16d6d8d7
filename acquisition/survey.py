"""Two short measurements of the scene: where the object is, and how even the light is."""

import numpy as np

from ..common.progress import Progress
from ..drivers.bench import Bench
from ..drivers.errors import InstrumentError
from ..drivers.protocols import Region
from .light import prepare_light
from .plan import ScanPlan
from .regions import part_of
from .sampler import Sampler, make_sampler
from .setup import FlatField

_BARS = 20
_COSINES = 8
"""Along each axis. Light varies slowly across a field, and each further term adds noise."""


def find_object(bench: Bench, plan: ScanPlan, progress: Progress | None = None) -> Region:
    """The box around all that passes light in the bench's field, from bars along each axis."""
    sampler = _ready(bench, plan, progress)
    rows, columns = plan.size
    down, across = (np.linspace(0, size, min(_BARS, size) + 1).round() for size in plan.size)
    bars = [
        np.broadcast_to(_bars(down, rows)[:, :, None], (len(down) - 1, rows, columns)),
        np.broadcast_to(_bars(across, columns)[:, None, :], (len(across) - 1, rows, columns)),
        np.zeros((8, rows, columns), np.float32),
    ]
    readings = _measure(sampler, np.concatenate(bars), progress)
    by_row, by_column, dark = np.split(readings, np.cumsum([len(bars[0]), len(bars[1])]))
    top, bottom = _lit_span(by_row - dark.mean(), dark.std(), down / rows)
    left, right = _lit_span(by_column - dark.mean(), dark.std(), across / columns)
    return part_of(bench.projector.field(plan.size), top, left, bottom, right)


def measure_flat_field(bench: Bench, plan: ScanPlan, progress: Progress | None = None) -> FlatField:
    """Scan the bench's whole field with coarse cosines. Take the object out first."""
    sampler = _ready(bench, plan, progress)
    down, across = (
        np.cos(np.pi * np.arange(min(_COSINES, size))[:, None] * (np.arange(size) + 0.5) / size)
        for size in plan.size
    )
    waves = np.einsum("ar,bc->abrc", down, across).reshape(-1, *plan.size).astype(np.float32)
    # Most of a beam's shape is in the coarsest waves, so they are taken more often.
    coarse = np.indices((len(down), len(across))).max(axis=0).ravel() <= 2
    takes = np.where(coarse, 5, 1)
    order = np.repeat(np.arange(len(waves)), takes)
    # Plus, minus, minus, plus: the dark level and a steady drift both cancel.
    signs = np.array([1, -1, -1, 1], np.float32)
    readings = np.empty((len(order), 4))
    for index, wave in enumerate(order):
        if progress:
            progress(index, len(order))
        readings[index] = _measure(sampler, (1 + signs[:, None, None] * waves[wave]) / 2, None)
    weights = np.bincount(order, readings @ signs / 2) / takes
    noise = np.std(readings[:, 1] - readings[:, 2]) / np.sqrt(2 * takes)
    weights[1:][(np.abs(weights) < 3 * noise)[1:]] = 0
    image = np.tensordot(weights / (waves**2).sum(axis=(1, 2)), waves, 1)
    return FlatField(image / image.mean(), bench.projector.field(plan.size))


def _ready(bench: Bench, plan: ScanPlan, progress: Progress | None) -> Sampler:
    sampler = make_sampler(bench, plan.replace(region=None))
    prepare_light(sampler, lambda: progress(0, 0) if progress else None)
    return sampler


def _measure(sampler: Sampler, pictures: np.ndarray, progress: Progress | None) -> np.ndarray:
    readings = sampler.measure(pictures, progress)[:, 0]
    if np.isinf(readings).any():
        raise InstrumentError("The light rose above the detector's range; let it settle and retry.")
    return readings


def _bars(edges: np.ndarray, size: int) -> np.ndarray:
    pixel = np.arange(size)
    return ((pixel >= edges[:-1, None]) & (pixel < edges[1:, None])).astype(np.float32)


def _lit_span(light: np.ndarray, noise: float, edges: np.ndarray) -> tuple[float, float]:
    lit = np.flatnonzero(light > max(5 * noise, 0.03 * light.max()))
    if not len(lit):
        raise ValueError("No bar passed more light than the noise; raise the integration time.")
    # An object's last, faint part may lie in the next bar.
    margin = 0.5 / len(light)
    return float(edges[lit[0]]) - margin, float(edges[lit[-1] + 1]) + margin
