"""Shares the simulated light out among an emulated detector's inputs."""

import numpy as np

from ..simulation import LightPort
from ..simulation.spectrum import mixing


def share_out(watts: np.ndarray, count: int) -> np.ndarray:
    """From (..., the simulation's channels) to (..., count).

    If the numbers differ, each input reads as if all of the light had the colour that it sees.
    """
    channels = watts.shape[-1]
    return watts if channels == count else channels * watts @ mixing(channels, count).T


def measure(port: LightPort, integration: float, count: int) -> np.ndarray:
    """Watts on each of `count` inputs, averaged over `integration` seconds."""
    return share_out(port.measure_channels(integration), count)
