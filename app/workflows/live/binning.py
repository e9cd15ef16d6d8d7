"""Fewer, wider channels for the pictures of a scan under way."""

from dataclasses import replace

import numpy as np

from ....analysis.runs import continues
from ....drivers.protocols import Channel
from ....reconstruction.channels import Cube
from ....storage import Run
from ....storage.channels import channel_of_sum
from ....storage.exposures import exposure_type

LIVE_CHANNELS = 256
"""About one for each screen pixel of the spectrum's plot. 8,192 readings of them take 8 MB."""


class Binning:
    """Adds up neighbouring channels. Each row of a growing run is read only once."""

    def __init__(self, channels: tuple[Channel, ...]) -> None:
        self.channels = channels
        self._step = step = -(-len(channels) // LIVE_CHANNELS)
        self._starts = np.arange(0, len(channels), step)
        self._bins = tuple(
            channel_of_sum(part := channels[start : start + step], range(len(part)))._replace(
                name=channels[start].name
            )
            for start in self._starts
        )
        self._table = np.empty(0, exposure_type(len(self._bins), single_precision=True))
        self._seen: np.ndarray | None = None

    @staticmethod
    def suits(run: Run) -> bool:
        return len(run.channels) > LIVE_CHANNELS and len({one.unit for one in run.channels}) == 1

    def binned(self, run: Run) -> Run:
        """The run with its channels binned. A bin is missing where one of its channels is."""
        raw, seen = run.raw, self._seen
        done = len(seen) if seen is not None and continues(seen, raw) else 0
        if not done or len(raw) > len(self._table):
            # Runs that were handed out keep the old table, whose filled part never changes.
            table, self._table = self._table, np.empty(2 * len(raw), self._table.dtype)
            self._table[:done] = table[:done]
        new, rows = raw[done:], self._table[done : len(raw)]
        for name in set(raw.dtype.names or ()) - {"value"}:
            rows[name] = new[name]
        rows["value"] = np.add.reduceat(new["value"], self._starts, axis=1)
        self._seen, noise = raw, run.given_noise and run.given_noise * self._step**0.5
        return replace(
            run, raw=self._table[: len(raw)], channels=self._bins, truth=None, given_noise=noise
        )

    def bins_of(self, chosen: tuple[int, ...]) -> tuple[int, ...]:
        """The bins that hold these channels."""
        return tuple(np.unique(np.array(chosen) // self._step).tolist())

    def spread(self, cube: Cube) -> Cube:
        """A cube of the bins as one of the channels, each with an equal share of its bin."""
        widths = np.diff(self._starts, append=len(self.channels))
        return Cube(np.repeat(cube.spectra / widths, widths, axis=1), cube.images)
