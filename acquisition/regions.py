"""Parts of the projector to scan: fitted to an area, dragged on an image, or found."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..drivers.protocols import Projector, Region
from .plan import ScanPlan

if TYPE_CHECKING:
    from ..storage import Run


def scan_region(plan: ScanPlan, projector: Projector) -> Region | None:
    """The least region whose patterns cover the plan's, with pixels of the usual shape.

    A projector uses whole mirrors for each pixel, so it may fill less than it is given.
    """
    if plan.region is None:
        return None
    wanted, usual = Region(*plan.region), projector.field(plan.size)
    scale = max(wanted.height / usual.height, wanted.width / usual.width)
    while min(scale * usual.height, scale * usual.width) < 1:
        height, width = min(scale * usual.height, 1), min(scale * usual.width, 1)
        region = Region(
            min(max(wanted.top + (wanted.height - height) / 2, 0), 1 - height),
            min(max(wanted.left + (wanted.width - width) / 2, 0), 1 - width),
            height,
            width,
        )
        # A region with fewer mirrors than pixels is refused.
        with suppress(ValueError):
            field = projector.field(plan.size, region)
            if field.height >= 0.99 * wanted.height and field.width >= 0.99 * wanted.width:
                return region
        scale *= 1.02
    return Region()


def part_of(field: Region, top: float, left: float, bottom: float, right: float) -> Region:
    """The edges are fractions of `field`, and are cut to it."""
    top, left, bottom, right = np.clip([top, left, bottom, right], 0, 1).tolist()
    if bottom <= top or right <= left:
        raise ValueError("The region lies outside the image; drag it over the image.")
    return Region(
        field.top + top * field.height,
        field.left + left * field.width,
        (bottom - top) * field.height,
        (right - left) * field.width,
    )


def region_of(run: Run, top: float, left: float, height: float, width: float) -> Region:
    """A box on a run's picture, in its pixels and as it is turned, as a region for a plan."""
    if run.field is None:
        raise ValueError("This run does not say where its patterns were; take a scan first.")
    rows, columns = run.planned_patterns.image_shape
    back, shown = run.orientation.inverse, run.orientation.shape((rows, columns))
    x, y = np.transpose(
        [back.point(left, top, shown), back.point(left + width, top + height, shown)]
    )
    edges = y.min() / rows, x.min() / columns, y.max() / rows, x.max() / columns
    return part_of(Region(*run.field), *edges)
