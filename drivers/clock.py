"""Time on a bench: real, or virtual so that a simulated wait costs nothing."""

import time
from collections.abc import Callable


class Clock:
    def now(self) -> float:
        return time.perf_counter()

    def sleep(self, seconds: float) -> None:
        if seconds > 0:
            time.sleep(seconds)

    def wait_until(
        self, condition: Callable[[], object], timeout: float, interval: float = 0.002
    ) -> bool:
        """Poll until the condition holds; False if time ran out first."""
        deadline = self.now() + timeout
        while not condition():
            if self.now() > deadline:
                return False
            self.sleep(interval)
        return True


class VirtualClock(Clock):
    """Moves only when something sleeps on it, which also makes simulations repeatable."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += max(seconds, 0.0)


class Pacer:
    """Holds a loop to a steady rate in real time, whatever each turn of it costs."""

    # Catching up a little absorbs late wake-ups; after a pause it would be a burst.
    _CATCH_UP = 0.25

    def __init__(self) -> None:
        self._due = -float("inf")

    def wait(self, seconds: float) -> None:
        now = time.perf_counter()
        if now - self._due > self._CATCH_UP:
            self._due = now
        self._due += seconds
        if self._due > now:
            time.sleep(self._due - now)
