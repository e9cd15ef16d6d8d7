"""How each network is trained: its batches, its loss and its validation."""

from .task import Materials, Task

__all__ = ["Materials", "Task"]
