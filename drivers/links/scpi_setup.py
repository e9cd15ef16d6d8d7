"""Sends a user's set-up commands one at a time, and finds out whether each was taken."""

import re
from contextlib import suppress

from ..errors import InstrumentError, ReadingFailed
from .visa import VisaLink

_COMMAND = re.compile(r"""(?:"[^"]*"|'[^']*'|[^;])+""")
"""Up to a semicolon that is not inside quotes."""


def send_setup(link: VisaLink, text: str) -> None:
    """Send commands that are separated by semicolons. Raises InstrumentError on a refused one.

    In SCPI a header after a semicolon continues the one before, so `SENS:AVER 3;CORR:WAV 850` sets
    `SENS:CORR:WAV`. Many people write each header in full, so that is tried first.
    """
    commands = list(filter(None, map(str.strip, _COMMAND.findall(text))))
    if not (commands and _has_error_queue(link)):
        for command in commands:
            _send(link, command)
        return
    path = ""
    for command in commands:
        errors = _refusals(link, command)
        is_common = command.startswith("*")
        if errors and path and not (is_common or command.startswith(":")):
            errors = _refusals(link, command := path + command)
        if errors:
            raise InstrumentError(
                f"{link.name} refused the set-up command {command!r} ({errors[0]}); "
                "correct the bench's setup."
            )
        if not is_common:
            header = command.split()[0]
            path = header[: header.rfind(":") + 1]


def _has_error_queue(link: VisaLink) -> bool:
    """Instruments older than SCPI have none. Also drops what an earlier program left in it."""
    if link.identity:
        with suppress(ReadingFailed):
            link.errors()
            return True
    return False


def _send(link: VisaLink, command: str) -> None:
    # An answer that nobody reads would be taken for the first reading.
    (link.query if "?" in command.split()[0] else link.write)(command)


def _refusals(link: VisaLink, command: str) -> list[str]:
    try:
        _send(link, command)
    except ReadingFailed:
        # A query that is not understood gets no answer.
        if errors := link.errors():
            return errors
        raise
    return link.errors()
