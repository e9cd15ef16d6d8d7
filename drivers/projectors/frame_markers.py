"""Finds a streamed batch in a free-running train of readings, and checks that it is whole.

A marker frame goes before the batch and another after it. Each of a marker's 24 planes is all on
or all off, so it also shows that the video path kept every bit.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import ReadingFailed
from .dlpc350 import PLANES

MARKER = np.array([int(bit) for bit in "111001010001101100101100"], np.uint8)
"""Unlike any shifted copy of itself, and unlike itself with two colours exchanged."""

_ADVICE = "close other programs that draw on screen, or turn the setting fast off."


class MarkerReader:
    def __init__(self) -> None:
        self._seen_alike: set[int] = set()

    def frames(self, values: np.ndarray, count: int) -> np.ndarray:
        """The readings of the `count` frames between the markers, as (count, 24, ...)."""
        finite = np.isfinite(values)
        levels = np.where(finite, values, values[finite].max(initial=0))
        levels = levels.sum(axis=1) if levels.ndim > 1 else levels
        markers = _find_markers(levels)
        if not len(markers):
            raise ReadingFailed(
                "The marker frames were not seen; check that light reaches a fast detector, that "
                "the DAQ samples each input at 100 kHz or more, and that the screen gets "
                "full-range RGB with no night light or colour profile."
            )
        if len(markers) != 2 or markers[1] - markers[0] != (count + 1) * PLANES:
            raise ReadingFailed(f"A video frame was dropped or repeated; {_ADVICE}")
        between = slice(markers[0] + PLANES, markers[1])
        self._check_for_twins(levels[between].reshape(count, PLANES))
        return values[between].reshape(count, PLANES, *values.shape[1:])

    def _check_for_twins(self, frames: np.ndarray) -> None:
        """A repeat and a drop together keep the count, but leave two frames that read alike.

        Some objects do that too, so frames that are alike again on a retake are believed.
        """
        unit = _standardised(frames)
        likeness = (unit[1:] * unit[:-1]).sum(axis=1)
        twins = set(np.flatnonzero(likeness > 0.95).tolist())
        before, self._seen_alike = self._seen_alike, set()
        if twins - before:
            self._seen_alike = set(np.flatnonzero(likeness > 0.7).tolist())
            raise ReadingFailed(f"A video frame was repeated in place of the next; {_ADVICE}")


def check_swap_times(times: list[float], frame_period: float) -> None:
    if np.diff(times).max(initial=0) > 1.75 * frame_period:
        raise ReadingFailed(f"A video frame was late, so the one before was repeated; {_ADVICE}")
    if np.diff(times).mean() < 0.75 * frame_period:
        raise ReadingFailed(
            "Frames were swapped faster than the screen shows them, so some were dropped; turn "
            "the graphics driver's vertical sync on, or the setting fast off."
        )


def _find_markers(levels: np.ndarray) -> np.ndarray:
    if len(levels) < PLANES:
        return np.empty(0, int)
    windows = sliding_window_view(levels, PLANES)
    code = _standardised(MARKER.astype(float))
    contrast = np.where(_standardised(windows) @ code > 0.95, windows @ code, 0)
    # No pattern is as bright as all-on, which tells a marker from patterns that happen to spell it.
    return np.flatnonzero(contrast > 0.8 * contrast.max())


def _standardised(rows: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and length 1; a flat row becomes 0."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    length = np.linalg.norm(centred, axis=-1, keepdims=True)
    return np.divide(centred, length, out=np.zeros_like(centred), where=length > 0)
