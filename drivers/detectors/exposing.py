"""What spectrometers and cameras share: pixels that fill up over an exposure.

The exposure is their range. Readings are counts per second, so they do not depend on it.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import retry
from ..protocols import Channel
from .readings import as_reading

_CLIPPED = 0.9
"""Of full scale. Sensors bend, and some stop, before their highest code."""
_FULLEST_WHEN_RANGING = 0.7


class ExposureSettings(Settings):
    exposure: float | None = setting(
        None,
        "Exposure",
        "Of one frame; without it, the longest that holds all-on",
        unit="s",
        ge=1e-6,
        le=600,
    )


class Frame(NamedTuple):
    """One exposure. Each array has a value per channel."""

    counts: np.ndarray
    fullness: np.ndarray
    """The channel's brightest raw pixel, as a share of full scale."""


class ExposingDetector(ABC):
    """Averages frames over the integration time. A subclass connects, exposes and takes frames."""

    unit = "counts/s"
    channels: tuple[Channel, ...] = ()
    emulator: Any = None
    _longest_automatic = math.inf
    _frames_to_change = 2
    """Frames that may still have the old exposure after a new one was set."""

    def __init__(self, settings: ExposureSettings, clock: Clock | None) -> None:
        self._exposure_settings, self._clock = settings, clock or Clock()
        self._state: dict[str, Any] = {}
        self._integration, self._ceiling, self._is_ranging = 0.02, math.inf, True
        self._asked = self._exposure = 0.0
        self._old_frames = 0

    def open(self) -> None:
        self.close()
        self._connect()
        self._asked = self._exposure = 0.0
        self.set_range(None)

    def describe(self) -> dict[str, Any]:
        settings = self._exposure_settings.model_dump(mode="json")
        return settings | self._state | {"exposure": self._exposure}

    def set_integration(self, seconds: float) -> float:
        self._integration = seconds
        self._choose_exposure()
        return max(seconds, self._exposure) + self._stale_time()

    def set_range(self, peak: float | None) -> float | None:
        """While it ranges, the exposure only ever falls, so what it has reached holds all-on."""
        self._is_ranging = peak is None and self._exposure_settings.exposure is None
        self._ceiling = math.inf if peak is None else self._exposure
        self._choose_exposure()
        return None

    def read(self) -> float | np.ndarray:
        frame = self._ranged_frame()
        return as_reading(
            np.where(frame.fullness < _CLIPPED, frame.counts / self._exposure, np.inf),
            f"The detector's pixels are full after {1e3 * self._exposure:.3g} ms; "
            "dim the light or shorten the exposure.",
        )

    @contextmanager
    def halved_exposure(self) -> Iterator[bool]:
        """For a test of linearity. Gives False if the exposure cannot be shorter than it is."""
        asked, exposure, is_ranging = self._asked, self._exposure, self._is_ranging
        try:
            self._is_ranging = False
            self._expose_for(exposure / 2)
            yield self._exposure < 0.75 * exposure
        finally:
            self._is_ranging = is_ranging
            self._expose_for(asked)

    def linearity_advice(self, ratio: float) -> str:
        """What to do if a reading at half the exposure is `ratio` times the one before."""
        return "Turn off any gamma or automatic gain in the detector, or use less light."

    @abstractmethod
    def close(self) -> None:
        """Free the device. Safe to repeat."""

    @abstractmethod
    def _connect(self) -> None:
        """Open the device, and fill in `channels` and `_state`."""

    @abstractmethod
    def _set_exposure(self, seconds: float) -> float:
        """Returns the exposure that the device took, which is as near as it can go."""

    @abstractmethod
    def _take(self) -> Frame:
        """The next frame that the device has."""

    @abstractmethod
    def _drop_stale(self) -> None:
        """Make sure that the next frame was begun after this call."""

    @abstractmethod
    def _stale_time(self) -> float:
        """About how long `_drop_stale` takes."""

    def _ranged_frame(self) -> Frame:
        frame = self._average()
        while self._is_ranging and frame.fullness.max() > _FULLEST_WHEN_RANGING:
            before, self._ceiling = self._exposure, self._exposure / 2
            self._choose_exposure()
            if self._exposure >= before:
                break
            frame = self._average()
        return frame

    def _average(self) -> Frame:
        self._drop_stale()
        while self._old_frames:
            self._take()
            self._old_frames -= 1
        start = self._clock.now()
        frames = [self._take()]
        while (self._clock.now() - start) * (1 + 0.5 / len(frames)) < self._integration:
            frames.append(self._take())
        counts, fullness = zip(*frames, strict=True)
        return Frame(np.mean(counts, axis=0), np.max(fullness, axis=0))

    def _choose_exposure(self) -> None:
        automatic = min(self._integration, self._ceiling, self._longest_automatic)
        self._expose_for(self._exposure_settings.exposure or automatic)

    def _expose_for(self, seconds: float) -> None:
        if seconds != self._asked:
            self._asked, self._old_frames = 0.0, self._frames_to_change
            self._exposure = retry(lambda: self._set_exposure(seconds))
            self._asked = seconds
