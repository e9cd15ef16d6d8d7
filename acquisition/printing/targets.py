"""The pictures of a print plan, and their size in millimetres."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...storage.images import read_image
from ...storage.targets import load_object
from .. import Station, preset_named
from ..alignment import alignment_pattern
from .charts import CHARTS, Chart
from .plan import SHEETS, PrintPlan

_DIGITS = [f"block_{digit}" for digit in range(1, 10)]
_DIGIT_PRESET = "digits-0.8"


@dataclass(frozen=True)
class Targets:
    pictures: dict[str, np.ndarray]
    """By name, in 0..1. What is bright gets no ink, on film and on paper alike."""
    width: float
    height: float
    outline: tuple[float, float, float, float] | None
    """Where a network expects the object, as in a scan preset."""
    chart: Chart | None = None
    """Shapes to draw over the picture, which is then only their ground."""


def targets_of(plan: PrintPlan, station: Station) -> Targets:
    """The bench is asked only if the plan gives no width or height."""
    size, outline, chart = plan.size, None, None
    name = plan.target.removesuffix(".png")
    if plan.target in SHEETS or name in _DIGITS:
        # The digit networks were trained on digits that are stretched over the whole field.
        preset = preset_named(_DIGIT_PRESET)
        size, outline = size or preset.plan.size, preset.outline
    if plan.target == "outline":
        assert size
        pictures = {"outline": alignment_pattern("outline", size, outline)}
    elif name in CHARTS and not Path(plan.target).is_file():
        pictures, chart = {name: np.zeros((1, 1))}, CHARTS[name]
    else:
        names = _DIGITS if plan.target == "digits" else [plan.target]
        pictures = {Path(name).stem: _read(name) for name in names}

    rows, columns = size or next(iter(pictures.values())).shape
    if plan.width or plan.height:
        width = plan.width or (plan.height or 0) * columns / rows
    else:
        field = size or station.config.measured_at
        width = _pixel_size(station, field) * min(field[1], field[0] * columns / rows)
    if plan.negative:
        pictures = {name: 1 - picture for name, picture in pictures.items()}
    if plan.mirror:
        pictures = {name: np.fliplr(picture) for name, picture in pictures.items()}
    height = plan.height or width * rows / columns
    return Targets(pictures, width, height, outline, chart and chart(min(width, height)))


def _read(name: str) -> np.ndarray:
    # A print resolves more than the simulated bench, whose objects are shrunk.
    return read_image(name) if Path(name).is_file() else load_object(name)


def _pixel_size(station: Station, size: tuple[int, int]) -> float:
    config = station.config
    if config.mm_per_pixel is None:
        raise ValueError(
            "The size of this bench's field is not known; give the target's width in mm, or a "
            "bench whose mm_per_pixel is set."
        )
    if size == config.measured_at:
        return config.mm_per_pixel
    if station.busy:
        raise ValueError("The bench is busy; let it finish, or give the target's width in mm.")
    # Pixels are whole mirrors, and some projectors tell how many they have only when connected.
    try:
        return station.submit(lambda bench: bench.pixel_size(size) or 0.0).result()
    except OSError as error:
        raise OSError(
            f"The field of a {size[0]} x {size[1]} scan depends on the projector, so connect the "
            f"bench or give the target's width in mm. {error}"
        ) from error
