"""Names and values of a detector that reads a few numbers at once."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from ..errors import OverRange
from ..protocols import Channel


def split_names(text: str) -> list[str]:
    """`split_names("X, Y")` is `["X", "Y"]`, and an empty text has none."""
    return [name.strip() for name in text.split(",")] if text.strip() else []


def _check_names(text: str) -> str:
    names = split_names(text)
    if "" in names or len(set(names)) < len(names):
        raise ValueError(f"{text!r} is not a list of different names, such as red, green, blue.")
    return text


Names = Annotated[str, AfterValidator(_check_names)]


def named_channels(names: Sequence[str], unit: str) -> tuple[Channel, ...]:
    """One channel for each name. A single channel needs none."""
    return tuple(Channel(name, unit) for name in names) if len(names) > 1 else (Channel("", unit),)


def as_reading(values: np.ndarray, over_range: str) -> float | np.ndarray:
    """What `Detector.read` returns. Raises OverRange, with that message, if every channel is."""
    if np.isinf(values).all():
        raise OverRange(over_range)
    return values if len(values) > 1 else float(values[0])
