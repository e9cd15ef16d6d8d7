"""A run's image or edges, in one call."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..common.errors import SettingError
from ..common.progress import Progress
from ..reconstruction.picture_warning import warn_of
from ..reconstruction.registry import MethodLike, find_method, share_settings
from ..storage.channels import choose_channels
from .pictures import Picture, Recipe
from .runs import RunLike, as_run
from .solver import Solver


def solve(
    run: RunLike,
    method: MethodLike = "tv",
    *,
    count: int | None = None,
    frame: int | None = None,
    channel: str | int | None = None,
    band: tuple[float, float] | None = None,
    noise: float | None = None,
    progress: Progress | None = None,
    solver: Solver | None = None,
    **settings: Any,
) -> Picture:
    """The image of a run, as the window and `ghostbench reconstruct` give it.

    The run's corrections, noise level and flat field are applied. A picture that is in doubt
    comes with a `PictureWarning`.

    Args:
        run: A run, or the path of its file.
        method: A method's name, `file.py:name`, or your own function or class.
        count: Use only the first readings.
        frame: One frame of a video, counted from 0. By default all, as a stack.
        channel: One channel, by name or counted from 0. By default all, as a stack.
        band: The sum of the channels between two wavelengths in nanometres, such as (500, 550).
        noise: The standard deviation of one exposure, in place of the measured or estimated one.
        progress: Called as `progress(done, total)`.
        solver: Give one `Solver` to many calls, so that the same patterns are prepared once.
        settings: The method's own, such as `smoothing`, `mu` or `weights`.

    Example:
        image = np.asarray(solve("scan.h5", "tv", smoothing=2))
    """
    return _solve(
        run, Recipe(method, "image", settings), count, frame, channel, band, noise, progress, solver
    )


def edges(
    run: RunLike,
    method: MethodLike = "hed",
    *,
    image_method: MethodLike = "tv",
    count: int | None = None,
    frame: int | None = None,
    channel: str | int | None = None,
    band: tuple[float, float] | None = None,
    noise: float | None = None,
    progress: Progress | None = None,
    solver: Solver | None = None,
    **settings: Any,
) -> Picture:
    """The edge map of a run, in 0..1, as the window and `ghostbench edges` give it.

    Args:
        image_method: The method whose image `hed` and `sobel` look at.
        settings: Each goes to whichever of the two methods has it.
        channel, band: As for `solve`, but by default the total.
        The rest: As for `solve`.

    Example:
        edges("scan.h5", "sobel", image_method="tval3", mu=4096).save("edges.png")
    """
    methods = find_method(method, "edges"), find_method(image_method)
    of_edges, of_image = share_settings(methods, settings)
    recipe = Recipe(method, "edges", of_edges, Recipe(image_method, "image", of_image))
    return _solve(run, recipe, count, frame, channel, band, noise, progress, solver)


def _solve(
    run: RunLike,
    recipe: Recipe,
    count: int | None,
    frame: int | None,
    channel: str | int | None,
    band: tuple[float, float] | None,
    noise: float | None,
    progress: Progress | None,
    solver: Solver | None,
) -> Picture:
    run, solver = as_run(run), solver or Solver()
    if noise is not None:
        if np.ndim(noise) or not 0 <= noise < math.inf:
            raise SettingError(
                "{noise} cannot be {value}; give one number, 0 or more.", value=noise
            )
        run = replace(run, given_noise=noise)
    if frame is not None:
        run = run.frame(frame)
    if channel is not None or band is not None:
        recipe = replace(recipe, channels=choose_channels(run.channels, channel, band))
    if count is not None and not 1 <= count <= len(run.readings):
        raise SettingError(
            "{count} must be from 1 to {most} for {name}.",
            most=len(run.readings),
            name=run.path or "this run",
        )
    whole_video = run.frame_count > 1 and run.frame_index is None
    picture = (solver.solve_video if whole_video else solver.solve)(run, recipe, count, progress)
    warn_of((f"{run.path.name}: {text}" if run.path else text for text in picture.warnings), 2)
    return picture
