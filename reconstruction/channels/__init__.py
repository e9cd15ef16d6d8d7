"""Solves the channels of a colour or spectral scan together, around any image method."""

from .components import ImageSolver
from .cube import Cube
from .solving import solve_channels

__all__ = ["Cube", "ImageSolver", "solve_channels"]
