"""The Train tab."""

from .panel import TrainPanel

__all__ = ["TrainPanel"]
