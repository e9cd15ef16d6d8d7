"""Solves one weighted sum of channels after another, by a method that expects positive light."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...common.progress import Progress
from ..patterns import PatternSet
from .cube import Cube
from .lines import clearest_patch

ImageSolver = Callable[[np.ndarray, float | None, np.ndarray | None, float | None], np.ndarray]
"""Takes one series of readings, its dark level, an image to start from and its noise."""

_LIFT = 6
"""The flat field under an image of both signs, in multiples of the image's rough contrast."""
_HIGHER, _MOST_LIFTS = 8, 3
"""An image that still touches zero is lifted by so much more, so many times at most."""
_TOUCHING = 0.02
_PEAK = 0.3
"""The share of a line's highest point above which its image is the line, and not noise."""
_MOST_ADDED = 2
"""A line that was smoothed to less than a third has lost its shape too."""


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


_Finish = Callable[[np.ndarray, Component], np.ndarray]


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
        self.cube = Cube(np.empty((0, width)), np.empty((0, *patterns.image_shape)))
        self._flat_images: dict[tuple[float | None, bytes], np.ndarray] = {}
        self._darkest_is_zero = False
        self._solves = 0

    def add(self, components: list[Component], finish: _Finish | None = None) -> None:
        total, images = self._solves + len(components), []
        for component in components:
            series, weights, _, dark, noise, is_light = component
            start = self._start.mix(weights) if self._start else None
            if is_light:
                image = self._solve(series, dark, start, noise)
            else:
                image = self._signed(component, start)
            images.append(finish(image, component) if finish else image)
            self._solves += 1
            if self._progress:
                self._progress(self._solves, total)
        self._keep([component.spectrum for component in components], images)
        if self._darkest_is_zero:
            darkest = np.asarray(self.cube, np.float32).min(axis=(1, 2))
            self._keep([-darkest], [np.ones(self._patterns.image_shape)])
            self._darkest_is_zero = False

    def add_channels(self, channels: list[Component]) -> None:
        """Channels from whose images the others follow, so that all need the same scale."""
        self.add(channels, None if self.may_mix else self._in_the_readings_unit)

    def add_lines(self, lines: list[Component], broad: list[Component]) -> None:
        """A line is what the `broad` components predict of it, plus an image of the excess.

        That image is mostly empty, so it shows what smoothing took off the line's height.
        """
        if not self.may_mix:
            return self.add_channels([line._replace(is_light=True) for line in lines])
        series, weights = np.array([x.series for x in broad]), np.array([x.weights for x in broad])
        spectra, excesses = self.cube.spectra, []
        beside = np.flatnonzero(weights.any(axis=0) & (sum(x.weights for x in lines) == 0))
        channels = np.arange(spectra.shape[1])
        continua = np.array([np.interp(channels, beside, x.spectrum[beside]) for x in broad])
        for line in lines:
            shares = continua @ line.weights
            # A lamp's line shows the same picture as its neighbours, only brighter.
            shares[0] += self._share(line.series - shares @ series, series[0])
            predicted = shares @ weights
            spectra = spectra + np.outer(self.cube.spectra @ predicted, line.spectrum)
            excess = line.series - shares @ series
            excesses.append(line._replace(series=excess, weights=line.weights - predicted))
        self.cube = Cube(spectra, self.cube.images)
        self.add(excesses, self._at_full_height)

    def forget(self, channels: np.ndarray) -> None:
        """Take these channels out of the cube, to solve them in another way."""
        spectra = self.cube.spectra * ~channels
        self.cube = Cube(spectra[spectra.any(axis=1)], self.cube.images[spectra.any(axis=1)])

    def _keep(self, spectra: list[np.ndarray], images: list[np.ndarray]) -> None:
        if spectra:
            old = self.cube
            self.cube = Cube(np.vstack([old.spectra, spectra]), np.vstack([old.images, images]))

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

    def _in_the_readings_unit(self, image: np.ndarray, component: Component) -> np.ndarray:
        """A method may stretch each image to 0..1, so its gain and offset are fitted."""
        series = component.series
        image = image * self._share(series, self._readings_of(image, series))
        rest = series - self._readings_of(image, series)
        return image + self._level_and_contrast(rest, component.dark)[0]

    def _at_full_height(self, image: np.ndarray, component: Component) -> np.ndarray:
        """Adds back what the readings still show of the image's peaks; the rest is noise."""
        series = component.series
        peaks, limits = image - np.median(image), (0, _MOST_ADDED)
        peaks[np.abs(peaks) < _PEAK * np.abs(peaks).max()] = 0
        rest = self._beyond_flat(series - self._readings_of(image, series))
        if not peaks.any():
            # The method took it for an empty field, but the search has shown that it is not.
            peaks, limits = clearest_patch(self._patterns, np.nan_to_num(rest)), (-np.inf, np.inf)
        amount = self._share(rest, self._readings_of(peaks, series))
        return image + np.clip(amount, *limits) * peaks

    def _readings_of(self, image: np.ndarray, like: np.ndarray) -> np.ndarray:
        return self._patterns.forward(image)[: len(like)]

    def _share(self, series: np.ndarray, other: np.ndarray) -> float:
        """How much of the other is in the series, beside a flat field and an offset."""
        other = self._beyond_flat(other + 0 * series)
        return float(np.nansum(series * other) / (np.nansum(other**2) or 1.0))

    def _beyond_flat(self, series: np.ndarray) -> np.ndarray:
        terms = np.column_stack([self._flat_readings[: len(series)], np.ones(len(series))])
        known = np.isfinite(series)
        return series - terms @ np.linalg.lstsq(terms[known], series[known])[0]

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
