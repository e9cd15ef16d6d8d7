"""Keeps two copies of the program, or a copy and a dead one's guard, from driving one instrument.

The operating system holds the locks, so a crash frees them.
"""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .errors import InstrumentError

GUARD_SECONDS = 20.0
"""The longest that a guard keeps an instrument."""
_TIME_TO_FREE = 0.5
"""Seconds that the system may take to free a dead program's lock."""


def shared_folder() -> Path:
    """The same for every copy that this user runs."""
    import platformdirs

    return platformdirs.user_cache_path("ghostbench", ensure_exists=True)


@contextmanager
def instrument_lock(identity: str) -> Iterator[None]:
    """Waits for a guard that is darkening the instrument, but not for another copy."""
    with ExitStack() as held:
        try:
            with _lock(identity, "guard", GUARD_SECONDS + 1):
                held.enter_context(_lock(identity, "lock", 0))
        except TimeoutError:
            raise InstrumentError(
                f"Another copy of ghostbench is using {identity}; close it or disconnect its bench."
            ) from None
        yield


@contextmanager
def abandoned_instrument(identity: str) -> Iterator[bool]:
    """For a guard. Keeps new copies out, or gives False if one has opened the instrument."""
    with ExitStack() as held:
        try:
            held.enter_context(_lock(identity, "guard", GUARD_SECONDS))
            held.enter_context(_lock(identity, "lock", _TIME_TO_FREE))
            is_abandoned = True
        except TimeoutError:
            is_abandoned = False
        yield is_abandoned


def _lock(identity: str, kind: str, timeout: float) -> Any:
    import filelock

    name = hashlib.sha256(identity.casefold().encode()).hexdigest()[:16]
    return filelock.FileLock(shared_folder() / f"{name}.{kind}", timeout, thread_local=False)
