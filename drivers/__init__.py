"""Projectors and detectors: real, emulated and simulated."""

from .errors import InstrumentError, OverRange, ReadingFailed
from .protocols import Channel, Detector, Projector, Region, TriggeredDetector, TriggeredProjector

__all__ = [
    "Channel",
    "Detector",
    "InstrumentError",
    "OverRange",
    "Projector",
    "ReadingFailed",
    "Region",
    "TriggeredDetector",
    "TriggeredProjector",
]
