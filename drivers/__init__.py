"""Projectors and detectors: real, emulated and simulated."""

from .errors import InstrumentError, OverRange, ReadingFailed
from .protocols import Detector, Projector, Region, TriggeredDetector, TriggeredProjector

__all__ = [
    "Detector",
    "InstrumentError",
    "OverRange",
    "Projector",
    "ReadingFailed",
    "Region",
    "TriggeredDetector",
    "TriggeredProjector",
]
