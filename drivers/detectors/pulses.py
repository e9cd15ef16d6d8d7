"""Turns a sampled trigger line and a sampled signal into one reading per pulse."""

import numpy as np

from ..errors import InstrumentError, ReadingFailed

_DEFAULT_DISCARD = 0.2
_WIDTH_TOLERANCE = 0.25


def find_pulses(high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """First and one-past-last sample of each whole pulse."""
    edges = np.flatnonzero(high[1:] != high[:-1]) + 1
    edges = edges[int(high[0]) :]
    return edges[: len(edges) // 2 * 2 : 2], edges[1::2]


def check_pulses(starts: np.ndarray, ends: np.ndarray, expected: int) -> None:
    if len(starts) != expected:
        raise ReadingFailed(
            f"The DAQ counted {len(starts)} trigger pulses in place of {expected}; "
            "check the trigger wire, its threshold and its polarity."
        )
    # A lost pulse and a glitch give the right count, with everything between them shifted.
    widths = ends - starts
    usual = np.median(widths)
    if np.abs(widths - usual).max() > _WIDTH_TOLERANCE * usual + 1:
        raise ReadingFailed(
            "The trigger pulses differ in length, so some are glitches; "
            "check the trigger wire and its ground."
        )


def average_pulses(
    signals: np.ndarray, starts: np.ndarray, ends: np.ndarray, discard: int | None, top: float
) -> np.ndarray:
    """Per channel, the mean inside each pulse; inf where a sample reached `top`."""
    if not len(starts):
        return np.empty((len(signals), 0))
    usual = np.median(ends - starts)
    discard = int(np.ceil(_DEFAULT_DISCARD * usual)) if discard is None else discard
    if discard >= usual - 1:
        raise InstrumentError(
            "No sample is left of a trigger pulse after the discarded time; "
            "shorten `discard` or lengthen the pattern period."
        )
    # Channels are sampled in turn, so a pulse's last signal sample may lie beyond its end.
    last = np.maximum(ends - 1, starts + 1)
    first = np.minimum(starts + discard, last - 1)
    bounds = np.column_stack([first, last]).ravel()
    means = np.add.reduceat(signals, bounds, axis=1)[:, ::2] / (last - first)
    peaks = np.maximum.reduceat(np.abs(signals), bounds, axis=1)[:, ::2]
    return np.where(peaks >= top, np.inf, means)
