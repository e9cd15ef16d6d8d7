"""Commands and numbers as instruments write them."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator

from ..errors import OverRange, ReadingFailed


def text_like(pattern: str, wanted: str) -> AfterValidator:
    """Checks a text setting, and says in words what it should be."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {wanted}.")
        return text

    return AfterValidator(check)


Command = Annotated[str, text_like(r"[ -~]*", "one line of plain ASCII, as a command must be")]

LineEnding = Literal["LF", "CR", "CRLF"]
LINE_ENDINGS = {"LF": "\n", "CR": "\r", "CRLF": "\r\n"}

_SCPI_NAN = 9.91e37


def parse_number(reply: str, instrument: str) -> float:
    try:
        return float(reply)
    except ValueError:
        raise ReadingFailed(
            f"{instrument} answered {reply[:40]!r} in place of a number; "
            "check its cable and its settings."
        ) from None


def parse_reading(reply: str, instrument: str, full_scale: float | None = None) -> float:
    """SCPI writes infinity as 9.9E37 and "not a number" as 9.91E37; neither is a reading."""
    value = parse_number(reply, instrument)
    if math.isnan(value) or value == _SCPI_NAN:
        raise ReadingFailed(f"{instrument} has no valid reading; check its input.")
    if abs(value) >= (full_scale or 1e30):
        raise OverRange(f"{instrument} is over its range; dim the light or raise the range.")
    return value


def parse_readings(fields: list[str], instrument: str, full_scale: float | None) -> np.ndarray:
    """As `parse_reading`, with inf for each field that is over its range."""
    values = np.full(len(fields), math.inf)
    for index, field in enumerate(fields):
        with suppress(OverRange):
            values[index] = parse_reading(field, instrument, full_scale)
    return values


@contextmanager
def if_garbled(distrust: Callable[[], None]) -> Iterator[None]:
    """After an answer that makes no sense the true one may still come, and must be skipped."""
    try:
        yield
    except ReadingFailed as error:
        if not isinstance(error, OverRange):
            distrust()
        raise
