"""The size of a run's pixels at the object."""

from dataclasses import replace

from ..storage import Run, update_run
from .runs import RunLike, as_run

SMALLEST_PIXEL, LARGEST_PIXEL = 1e-9, 1e9
"""In millimetres: far beyond X-ray microscopes and lidar."""


def set_pixel_size(run: RunLike, millimetres: float | None) -> Run:
    """Keep a pixel size with a run and in its file, for scale bars and measuring.

    Args:
        run: A run, or the path of its file.
        millimetres: The width of one pixel at the object. None takes it out.

    Example:
        run = set_pixel_size("scan.h5", 0.125)
    """
    check_pixel_size(millimetres)
    run = as_run(run)
    if run.path:
        update_run(run.path, pixel_size=millimetres)
    return replace(run, pixel_size=millimetres)


def check_pixel_size(millimetres: float | None) -> None:
    if millimetres is not None and not SMALLEST_PIXEL <= millimetres <= LARGEST_PIXEL:
        raise ValueError(
            f"A pixel cannot be {millimetres:g} mm wide; give a size from {SMALLEST_PIXEL:g} to "
            f"{LARGEST_PIXEL:g} mm."
        )
