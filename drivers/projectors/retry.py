"""Bounded patience with a projector: trying again, and waiting for it."""

from collections.abc import Callable
from typing import TypeVar

from ..clock import Clock
from ..errors import InstrumentError, ReadingFailed

ATTEMPTS = 3
_POLL_INTERVAL = 0.002

T = TypeVar("T")


def retrying(action: Callable[[], T]) -> T:
    """Repeat a whole action, from its start, while one of its exchanges gets lost."""
    for _ in range(ATTEMPTS - 1):
        try:
            return action()
        except ReadingFailed:
            continue
    try:
        return action()
    except ReadingFailed as error:
        raise InstrumentError(f"{error} It failed {ATTEMPTS} times in a row.") from error


def wait_until(
    condition: Callable[[], object], clock: Clock, timeout: float, interval: float = _POLL_INTERVAL
) -> bool:
    """Poll until the condition holds; False if time ran out first."""
    deadline = clock.now() + timeout
    while not condition():
        if clock.now() > deadline:
            return False
        clock.sleep(interval)
    return True
