"""One number from a reading of many channels, for the checks that need only the light's level."""

from collections.abc import Sequence

import numpy as np

from ..drivers.protocols import Channel
from ..storage.channels import choose_channels, describe_channels


class ChannelSum:
    """Adds up the channels that have the first one's unit."""

    def __init__(self, channels: Sequence[Channel]) -> None:
        self.channels = tuple(channels)
        self.summed = np.array(choose_channels(channels))
        """The indices of the channels in the sum."""
        self._saturated = np.zeros(len(channels), bool)
        self._highest_value = self._highest_sum = 0.0

    def of(self, vectors: np.ndarray) -> np.ndarray:
        """One sum per row: inf if a channel in it is over range, NaN if the reading failed."""
        if len(self.channels) == 1:
            return vectors[:, 0]
        values = vectors if len(self.summed) == len(self.channels) else vectors[:, self.summed]
        with np.errstate(invalid="ignore"):
            sums = values.sum(axis=1)
        for row in np.flatnonzero(~np.isfinite(sums)):
            if not np.isnan(vectors[row]).all():
                sums[row] = np.inf if np.isinf(values[row]).any() else np.nansum(values[row])
        return sums

    def learn(self, vectors: np.ndarray) -> None:
        """Leave channels that lack a value here out of later sums, unless that leaves none."""
        if len(self.channels) == 1:
            return
        self._saturated |= np.isinf(vectors).any(axis=0)
        if len(whole := self.summed[np.isfinite(vectors[:, self.summed]).all(axis=0)]):
            self.summed, values = whole, vectors[:, whole]
            self._highest_value = max(self._highest_value, np.abs(values).max())
            self._highest_sum = max(self._highest_sum, np.abs(values.sum(axis=1)).max())

    def forget(self) -> None:
        """Start again with all channels, as after a change of range."""
        self.summed = np.array(choose_channels(self.channels))
        self._saturated[:] = False

    @property
    def brightest_share(self) -> float:
        """The brightest channel over the sum; a detector's range has to hold only that one."""
        return float(self._highest_value / self._highest_sum) if self._highest_sum else 1.0

    @property
    def warning(self) -> str | None:
        """A sentence if some channels have been over range."""
        saturated = [self.channels[index] for index in np.flatnonzero(self._saturated)]
        if not saturated:
            return None
        return (
            f"With all mirrors on, the light is above the range in {describe_channels(saturated)}. "
            "Such values are stored as missing; dim the light or read for a shorter time."
        )
