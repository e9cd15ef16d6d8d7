"""Solves one weighted sum of channels after another, by a method that expects positive light."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...common.progress import Progress
from ..patterns import PatternSet
from .cube import Cube

ImageSolver = Callable[[np.ndarray, float | None, np.ndarray | None, float | None], np.ndarray]
"""Takes one series of readings, its dark level, an image to start from and its noise."""

_LIFT = 6
"""The flat field under an image of both signs, in multiples of the image's rough contrast."""
_HIGHER, _MOST_LIFTS = 8, 3
"""An image that still touches zero is lifted by so much more, so many times at most."""
_TOUCHING = 0.02


class Component(NamedTuple):
    series: np.ndarray
    """The channels' readings, added up with `weights`."""
    weights: np.ndarray
    spectrum: np.ndarray
    """What each channel gets of the series' image."""
    dark: float | None
    noise: float | None
    is_light: bool = False
    """Its image is positive, as light is."""
    overlaps: bool = False
    """Earlier components hold a part of its image, which it replaces."""


class ComponentSolver:
    """Builds a cube of `width` channels, component by component."""

    def __init__(
        self,
        patterns: PatternSet,
        solve: ImageSolver,
        width: int,
        start: Cube | None,
        progress: Progress | None,
        may_mix: bool,
    ) -> None:
        self.may_mix = may_mix
        """Whether the method can solve the differences between channels."""
        self._patterns, self._solve, self._start, self._progress = patterns, solve, start, progress
        self._empty = self.cube = Cube(np.empty((0, width)), np.empty((0, *patterns.image_shape)))
        self._flat_images: dict[tuple[float | None, bytes], np.ndarray] = {}
        self._darkest_is_zero = False
        self._solves = 0

    def add(self, components: list[Component]) -> None:
        total = self._solves + len(components)
        for component in components:
            series, weights, spectrum, dark, noise, is_light, overlaps = component
            start = self._start.mix(weights) if self._start else None
            if is_light:
                image = self._solve(series, dark, start, noise)
            else:
                image = self._signed(component, start)
            self._keep(spectrum, image - self.cube.mix(weights) if overlaps else image)
            self._solves += 1
            if self._progress:
                self._progress(self._solves, total)
        if self._darkest_is_zero:
            darkest = np.asarray(self.cube, np.float32).min(axis=(1, 2))
            self._keep(-darkest, np.ones(self._patterns.image_shape))
            self._darkest_is_zero = False

    def start_again(self) -> None:
        self.cube = self._empty

    def _keep(self, spectrum: np.ndarray, image: np.ndarray) -> None:
        spectra, images = self.cube.spectra, self.cube.images
        self.cube = Cube(np.vstack([spectra, spectrum]), np.concatenate([images, [image]]))

    def _signed(self, component: Component, start: np.ndarray | None) -> np.ndarray:
        """Lifted above zero by a flat field, whose own image is then taken off again."""
        series, dark, noise = component.series, component.dark, component.noise
        flat = self._flat_readings[: len(series)]
        if (key := (dark, np.isnan(series).tobytes())) not in self._flat_images:
            self._flat_images[key] = np.asarray(self._solve(flat + 0 * series, dark, None, None))
        level, contrast = self._level_and_contrast(series, dark)
        lift = max(_LIFT * contrast, 0 if start is None else 1.5 * (level - start.min()))
        image, height = np.empty(0), 0.0
        for attempt in range(_MOST_LIFTS):
            height = lift * _HIGHER**attempt - level
            lifted = None if start is None else start + height
            image = np.asarray(self._solve(series + height * flat, dark, lifted, noise))
            if not 0 <= image.min() < _TOUCHING * image.mean():
                break
            if not self._flat_images[key].any():
                # The readings cannot tell a flat field from an offset, so each channel needs the
                # rule that the method has applied here.
                self._darkest_is_zero = True
                break
        return image - height * self._flat_images[key]

    def _level_and_contrast(self, series: np.ndarray, dark: float | None) -> tuple[float, float]:
        """The image's mean and its rough standard deviation."""
        known = np.isfinite(series)
        if not known.any():
            return 0.0, 0.0
        flat = self._flat_readings[: len(series)][known]
        terms = np.column_stack([flat, np.ones(len(flat))][: 1 + (dark is None)])
        fitted = np.linalg.lstsq(terms, series[known])[0]
        return fitted[0], float(np.std(series[known] - terms @ fitted)) / self._pattern_length

    @cached_property
    def _flat_readings(self) -> np.ndarray:
        return self._patterns.forward(np.ones(self._patterns.image_shape))

    @cached_property
    def _pattern_length(self) -> float:
        """What a reading varies by, for an image of random pixels with a variance of 1."""
        some = self._patterns.take(np.linspace(0, len(self._patterns) - 1, 8).astype(int))
        return float(some.std(axis=(1, 2)).mean() * some[0].size ** 0.5) or 1.0
