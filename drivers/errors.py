"""What instruments raise. Every message names the cause and what to do about it."""

import importlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class InstrumentError(OSError):
    """An instrument cannot be reached or refused a command; trying again will not help."""


class ReadingFailed(InstrumentError):
    """One reading or batch was lost (timeout, garbled reply, wrong pulse count). Take it again."""


class OverRange(ReadingFailed):
    """The light was above the detector's range, so there is no number to store."""


def require(module: str, extra: str) -> Any:
    """Import a vendor's package, or say how to install the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InstrumentError(
            f"This instrument needs the Python package {module!r}; in the ghostbench folder, "
            f'run: python -m pip install -e ".[{extra}]"'
        ) from error


def retry[T](action: Callable[[], T], attempts: int = 3) -> T:
    """Repeat an exchange that is harmless to repeat, until it goes through or is hopeless."""
    for _ in range(attempts - 1):
        with suppress(ReadingFailed):
            return action()
    try:
        return action()
    except ReadingFailed as error:
        raise InstrumentError(f"{error} It failed {attempts} times in a row.") from error
