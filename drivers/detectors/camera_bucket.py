"""Turns a camera's picture into a bucket reading: the mean over a region, grey or in colour."""

from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import model_validator

from ...common.settings import setting
from ..protocols import Channel
from .exposing import ExposureSettings, Frame

_COLOURS = {"red": 620.0, "green": 540.0, "blue": 460.0}
"""Nominal wavelengths of a colour sensor's filters, in nanometres."""


class CameraSettings(ExposureSettings):
    colour: bool = setting(False, "Colour", "Read red, green and blue as three channels")
    left: float = setting(0.0, "Region left", "As a share of the picture", ge=0, lt=1)
    top: float = setting(0.0, "Region top", "As a share of the picture", ge=0, lt=1)
    width: float = setting(1.0, "Region width", "As a share of the picture", gt=0, le=1)
    height: float = setting(1.0, "Region height", "As a share of the picture", gt=0, le=1)

    @model_validator(mode="after")
    def _check_region(self) -> Self:
        if max(self.left + self.width, self.top + self.height) > 1 + 1e-9:
            raise ValueError(
                "The region runs off the picture; keep left + width and top + height to 1 or less."
            )
        return self


def camera_channels(settings: CameraSettings, unit: str) -> tuple[Channel, ...]:
    """Red, green and blue, or a single channel."""
    if settings.colour:
        return tuple(Channel(name, unit, nm) for name, nm in _COLOURS.items())
    return (Channel("", unit),)


def bucket(
    picture: np.ndarray,
    settings: CameraSettings,
    to_counts: Callable[[np.ndarray], np.ndarray],
    full_scale: float,
) -> Frame:
    """`picture` is (rows, columns, colours). `to_counts` makes its codes proportional to light."""
    rows, columns, _ = picture.shape
    region = picture[
        _span(settings.top, settings.height, rows), _span(settings.left, settings.width, columns)
    ]
    planes = np.moveaxis(region, 2, 0)
    counts = np.array([to_counts(plane).mean(dtype=float) for plane in planes])
    fullness = to_counts(np.array([_brightest(plane) for plane in planes])) / full_scale
    if settings.colour:
        return Frame(counts, fullness)
    return Frame(counts.mean(keepdims=True), fullness.max(keepdims=True))


def _span(start: float, length: float, pixels: int) -> slice:
    first = int(start * pixels)
    return slice(first, max(round((start + length) * pixels), first + 1))


def _brightest(plane: np.ndarray) -> np.number:
    """Hot pixels stand alone, so it takes two side by side to count."""
    return (np.minimum(plane[:, 1:], plane[:, :-1]) if plane.shape[1] > 1 else plane).max()
