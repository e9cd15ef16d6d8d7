"""What detectors have in common that give one number when asked and have no settings we know."""

from abc import ABC, abstractmethod
from statistics import fmean
from typing import Any

from ..clock import Clock
from ..errors import OverRange, retry
from ..settings import Settings, setting


class ScaleSettings(Settings):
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

    def __init__(self, settings: ScaleSettings, clock: Clock) -> None:
        self._scale, self._clock = settings, clock
        self._integration = self._answer_time = 0.0
        self.emulator: Any = None

    def set_integration(self, seconds: float) -> float:
        self._integration = seconds
        return max(seconds, self._answer_time)

    def set_range(self, peak: float | None) -> float | None:
        return self._scale.full_scale

    def read(self) -> float:
        end = self._clock.now() + self._integration - self._answer_time / 2
        values = [self._ask(first=True)]
        while self._clock.now() < end:
            values.append(self._ask(first=False))
        return -fmean(values) if self._scale.inverted else fmean(values)

    @abstractmethod
    def _ask(self, first: bool) -> float:
        """One number. The `first` of a reading must have been measured after this call began."""

    def _check_answers(self) -> None:
        """Find out on connecting, not in mid-scan, whether the instrument answers."""

        def time_answer() -> None:
            start = self._clock.now()
            try:
                self._ask(first=True)
            except OverRange:
                return
            self._answer_time = self._clock.now() - start

        retry(time_answer)
        # The first answer can include a start-up or a recovery, so a second one is timed.
        retry(time_answer)
