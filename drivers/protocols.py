"""What the scan loop asks of a projector and of a detector."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..common.progress import Progress


class Region(NamedTuple):
    """A rectangle on the projector, in fractions of its whole height and width."""

    top: float = 0.0
    left: float = 0.0
    height: float = 1.0
    width: float = 1.0


MAX_CHANNELS = 8192
"""The most values in one reading: twice the longest line sensor of a compact spectrometer."""


class Channel(NamedTuple):
    """One of the values in a reading, such as `Channel("red", "V", 620.0)`."""

    name: str
    unit: str = ""
    wavelength: float | None = None
    """In nanometres."""


class Instrument(Protocol):
    def open(self) -> None:
        """Connect and apply every setting. `close` must follow, even if this fails."""

    def close(self) -> None:
        """Make the instrument safe and free its handles. Safe to repeat, also after an unplug."""

    def describe(self) -> dict[str, Any]:
        """Identity and settings as the instrument reports them, as JSON values."""
        ...


class Projector(Instrument, Protocol):
    frame_period: float
    """Seconds per video frame; 0 where the light is steady."""
    settling_time: float
    """A wait after `show` that is safe without calibration, in seconds."""

    def field(self, shape: tuple[int, int], region: Region | None = None) -> Region:
        """Where patterns of this shape land: inside `region`, or on the bench's own field."""
        ...

    def show(self, pattern: np.ndarray, region: Region | None = None) -> None:
        """Show transmissions in 0..1, row 0 on top. Returns once the frame has been swapped."""

    def check_shown(self) -> None:
        """Raises unless the pattern is still on show; ReadingFailed if showing it again may do."""

    def set_light(self, on: bool) -> None:
        """Switch the projector's own source, or blank it where it has none."""


class Detector(Instrument, Protocol):
    """Gives one number for each reading. See `ChannelDetector` for several."""

    unit: str

    def set_integration(self, seconds: float) -> float:
        """Average each reading over about this long. Returns the time that a reading takes."""
        ...

    def set_range(self, peak: float | None) -> float | None:
        """Lock a range that holds `peak`, or range freely on None. Returns the range's top.

        With several channels, `peak` is the brightest one's, and all share the range.
        """
        ...

    def read(self) -> float | np.ndarray:
        """One fresh, finite reading. Raises OverRange or ReadingFailed in place of a bad one."""
        ...


class ChannelDetector(Detector, Protocol):
    """Gives a vector for each reading. Its `unit` is that of its first channel."""

    @property
    def channels(self) -> Sequence[Channel]:
        """Known once it is open, and the same until it is closed. Names differ from each other."""
        ...

    def read(self) -> float | np.ndarray:
        """One fresh value per channel: inf where that channel is over range, NaN where it has none.

        Raises ReadingFailed if the whole reading was lost, and may raise OverRange if all of it
        is over range. With a single channel it may answer as any other detector does.
        """
        ...


def channels_of(detector: Detector) -> tuple[Channel, ...]:
    """The channels of an open detector. One that declares none has a single, unnamed one."""
    return tuple(getattr(detector, "channels", None) or [Channel("", detector.unit)])


def spectral_channels(wavelengths: Iterable[float], unit: str) -> tuple[Channel, ...]:
    """Channels named by their wavelengths in nanometres: `spectral_channels([500, 510], "W")`."""
    return tuple(Channel(f"{float(nm):.7g} nm", unit, float(nm)) for nm in wavelengths)


class Shutter(Instrument, Protocol):
    def set_open(self, is_open: bool) -> None:
        """Pass or block the beam. Returns once the blade has moved."""


@runtime_checkable
class TriggeredProjector(Projector, Protocol):
    """Plays batches on its own clock, with one trigger pulse per pattern."""

    def batch_size(self, shape: tuple[int, int]) -> int:
        """The most patterns in one batch; 0 if it cannot trigger as it is set up."""
        ...

    def load(
        self,
        patterns: np.ndarray,
        period: float,
        region: Region | None = None,
        progress: Progress | None = None,
    ) -> tuple[int, float]:
        """Upload a batch. Returns the pulses that it will give and their real period.

        Pulses past `len(patterns)` are padding, and their readings are dropped.
        """
        ...

    def play(self) -> None:
        """Play the loaded batch once, to its end. Raises ReadingFailed on a dropped frame."""


@runtime_checkable
class FreeRunningProjector(TriggeredProjector, Protocol):
    """Has no exact pulse count: `load` returns an upper bound, and markers locate the batch."""

    def match(self, values: np.ndarray) -> np.ndarray:
        """One reading per loaded pattern. Raises ReadingFailed on a dropped or repeated frame."""
        ...


@runtime_checkable
class TriggeredDetector(Detector, Protocol):
    """Takes one reading per trigger pulse."""

    has_trigger: bool
    """False if no trigger is wired to it."""

    def arm(self, pulses: int, period: float) -> None:
        """Get ready for a batch; called before the projector plays."""

    def collect(self, exact: bool = True) -> np.ndarray:
        """(pulses,) or (pulses, channels), inf where over range.

        If `exact`, a wrong count of pulses fails.
        """
        ...


class Driver(NamedTuple):
    """A line of the table of drivers, which can be read without importing any of them."""

    title: str
    location: str
    """`.module:Class`, relative to this package."""


class Found(NamedTuple):
    """A connected instrument, and the settings that select it."""

    description: str
    settings: dict[str, Any]
