"""The optics between projector and detector, for simulated and emulated benches."""

from .many import SimulatedReadings, simulate_readings
from .optics import LightPort, Optics, Pulses
from .settings import SimulationSettings, parse_simulation

__all__ = [
    "LightPort",
    "Optics",
    "Pulses",
    "SimulatedReadings",
    "SimulationSettings",
    "parse_simulation",
    "simulate_readings",
]
