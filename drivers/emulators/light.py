"""Shares the simulated light out among an emulated detector's inputs or pixels."""

import numpy as np

from ..simulation import LightPort


def share_out(watts: np.ndarray, count: int) -> np.ndarray:
    """From (..., the simulation's channels) to (..., count), keeping their order."""
    channels = watts.shape[-1]
    if channels > count:
        return np.stack([part.mean(-1) for part in np.array_split(watts, count, -1)], -1)
    return watts[..., np.arange(count) * channels // count]


def measure(port: LightPort, integration: float, count: int) -> np.ndarray:
    """Watts on each of `count` inputs, averaged over `integration` seconds."""
    return share_out(np.atleast_1d(port.measure(integration)), count)
