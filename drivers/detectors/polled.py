"""What detectors have in common that answer with numbers when asked, and range themselves."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ...common.settings import Settings, setting
from ..clock import Clock
from ..errors import retry
from .readings import Names, as_reading, named_channels, split_names


class ScaleSettings(Settings):
    names: Names = setting(
        "", "Names", "One for each number of an answer that has several, such as X, Y"
    )
    full_scale: float | None = setting(
        None,
        "Full scale",
        "A reading this large has clipped, and is stored as missing",
        gt=0,
        empty="unknown",
    )
    inverted: bool = setting(False, "Inverted", "The reading falls as the light rises")


class PolledDetector(ABC):
    """Integrates by averaging answers until the time is up."""

    def __init__(self, settings: ScaleSettings, unit: str, clock: Clock) -> None:
        self.unit = unit
        self.channels = named_channels(split_names(settings.names), unit)
        self._scale, self._clock = settings, clock
        self._integration = self._answer_time = 0.0
        self.emulator: Any = None

    def set_integration(self, seconds: float) -> float:
        self._integration = seconds
        return max(seconds, self._answer_time)

    def set_range(self, peak: float | None) -> float | None:
        return self._scale.full_scale

    def read(self) -> float | np.ndarray:
        end = self._clock.now() + self._integration - self._answer_time / 2
        values = [self._ask(first=True)]
        while self._clock.now() < end:
            values.append(self._ask(first=False))
        mean = np.mean(values, axis=0)
        return as_reading(
            np.where(np.isinf(mean), np.inf, -mean) if self._scale.inverted else mean,
            "The detector is over its range; dim the light or raise the range.",
        )

    @abstractmethod
    def _ask(self, first: bool) -> np.ndarray:
        """A number for each channel, or inf.

        The `first` of a reading must have been measured after this call began.
        """

    def _check_answers(self) -> None:
        """Find out on connecting, not in mid-scan, whether the instrument answers."""

        def time_answer() -> None:
            start = self._clock.now()
            self._ask(first=True)
            self._answer_time = self._clock.now() - start

        retry(time_answer)
        # The first answer can include a start-up or a recovery, so a second one is timed.
        retry(time_answer)
