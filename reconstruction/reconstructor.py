"""From arrays of patterns and readings to an image or its edges. For a run, see `analysis`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..common.progress import Progress
from .channels import Cube, solve_channels
from .measurement.readings import checked_level, checked_readings
from .methods.method import Data, Method, Result, Shows
from .patterns import PatternSet, as_pattern_set
from .registry import MethodLike, find_method, share_settings

Level = Any
"""A number, one for each channel, or None."""


class Reconstructor:
    """A method made ready for one pattern set, to solve any number of scans.

    Args:
        patterns: A pattern set, or an array (count, rows, columns).
        method: A method's name, `file.py:name`, or your own function or class.
        weights: For a network, a file that you trained.
        settings: The method's own, such as `mu` and `isotropic` for `tval3`.

    Example:
        solver = Reconstructor(patterns, "tv")
        early = solver.solve(readings[:100], dark=0.0)
        later = solver.solve(readings, dark=0.0, start=early)
    """

    def __init__(
        self,
        patterns: PatternSet | ArrayLike,
        method: MethodLike = "tv",
        weights: str | Path | None = None,
        **settings: Any,
    ) -> None:
        self.patterns, self.method = as_pattern_set(patterns), method
        self._method = _prepared(self.patterns, method, "image", weights, settings)

    def solve(
        self,
        readings: ArrayLike,
        dark: Level = None,
        start: ArrayLike | None = None,
        noise: Level = None,
        smoothing: float = 1.0,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """The image from the readings of the first patterns. The arguments are `reconstruct`'s."""
        method = self._method
        if smoothing != 1 and "smoothing" in method.Settings.model_fields:
            method = type(method)(self.patterns, method.settings.replace(smoothing=smoothing))
        if _has_channels(shape := np.shape(readings)):
            if shape[0] < shape[1] == len(self.patterns):
                raise ValueError(
                    f"Readings of shape {shape} have a column for each pattern; give channels as "
                    "(count, channels), and several scans to solve_stack."
                )
            return np.asarray(solve_cube(method, readings, dark, noise, progress=progress))
        data = checked_data(self.patterns, readings, dark, noise)
        if start is not None:
            start = np.asarray(start, dtype=float)
            if start.shape != self.patterns.image_shape or not np.isfinite(start).all():
                raise ValueError(
                    f"start must be a finite image of shape {self.patterns.image_shape}; give an "
                    "earlier result, or None."
                )
        return np.asarray(
            solve_all(method, [data._replace(image=start, progress=progress)])[0].image
        )

    def solve_stack(
        self, readings: ArrayLike, dark: ArrayLike | None = None, noise: ArrayLike | None = None
    ) -> np.ndarray:
        """An image for each row of readings. NaN in `dark` or `noise` means unknown."""
        rows = np.asarray(readings, dtype=float)
        if _has_channels(rows.shape[1:]):
            levels = (np.full(rows.shape[::2], level, dtype=float) for level in (dark, noise))
            return np.array([solve_cube(self._method, *x) for x in zip(rows, *levels, strict=True)])
        levels = (np.full(len(rows), level, dtype=float) for level in (dark, noise))
        scans = [checked_data(self.patterns, *each) for each in zip(rows, *levels, strict=True)]
        return np.array([result.image for result in solve_all(self._method, scans)])


def reconstruct(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    method: MethodLike = "tv",
    dark: Level = None,
    *,
    noise: Level = None,
    smoothing: float = 1.0,
    start: ArrayLike | None = None,
    weights: str | Path | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> np.ndarray:
    """An image for which `np.tensordot(patterns, image, 2) + dark` fits the readings.

    The correlation methods define it only up to scale and offset.

    Args:
        patterns, method, weights, settings: As for `Reconstructor`.
        readings: One for each of the first patterns, with NaN for a missing one. Readings
            (count, channels) give (channels, rows, columns), and take a dark and a noise for each.
        dark: The reading with all mirrors off. None has it estimated.
        noise: The standard deviation of one reading. None has it estimated.
        smoothing: Multiplies the weight of the prior: above 1 is smoother, below 1 sharper.
        start: An earlier image of a single channel to go on from.
        progress: Called as `progress(done, total)`.

    Example:
        image = reconstruct(patterns, readings, "tval3", dark=0.0, isotropic=False)
    """
    solver = Reconstructor(patterns, method, weights, **settings)
    return solver.solve(readings, dark, start, noise, smoothing, progress)


def reconstruct_edges(
    patterns: PatternSet | ArrayLike,
    readings: ArrayLike,
    method: MethodLike = "hed",
    dark: float | None = None,
    *,
    noise: float | None = None,
    image: ArrayLike | None = None,
    image_method: MethodLike = "tv",
    weights: str | Path | None = None,
    **settings: Any,
) -> np.ndarray:
    """An edge map of the image's shape, with values in 0..1.

    Args:
        image, image_method: `hed` and `sobel` look at this image, or else at that method's.
        The rest: As for `reconstruct`.

    Example:
        edges = reconstruct_edges(patterns, readings, "sobel", dark=0.0)
    """
    patterns = as_pattern_set(patterns)
    finder = _prepared(patterns, method, "edges", weights, settings)
    data = checked_data(patterns, readings, dark, noise)
    if finder.takes == "image":
        if image is None:
            image = reconstruct(patterns, readings, image_method, dark, noise=noise)
        data = data._replace(image=_checked_image(image))
    return np.asarray(solve_all(finder, [data])[0].edges)


def edges_of_image(
    image: ArrayLike, method: MethodLike = "hed", weights: str | Path | None = None, **settings: Any
) -> np.ndarray:
    """The edges of an image in any unit, as in `edges_of_image(photograph, "sobel")`."""
    if (kind := find_method(method, "edges")).takes != "image":
        raise ValueError(f"{kind.name} works on a run's readings; for an image, use hed or sobel.")
    image = _checked_image(image)
    no_patterns = as_pattern_set(np.zeros((0, *image.shape)))
    finder = _prepared(no_patterns, kind, "edges", weights, settings)
    return np.asarray(finder.solve(Data(np.empty(0), image=image)).edges)


def checked_data(
    patterns: PatternSet, readings: ArrayLike, dark: float | None, noise: float | None
) -> Data:
    """What a method may rely on, or a ValueError that names the bad argument."""
    readings = checked_readings(readings, len(patterns))
    return Data(readings, checked_level(dark, "dark"), checked_level(noise, "noise", lowest=0))


def solve_all(method: Method, scans: Sequence[Data]) -> list[Result]:
    """A result for each scan; zeros for one that has no readings."""
    with_readings = [data for data in scans if len(data.readings)]
    results = iter(method.solve_stack(with_readings) if with_readings else ())
    shape = 2, *method.patterns.image_shape
    return [next(results) if len(data.readings) else Result(*np.zeros(shape)) for data in scans]


def solve_cube(
    method: Method,
    readings: ArrayLike,
    dark: Level,
    noise: Level,
    start: Cube | None = None,
    progress: Progress | None = None,
) -> Cube:
    """Readings (count, channels), solved together by an image method."""

    def solve(
        series: np.ndarray, dark: float | None, start: np.ndarray | None, noise: float | None
    ) -> np.ndarray:
        data = checked_data(method.patterns, series, dark, noise)._replace(image=start)
        return np.asarray(solve_all(method, [data])[0].image)

    # The difference of two colours is no digit, and a method of unknown scale may rescale it.
    mix = method.has_unit and method.takes != "own"
    return solve_channels(method.patterns, readings, solve, dark, noise, start, progress, mix)


def _has_channels(shape: tuple[int, ...]) -> bool:
    """A single row or column is one series."""
    return len(shape) == 2 and min(shape) > 1


def _prepared(
    patterns: PatternSet,
    method: MethodLike,
    gives: Shows,
    weights: str | Path | None,
    settings: dict[str, Any],
) -> Method:
    kind = find_method(method, gives)
    if "weights" in kind.Settings.model_fields:
        settings = settings | {"weights": weights}
    return kind(patterns, kind.Settings(**share_settings([kind], settings)[0]))


def _checked_image(image: ArrayLike) -> np.ndarray:
    image = np.asarray(image, dtype=float)
    if image.ndim != 2 or not image.size or not np.isfinite(image).all():
        raise ValueError("Edges need a grey image of finite numbers, in rows and columns.")
    return image
